# Wraps node, and puts the probe back into NODE_OPTIONS if a script has replaced them.
find_next node
case "$NODE_OPTIONS $*" in
*--permission* | *--experimental-permission*) NODE_OPTIONS=${NODE_OPTIONS#"--require \"$probe/start.cjs\""} ;; # it may not read the hook
*"$probe/start.cjs"*) ;;
*) export NODE_OPTIONS="--require \"$probe/start.cjs\" $NODE_OPTIONS" ;;
esac
exec "$next" "$@"
