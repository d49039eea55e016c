#!/usr/bin/env bash
# Samba on 10.78.0.1, dressed as Azure Files: an account logs in with its key over encrypted SMB 3
# and sees only its own shares, each of which is as large as its quota. It needs san.sh.
#
#   smb.sh prepare | down
#   smb.sh up [PROTOCOL]               starts it with this as its oldest protocol; SMB3_00 by default
#   smb.sh account ACCOUNT             creates it or changes its key, which comes on standard input
#   smb.sh share ACCOUNT SHARE GIB     creates or resizes it
#   smb.sh remove ACCOUNT SHARE
#   smb.sh folder ACCOUNT SHARE        prints a path by which other processes reach its files
#   smb.sh exec COMMAND...             runs it in the folder that holds ACCOUNT/SHARE
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

dir=$LAB_STATE/smb

# The server has a mount namespace of its own, with its own users and a tmpfs for each share.
inside() { nsenter --target "$(pid_of "$dir/smbd")" --mount --net "$@"; }

up() {
  mkdir -p "$dir"/{state,run,accounts,data}
  grep -E '^(root|nobody):' /etc/passwd >"$dir/passwd"
  cat >"$dir/smb.conf" <<CONF
[global]
server role = standalone server
interfaces = 10.78.0.1/24
bind interfaces only = yes
smb ports = 445
disable netbios = yes
load printers = no
disable spoolss = yes
server min protocol = ${1:-SMB3_00}
server smb encrypt = required
ea support = no
store dos attributes = no
log file = $dir/clients.log
log level = 1
pid directory = $dir/run
ncalrpc dir = $dir/run/rpc
$(printf "%s = $dir/state\n" 'private dir' 'lock directory' 'state directory' 'cache directory')
include = $dir/accounts/%U.conf
CONF
  # shellcheck disable=SC2016
  spawn "$dir/smbd" "$LAB/servers/san.sh" exec unshare --mount sh -ec \
    'mount --bind "$0/passwd" /etc/passwd; exec smbd --foreground --no-process-group -s "$0/smb.conf" -l "$0"' "$dir"
  await 60 "Samba to listen" "$LAB/servers/san.sh" exec bash -c ': </dev/tcp/10.78.0.1/445'
}

account() {
  local key
  key=$(cat)
  if [[ ! -d $dir/data/$1 ]]; then
    echo "$1:x:$((20000 + $(wc -l <"$dir/passwd"))):65534::/nonexistent:/usr/sbin/nologin" >>"$dir/passwd"
    mkdir "$dir/data/$1"
    list_shares "$1"
  fi
  printf '%s\n' "$key" "$key" | inside smbpasswd -c "$dir/smb.conf" -s -a "$1" >/dev/null
}

# Samba reads this file when the account logs in.
list_shares() {
  find "$dir/data/$1" -mindepth 1 -maxdepth 1 -printf "[%f]\npath = %p\nread only = no\nvalid users = $1\n" \
    >"$dir/accounts/$1.new"
  mv "$dir/accounts/$1.new" "$dir/accounts/$1.conf"
}

share() {
  local path=$dir/data/$1/$2
  if [[ -d $path ]]; then
    inside mount -o "remount,size=$3G" "$path"
  else
    mkdir "$path"
    inside mount -t tmpfs -o "size=$3G,mode=0777" share "$path"
    list_shares "$1"
  fi
}

remove() {
  inside umount --lazy "$dir/data/$1/$2"
  rmdir "$dir/data/$1/$2"
  list_shares "$1"
}

case ${1:-} in
  prepare) need_packages samba ;;
  up | account | share | remove) "$@" ;;
  folder) echo "/proc/$(pid_of "$dir/smbd")/root$dir/data/$2/$3" ;;
  down) halt "$dir/smbd" ;;
  exec) inside env --chdir "$dir/data" "${@:2}" ;;
  *) die "usage: smb.sh prepare | up [PROTOCOL] | down | account ACCOUNT | share ACCOUNT SHARE GIB | remove ACCOUNT SHARE | folder ACCOUNT SHARE | exec COMMAND..." ;;
esac
