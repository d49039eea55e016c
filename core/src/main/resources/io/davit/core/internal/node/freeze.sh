# shellcheck shell=dash
# freeze.sh MOUNT MARK PID: freezes a file system and prints "frozen", or else why it could not.
# The process that froze it stays behind. It thaws the file system when MARK is emptied, when PID
# ends, or after a minute. If MARK is removed, the caller has thawed it.
# shellcheck disable=SC2016
keeper='
trap "" HUP INT TERM PIPE
fsfreeze --freeze "$1" || { rm -f "$2"; exit; }
echo frozen
exec >/dev/null 2>&1
turns=0
while [ -s "$2" ] && [ $turns -lt 600 ] && kill -0 "$3"; do
  sleep 0.1
  turns=$((turns + 1))
done
[ ! -e "$2" ] || fsfreeze --unfreeze "$1"
rm -f "$2"
'
# A service that is stopped loses every process of its control group.
scope='systemd-run --scope --quiet'
[ -d /run/systemd/system ] && $scope true >/dev/null 2>&1 || scope=
setsid --fork $scope sh -c "$keeper" keeper "$@" </dev/null 2>&1 | cat
