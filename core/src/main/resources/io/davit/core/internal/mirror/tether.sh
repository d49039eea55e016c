# Runs a pass, as the leader of a process group, and ends it when the standard input ends.
# Every process of a pass inherits the lock, so none outlives this script or meets the next pass.
# A pass must leave descriptor 9 alone for that.
mkdir -p -m 700 "$TMPDIR" || exit
exec 8<&0 </dev/null
{ read -r -u 8; kill -TERM 0; } &
exec 8<&-
trap 'stopped=yes' TERM
[[ -n ${stopped:-} ]] || (flock 9 && exec "$@") 9>>"$TMPDIR/lock"
status=$?
kill -TERM 0
flock "$TMPDIR/lock" rm -rf "$TMPDIR"/tmp.*
exit "$status"
