#!/usr/bin/env bash
# A pool of three real glusterd nodes, 10.77.0.11 to .13, on a bridge of their own.
#
#   gluster.sh install | start | stop
#   gluster.sh join NETNS N      gives an existing namespace the address 10.77.0.N on the bridge
#   gluster.sh down N | up N     kills node N as a power cut would; starts it again
#   gluster.sh on N COMMAND...   runs a command on node N
#   gluster.sh create NAME GIB [TYPE [GID ["OPTION VALUE"]...]]   TYPE is a class's volumetype
#   gluster.sh grow NAME GIB [TYPE [GID]]
#   gluster.sh remove NAME
#
# As under Heketi, each brick is a file system of its own (here a tmpfs), so sizes are real.
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

pool=$LAB_STATE/gluster
switch=davit-gluster

on() {
  local holder
  holder=$(pid_of "$pool/$1/holder") || die "Gluster node $1 was not started"
  nsenter -t "$holder" --mount --net --uts -- "${@:2}"
}

# Runs a Gluster command on the first node that is up, and waits out other transactions.
cli() {
  local n=1 output
  until ((n == 3)) || pid_of "$pool/$n/glusterd" >/dev/null; do n=$((n + 1)); done
  for _ in {1..100}; do
    output=$(on "$n" gluster --mode=script "$@" 2>&1) && { echo "$output"; return; }
    [[ $output == *'Another transaction'* || $output == *'Locking failed'* ]] || break
    sleep 0.3
  done
  echo "$output" >&2
  return 1
}

join() {
  ip -n "$switch" link add "port$2" type veth peer name gluster netns "$1"
  ip -n "$switch" link set "port$2" master bridge up
  ip -n "$1" addr add "10.77.0.$2/24" dev gluster
  ip -n "$1" link set gluster up
}

# A sleeping process holds the node's mounts and host name, so that they outlive its daemons.
make_node() {
  local node=$pool/$1
  mkdir -p "$node"/{lib,log,run/gluster,bricks}
  cp -a /var/lib/glusterd/groups "$node/lib/"
  printf '127.0.0.1 localhost\n10.77.0.1%s gluster%s\n' "$1" "$1" >"$node/hosts"
  add_netns "$switch$1"
  join "$switch$1" "1$1"
  # shellcheck disable=SC2016
  spawn "$node/holder" nsenter "--net=/run/netns/$switch$1" unshare --mount --uts bash -ec '
    hostname "gluster$2"
    mount --bind "$1/lib" /var/lib/glusterd
    mount --bind "$1/log" /var/log/glusterfs
    mount --bind "$1/hosts" /etc/hosts
    mount --bind "$1/run" /run
    touch "$1/ready"
    exec sleep infinity' holder "$node" "$1"
  await 30 "Gluster node $1" test -e "$node/ready"
}

launch() {
  spawn "$pool/$1/glusterd" nsenter -t "$(pid_of "$pool/$1/holder")" --mount --net --uts -- \
    glusterd --no-daemon --log-level INFO
}

answers() { on "$1" gluster --mode=script volume list; }

sees_both_peers() {
  [[ $(on "$1" gluster --mode=script peer status | grep -c 'Peer in Cluster (Connected)') == 2 ]]
}

await_pool() {
  local n
  for n in 1 2 3; do await 90 "Gluster node $n to see its peers" sees_both_peers "$n"; done
}

start() {
  local n
  add_netns "$switch"
  ip -n "$switch" link add bridge type bridge
  ip -n "$switch" link set dev bridge up
  for n in 1 2 3; do make_node "$n"; launch "$n"; done
  for n in 1 2 3; do await 90 "glusterd $n" answers "$n"; done
  for n in 2 3; do cli peer probe "10.77.0.1$n" >/dev/null; done
  await_pool
}

down() {
  local holder pid
  holder=$(pid_of "$pool/$1/holder") || return 0
  for pid in $(ip netns pids "$switch$1"); do
    [[ $pid == "$holder" ]] || kill -KILL "$pid" 2>/dev/null || true
  done
  halt "$pool/$1/glusterd" KILL
  # A reboot would clear these.
  find "$pool/$1/run" -xdev \( -name '*.pid' -o -type s \) -delete
}

stop() {
  local n
  for n in 1 2 3; do down "$n"; halt "$pool/$n/holder" KILL; done
}

# make_bricks NAME GIB TYPE GID: makes one set, and fills `shape` and `bricks`.
make_bricks() {
  local kind first second count=1 mib=$(($2 * 1024)) i n folder
  IFS=: read -r kind first second <<<"$3"
  shape=() bricks=()
  case $kind in
    replicate) count=$first shape=(replica "$first") ;;
    disperse) count=$((first + second)) mib=$((mib / first)) shape=(disperse-data "$first" redundancy "$second") ;;
  esac
  for ((i = 0; i < count; i++)); do
    n=$((i % 3 + 1))
    mkdir -p "$pool/$n/bricks/$1"
    folder=$(mktemp -d "$pool/$n/bricks/$1/XXXX")
    on "$n" mount -t tmpfs -o "size=${mib}m" brick "$folder"
    on "$n" install -d -g "$4" -m "$(($4 ? 2775 : 755))" "$folder/data"
    bricks+=("10.77.0.1$n:$folder/data")
  done
}

create() {
  local option words
  make_bricks "$1" "$2" "${3:-replicate:3}" "${4:-0}"
  cli volume create "$1" "${shape[@]}" "${bricks[@]}" force || { drop_bricks "$1"; return 1; }
  for option in "${@:5}"; do
    read -ra words <<<"$option"
    cli volume set "$1" "${words[@]}" || { cli volume delete "$1"; drop_bricks "$1"; return 1; }
  done
  cli volume start "$1"
}

grow() {
  make_bricks "$1" "$2" "${3:-replicate:3}" "${4:-0}"
  cli volume add-brick "$1" "${bricks[@]}" force
}

remove() {
  # Gluster would stop the volume and then refuse to delete it.
  ! cli peer status | grep -q Disconnected || die "volume delete: $1: failed: Some of the peers are down"
  cli volume stop "$1" force
  cli volume delete "$1"
  drop_bricks "$1"
}

# Removing a folder detaches what a node's own namespace has mounted on it.
drop_bricks() { rm -rf --one-file-system "$pool"/[123]/bricks/"${1:?}"; }

case ${1:-} in
  install) need_packages glusterfs-server glusterfs-client fuse3 attr ;;
  up) launch "$2"; await_pool ;;
  start | stop | join | down | on | create | grow | remove) "$@" ;;
  *) die "usage: see the top of $0" ;;
esac
