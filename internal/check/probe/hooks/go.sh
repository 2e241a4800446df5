# Wraps go, and adds the probe's flags to whatever GOFLAGS holds by now.
find_next go

case $1 in
-C | --C) verb=$3 ;;
-C=* | --C=*) verb=$2 ;;
*) verb=$1 ;;
esac
case $verb in env | version | help | "") exec "$next" "$@" ;; esac

toolexec="\"-toolexec='$probe/toolexec'\""
flags=${GOFLAGS:-$(GOTOOLCHAIN=local "$next" env GOFLAGS 2>/dev/null)}
ours="\"-overlay=$probe/"
case $flags in *"$ours"*"$toolexec"*) flags=${flags%%"$ours"*}${flags#*"$toolexec"} ;; esac

runner=''
if [ "$verb" = test ] && [ -z "$SIGIL_PROBE_OWNER" ]; then runner="\"-exec='$probe/exec'\""; fi

# Packages that are not selected are not even compiled.
if [ -n "$runner" ] && [ -n "$SIGIL_ONLY_GO" ]; then
	if packages=$(wanted_packages "$@"); then narrowed=yes; else narrowed=''; fi
	if [ -n "$narrowed" ] && [ -z "$packages" ]; then exit 0; fi
	stage=verb awaits_value=''
	set -f
	for arg; do
		shift
		classify "$arg"
		# shellcheck disable=SC2086
		case $kind:$narrowed in
		package:yes) set -- "$@" $packages && packages='' ;;
		vet:*) ;;
		*) set -- "$@" "$arg" ;;
		esac
	done
	flags="$runner $flags -vet=off"
fi

# GOFLAGS is never left empty, or the probe's settings file would apply.
plain() { GOFLAGS="$flags " exec "$next" "$@"; }
case $verb in build | install | run | test | tool) ;; *) plain "$@" ;; esac
case ${GOOS:-linux} in linux | darwin) ;; *) plain "$@" ;; esac
if [ -n "$SIGIL_PROBE_OFF" ]; then plain "$@"; fi
case " $flags $*" in *[\ \"\'-]-overlay[\ =]*) plain "$@" ;; esac

# A file that has been generated anew or removed must be built as it is now.
overlay=$probe/overlay.json entries='' stale=''
if ! (cd "$tree" && usual xargs -0 cat <"$probe/names") 2>/dev/null | usual cmp -s - "$probe/texts"; then
	while IFS= read -r file && IFS= read -r entry; do
		if usual cmp -s "$tree/$file" "$probe/real/$file"; then entries=${entries:+$entries,}$entry; else stale=yes; fi
	done <"$probe/files"
fi
if [ -n "$stale" ]; then
	overlay=$(usual mktemp "$probe/overlay.XXXXXX") || plain "$@"
	printf '{"Replace":{%s}}' "$entries" >"$overlay"
fi

# A cached result would record nothing. The user's own flags come last, and so win.
export GOFLAGS="-count=1 \"-overlay=$overlay\" $runner $toolexec $flags"
exec "$next" "$@"
