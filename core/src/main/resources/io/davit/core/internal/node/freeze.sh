# shellcheck shell=dash
# freeze.sh MOUNT MARK PID: freezes a file system and prints "frozen", or else why it could not.
# The process that froze it, the keeper, stays behind with a lock on MARK. It thaws the file system
# and removes MARK when that is emptied, when PID ends, or after a minute.
# shellcheck disable=SC2016
keeper='
trap "" HUP INT TERM PIPE
exec 9<"$2"
flock 9 || exit
# From within, it can be thawed even after a lazy unmount. A bare mount point would freeze the
# file system that holds it.
[ -s "$2" ] && cd "$1" && mountpoint . && fsfreeze --freeze . || { rm -f "$2"; exit; }
echo frozen
exec >/dev/null 2>&1
read -r now _ </proc/uptime
end=$((${now%.*} + 60))
# A process that was killed is a zombie until its parent has noticed.
while [ -s "$2" ] && [ "${now%.*}" -lt $end ] && read -r stat <"/proc/$3/stat"; do
  case ${stat##*) } in Z* | X*) break ;; esac
  sleep 0.01
  read -r now _ </proc/uptime
done
fsfreeze --unfreeze . && rm -f "$2"
cd /
'
# A service that is stopped loses every process of its control group.
scope='systemd-run --scope --quiet'
[ -d /run/systemd/system ] && $scope true >/dev/null 2>&1 || scope=
# systemd-run may expand variables in arguments, so the script comes by the environment.
KEEPER=$keeper setsid --fork $scope sh -c 'eval "$(printenv KEEPER)"' fsfreeze-keeper "$@" </dev/null 2>&1 | cat
