# shellcheck shell=sh
# sh -s sessions TARGET
# Prints PATH:VALUE for the iSCSI sessions with a target (with any, if it is empty), for their
# disks, and for what holds those. Nothing here waits for a disk.
wanted=$2
cd /sys/class/iscsi_session 2>/dev/null || exit 0
show() {
  # A file that is missing gives 2.
  [ $# = 0 ] || grep -sH '' "$@"
  [ $? -le 2 ] || exit 1
}
set --
for s in session*; do
  { read -r target <"$s/targetname"; } 2>/dev/null || continue
  [ -z "$wanted" ] || [ "$wanted" = "$target" ] || continue
  set -- "$@" "$s/targetname" "$s/ifacename" "$s/state" "$s/target_id" \
    "$s"/device/../scsi_host/*/proc_name \
    "$s"/device/connection*/iscsi_connection/*/persistent_address \
    "$s"/device/connection*/iscsi_connection/*/persistent_port
  for unit in "$s"/device/target*/*:*; do
    set -- "$@" "$unit/state" "$unit/type" "$unit/wwid" "$unit"/block/*/dev "$unit"/block/*/size \
      "$unit"/block/*/sd*/dev
    for holder in "$unit"/block/*/holders/* "$unit"/block/*/sd*/holders/* \
      "$unit"/block/*/holders/*/holders/* "$unit"/block/*/holders/*/holders/*/holders/*; do
      [ ! -e "$holder" ] || set -- "$@" "$holder/dev" "$holder/size" "$holder/dm/name" "$holder/dm/uuid"
    done
  done
  # One grep reads many sessions, since a node may have hundreds.
  if [ $# -gt 500 ]; then
    show "$@"
    set --
  fi
done
show "$@"
# A file system is listed here for as long as any mount namespace has it.
for live in /sys/fs/ext4/* /sys/fs/xfs/* /sys/fs/f2fs/* /sys/fs/btrfs/*/devices/*; do
  [ ! -e "$live" ] || echo "filesystem:${live##*/}"
done
while read -r file _; do
  case $file in /dev/*) echo "user:${file#/dev/} swap" ;; esac
done 2>/dev/null </proc/swaps
for loop in /sys/block/loop*/loop; do
  { read -r file <"$loop/backing_file"; } 2>/dev/null || continue
  loop=${loop%/loop}
  case $file in /dev/*) echo "user:${file#/dev/} /dev/${loop##*/}" ;; esac
done
# A bind of a device's file outlasts the device, and leads to whichever disk gets its number next.
sed -n 's|^[^ ]* [^ ]* [^ ]* /\([^ /]*\)//deleted \([^ ]*\) .* - devtmpfs .*|stale:\1 \2|p' /proc/self/mountinfo
