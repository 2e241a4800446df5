# Runs go with a build cache that already holds the standard library, so that the tour is quick.
GOCACHE=$(command -p mktemp -d "$TMPDIR/go.XXXXXX") && command -p cp -RP @STD@/cache/. "$GOCACHE" || exit
export GOCACHE CGO_ENABLED=0 GODEBUG=goindex=0 GOGC=off
exec go "$@"
