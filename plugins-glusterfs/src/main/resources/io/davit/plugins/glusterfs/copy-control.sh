# Looks at, starts or stops the copy into one claim's directory: ACTION MOUNTS WORK [BYTES JOB ARGUMENT...]
#
# WORK is a folder on the Gluster volume, so every server sees it and a reboot keeps it:
#   lock       held for as long as a job runs, on whichever server
#   run.TOKEN  that job's leave to go on; it ends when this goes, and renames it to "done"
#   size.BYTES the quota that the directory is to get, which counts as promised already
# MOUNTS/copy.TOKEN has what only the job's own server knows. A full volume could not take it.
set -eu
shopt -s nullglob
action=$1 mounts=$2 work=$3

running() {
  [[ -e $work/lock ]] || return 1
  exec 9<>"$work/lock"
  flock -n 9 || return 0
  # Closing alone would release it only a moment later.
  flock -u 9
  return 1
}

own=$mounts/copy.none
for run in "$work"/run.*; do own=$mounts/copy.${run##*.}; done

case $action in
  look)
    if running; then
      echo "running $(cat "$own/records" 2>/dev/null) $(cat "$own/total" 2>/dev/null)"
    elif [[ -e $work/done ]]; then
      echo done
    elif [[ -e $own/failed ]]; then
      echo "failed $(cat "$own/failed")"
      head -c 2000 "$own/errors"
    else
      echo idle
    fi
    ;;
  start)
    install -d -m 0700 "$work"
    exec 9<>"$work/lock"
    flock -n 9 || exit 0
    : >"$work/size.$4"
    token=$(tr -d - </proc/sys/kernel/random/uuid)
    : >"$work/run.$token"
    mkdir -p "$mounts/copy.$token/mount"
    cd /
    setsid bash -c "$5" davit-copy "$mounts/copy.$token" "$work/run.$token" "${@:6}" </dev/null &>/dev/null &
    ;;
  stop)
    rm -f "$work"/run.* "$work/done"
    for _ in {1..50}; do
      running || break
      sleep 0.2
    done
    if running; then
      echo running
    elif [[ -d $own ]]; then
      umount --lazy "$own/mount" 2>/dev/null || true
      [[ ! -d $own/mount ]] || rmdir "$own/mount"
      rm -rf --one-file-system "$own"
    fi
    ;;
esac
