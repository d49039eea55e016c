#!/usr/bin/env bash
# A target host on the storage network (san.sh): tgtd on port 3260, and the sshd `tgt` on
# 10.78.0.1:22. It has its own /run and /etc/tgt/conf.d, and two pools in $LAB_STATE/tgt:
# `pool` is xfs with reflinks, and `ext4` has none.
#
#   tgt.sh prepare | up | down
#   tgt.sh restart            kills tgtd and starts it as its service does
#   tgt.sh exec COMMAND...    runs on the target host
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

state=$LAB_STATE/tgt
servers=$LAB/servers

find_host() { enter=(nsenter --target "$(pid_of "$state/host")" --net --mount); }

start_daemon() {
  spawn "$state/tgtd" "${enter[@]}" tgtd --foreground --iscsi portal=0.0.0.0:3260
  await 30 tgtd "${enter[@]}" tgtadm --mode system --op show
  "${enter[@]}" tgt-admin --execute --conf /etc/tgt/targets.conf >>"$state/tgtd.log"
}

# make_pool NAME MKFS...
make_pool() {
  mkdir "$state/$1"
  truncate -s 32G "$state/$1.disk"
  "${@:2}" "$state/$1.disk"
  mount -o loop "$state/$1.disk" "$state/$1"
  touch "$state/$1/.davit-pool"
}

case ${1:-} in
  prepare)
    need_packages tgt xfsprogs e2fsprogs
    "$servers/sshd.sh" prepare
    ;;
  up)
    mkdir -p "$state/conf.d"
    make_pool pool mkfs.xfs -q -m reflink=1
    make_pool ext4 mkfs.ext4 -q -T largefile4
    # shellcheck disable=SC2016 # the inner shell expands it
    spawn "$state/host" "$servers/san.sh" exec unshare --mount sh -ec \
      'mount -t tmpfs run /run; mount --bind "$0/conf.d" /etc/tgt/conf.d; : >"$0/ready"; exec sleep infinity' "$state"
    await 30 "the target host" test -e "$state/ready"
    find_host
    start_daemon
    "$servers/sshd.sh" up tgt 10.78.0.1:22 "${enter[@]}"
    ;;
  restart)
    halt "$state/tgtd" KILL
    find_host
    start_daemon
    ;;
  exec)
    find_host
    exec "${enter[@]}" "${@:2}"
    ;;
  down)
    "$servers/sshd.sh" down tgt
    halt "$state/tgtd" KILL
    halt "$state/host"
    umount -l "$state"/{pool,ext4} 2>/dev/null || true
    ;;
  *) die "usage: tgt.sh prepare | up | down | restart | exec COMMAND..." ;;
esac
