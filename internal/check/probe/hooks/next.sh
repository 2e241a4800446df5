# find_next sets $next to the program that a wrapper stands before.
# It looks only further down PATH, since another wrapper may have called this one.
find_next() {
	next=":$PATH:"
	rest=${next##*":$probe/bin:"}
	rest=${rest#:}
	while [ -n "$rest" ]; do
		next=${rest%%:*}
		next=${next:-.}/$1
		rest=${rest#*:}
		if [ -f "$next" ] && [ -x "$next" ] && [ "$next" != "$probe/bin/$1" ]; then return; fi
	done
	echo "$1: not found" >&2
	exit 127
}


# usual runs a standard tool, which a narrow PATH may lack.
usual() (PATH=$PATH:/usr/bin:/bin && exec "$@")
