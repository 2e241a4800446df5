# Runs each of Go's tools. It mends the two cases in which an overlay is not enough, and spares a rerun its linking.
if [ "$2" = -V=full ]; then
	{ true >"$probe/began"; } 2>/dev/null
	exec "$@"
fi

# The probe's code does not compile for every system, so a build for another gets the real files.
case ${GOOS:-linux} in
linux | darwin) ;;
*)
	for arg; do
		shift
		case $arg in "$probe/probed/"*) arg=$tree/${arg#"$probe/probed/"} ;; esac
		set -- "$@" "$arg"
	done
	exec "$@"
	;;
esac

# go test links anew each time, which is most of a short rerun. The build id that it gives the linker stands for all the inputs.
if [ "${1##*/}" = link ] && [ -n "$SIGIL_KEEP_LINKS" ]; then
	previous='' output='' id=''
	for arg; do
		case $previous:$arg in
		-o:*) output=$arg ;;
		*:-buildid=*/*) id=${id:-${arg#*=}} ;;
		esac
		previous=$arg
	done
	if [ -z "$id" ] || [ -z "$output" ]; then exec "$@"; fi
	kept=$probe/linked.${id%%/*}
	if [ -f "$kept" ] && usual cp "$kept" "$output"; then exit; fi
	"$@" || exit
	{ usual cp "$output" "$kept.$$" && usual mv "$kept.$$" "$kept"; } 2>/dev/null
	exit 0
fi

# The cover tool ignores overlays. It is given copies with the probe's code in comments, which become code in its output.
case "${1##*/} $*" in "cover "*" -outfilelist "*) ;; *) exec "$@" ;; esac
previous=''
for arg; do
	shift
	if [ "$previous" = -outfilelist ]; then outputs=$arg; fi
	previous=$arg
	case $arg in "$tree/"*.go | "$probe/probed/"*.go)
		file=${arg#"$tree/"}
		file=${file#"$probe/probed/"}
		if usual cmp -s "$tree/$file" "$probe/real/$file"; then arg=$probe/marked/$file; fi
		;;
	esac
	set -- "$@" "$arg"
done
"$@" || exit
while IFS= read -r output; do
	IFS= read -r first <"$output"
	case $first in "//line $probe/marked/"*)
		{
			printf '//line %s\n' "$tree/${first#"//line $probe/marked/"}"
			usual env LC_ALL=C sed -e 1d -e 's|/\*sigil<||g' -e 's|>sigil\*/||g' "$output"
		} >"$output.probed" && usual mv "$output.probed" "$output" || exit
		;;
	esac
done <"$outputs"
