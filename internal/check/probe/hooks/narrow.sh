# takes_value reports whether the next argument belongs to a flag of go test.
takes_value() {
	case $1 in
	C | asmflags | bench | benchtime | blockprofile | blockprofilerate | buildmode | compiler | count | covermode | coverpkg | \
		coverprofile | cpu | cpuprofile | exec | fuzz | fuzzminimizetime | fuzztime | gccgoflags | gcflags | installsuffix | ldflags | \
		list | memprofile | memprofilerate | mod | modfile | mutexprofile | mutexprofilefraction | o | outputdir | overlay | p | \
		parallel | pgo | pkgdir | run | shuffle | skip | tags | timeout | toolexec | trace | vet) ;;
	*) return 1 ;;
	esac
}

# classify sets $kind for each argument of go test in turn: "package", "vet", "loading" for a flag that decides which packages
# there are, or "other". The packages are the first run of arguments that belong to no flag. $stage must start as "verb".
classify() {
	if [ -n "$awaits_value" ]; then
		awaits_value=''
		return
	fi
	kind=other
	case $stage:$1 in
	rest:*) ;;
	*:-args | *:--args | *:--) stage=rest ;;
	*:-*)
		if [ "$stage" = packages ]; then stage=flags; fi
		name=${1#-} && name=${name#-} && name=${name#test.}
		if takes_value "$name"; then awaits_value=yes; fi
		case ${name%%=*} in C | tags | mod | modfile | race | msan | asan) kind=loading ;; vet) kind=vet ;; esac
		;;
	verb:*) stage=start ;;
	flags:*) stage=rest ;;
	*) stage=packages kind=package ;;
	esac
}

# wanted_packages prints the import paths of the selected packages among those that go test is given, and fails if it cannot tell.
# Only go knows what a pattern matches, with its build tags and nested modules.
wanted_packages() (
	stage=verb awaits_value='' named=''
	for arg; do
		shift
		classify "$arg"
		case $arg in -c | -o | -o=*) exit 1 ;; esac # the command goes on to use the binary
		if [ "$kind" = loading ]; then set -- "$@" "$arg"; fi
		if [ "$kind" = package ]; then named=$named$arg$newline; fi
	done
	case $named in "" | *".go$newline"*) exit 1 ;; esac
	IFS=$newline && set -f && cd -P . || exit
	# shellcheck disable=SC2086
	found=$(GOFLAGS="-e -find $flags" "$next" list "$@" -f '{{.Dir}}//{{.ImportPath}}' $named 2>/dev/null) || exit
	for line in $found; do
		case $line in *//_/*) exit 1 ;; esac # outside any module, a package has no import path
		if ! locate "${line%%//*}" || is_wanted; then printf '%s\n' "${line#*//}"; fi
	done
)

