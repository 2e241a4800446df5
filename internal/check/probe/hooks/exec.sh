# Runs a test binary for go test, so that what it and its children reach is put down to its package.
# A go command that a test starts is part of that test.
if [ -n "$SIGIL_PROBE_OWNER" ]; then exec "$@"; fi
if ! locate "$(pwd -P)"; then SIGIL_PROBE_OWNER=$owners/none exec "$@"; fi
is_wanted || exit 0
binary=$1
shift

# Of two patterns the later wins, so the selection gives way to the command's own.
pattern=${SIGIL_ONLY_GO#*"$newline$folder//"}
pattern=${pattern%%"$newline"*}
if [ -n "$pattern" ]; then set -- "-test.run=$pattern" "$@"; fi
if [ -n "$SIGIL_FAIL_FAST" ]; then set -- -test.failfast "$@"; fi

# run_as becomes the binary, with a folder for its flags and the name of its test. Without a folder, it uses the shared ones.
run_as() {
	{ printf 'go\0%s\0%s\0' "$folder" "$2" >"$1/test"; } 2>/dev/null
	export SIGIL_PROBE_OWNER="$1"
	shift 2
	exec "$binary" "$@"
}
whole=$(usual mktemp -d "$owners/XXXXXXXXXX" 2>/dev/null) || whole=$owners/none

# list_tests sets $tests to the top-level tests that would run. It fails if a process for each would be slow, or run others.
list_tests() {
	pattern=.
	for arg; do
		case $arg in -test.run=*) pattern=${arg#*=} ;; esac
	done
	case $pattern in "") pattern=. ;; */*) return 1 ;; esac
	usual mkdir "$whole.list" || return
	PATH=$PATH:/usr/bin:/bin sleep 1 >/dev/null 2>&1 &
	timer=$!
	tests=$(SIGIL_PROBE_OWNER=$whole.list "$binary" "-test.list=$pattern" "$@" | usual grep -E '^(Test|Example|Fuzz)[^ ]*$')
	usual rm -rf "$whole.list"
	kill "$timer" 2>/dev/null && [ -n "$tests" ]
}

# run_each takes the tests for which it is the first to make a folder.
run_each() {
	for arg; do
		shift
		case $arg in -test.run=*) ;; *) set -- "$@" "$arg" ;; esac
	done
	number=0
	for name in $tests; do
		number=$((number + 1))
		if [ ! -d "$whole.$number" ] && usual mkdir "$whole.$number" 2>/dev/null; then
			(run_as "$whole.$number" "$name" "-test.run=^$name\$" "$@") || true >"$whole/failed"
		fi
	done
}

if [ -n "$SIGIL_EACH_TEST" ] && list_tests "$@"; then
	set -f
	for _ in 1 2 3 4; do run_each "$@" & done
	wait
	# A test that needs the others, or cannot run beside them, has stopped short of some of its lines.
	if [ ! -e "$whole/failed" ]; then exit 0; fi
fi
run_as "$whole" "" "$@"
