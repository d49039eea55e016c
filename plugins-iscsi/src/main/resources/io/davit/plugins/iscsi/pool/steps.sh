# shellcheck shell=dash
# The steps that Davit runs on a target host. Each can be repeated. Pool.java reads the exit codes.
set -eu
umask 077
export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
spare=

# A pool whose disk is not mounted must not pass for an empty one.
marked() {
  [ -f "$1/.davit-pool" ] && return
  [ ! -d "$1" ] || [ -x "$1" ] || exit 77
  exit 69
}

# survey POOL ID. The lock keeps it from seeing a change half made.
survey() {
  lock "$1"
  echo "pool $(head -n 1 "$1/.davit-pool")"
  stat -f -c 'free %a %S' "$1"
  [ ! -e "$1/$2.img" ] || stat -L -c 'disk %s %b %B' "$1/$2.img"
  [ ! -e "$1/$2.copy" ] || echo copying
  [ ! -e "$1/$2.record" ] || { echo record && cat "$1/$2.record"; }
}

# space POOL: its file system, and the size that each disk or unfinished copy has or is to have.
# It needs no lock: the copies come first, so one that becomes a disk meanwhile is not missed.
space() {
  local file note
  marked "$1"
  [ -r "$1" ] && [ -r "$1/.davit-pool" ] || exit 77
  echo "pool $(head -n 1 "$1/.davit-pool")"
  stat -f -c 'blocks %b %a %S' "$1"
  for file in "$1"/*.copy; do
    if note=$(tail -n 1 "$file" 2>/dev/null); then echo "$note ${file##*/}"; else [ ! -e "$file" ] || exit 1; fi
  done
  find -L "$1" -ignore_readdir_race -maxdepth 1 -name '*.img' -type f -printf '%s %f\n'
}

# first_bytes FILE COUNT: in hex.
first_bytes() {
  need "$1" "$2"
  od -A n -v -t x1 -N "$2" "$1"
}

# volumes POOL PREFIX: prints each id, and "damaged" after one that is half made or has lost a part.
volumes() {
  local file
  marked "$1"
  [ -r "$1" ] || exit 77
  for file in "$1/$2"*.img "$1/$2"*.copy "$1/$2"*.record; do
    [ -e "$file" ] || continue
    case $file in *.img | *.copy) [ ! -e "${file%.*}.record" ] || continue ;; esac
    file=${file%.*}
    if whole "$file"; then echo "${file##*/}"; else echo "${file##*/} damaged"; fi
  done
}

# whole POOL/ID
whole() {
  local key value size
  size=
  [ -f "$1.record" ] || return 1
  while read -r key value; do
    case $key in size) size=$value ;; deleting) return 1 ;; esac
  done <"$1.record"
  holds "$1.img" "$size" 2>/dev/null
}

# holds FILE BYTES
holds() { [ -f "$1" ] && [ "$(stat -L -c %s "$1")" -ge "$2" ]; }

# lock POOL: held until the script ends.
lock() {
  marked "$1"
  [ -r "$1/.davit-pool" ] && [ -w "$1/.davit-pool" ] || exit 77
  exec 9>>"$1/.davit-pool"
  flock -w 60 -E 73 9
  spare=$1/.davit-spare
}

# Sparse files can fill a pool, and fencing or deleting then still needs room for a record.
keep_spare() { head -c 65536 /dev/urandom >"$spare" 2>/dev/null || true; }

# name_pool POOL ID: gives a new pool its identity.
name_pool() {
  [ -s "$1/.davit-pool" ] || { echo "$2" >"$1/.davit-pool" && sync "$1/.davit-pool"; }
  keep_spare
}

# expect FILE TEXT: a missing file counts as empty.
expect() {
  local found
  found=
  [ ! -e "$1" ] || found=$(cat "$1")
  [ "$found" = "$2" ] || exit 75
}

# need FILE [BYTES]
need() { holds "$1" "${2:-0}" || exit 66; }

# need_blank FILE: it is absent, or nothing has been written to it.
need_blank() {
  [ -e "$1" ] && [ "$(stat -L -c %b "$1")" != 0 ] || return 0
  cmp -s -n "$(stat -L -c %s "$1")" "$1" /dev/zero || exit 65
}

# need_own FILE TEXT: a target's start-up file is absent, or has the text that ties it to our pool.
need_own() { [ ! -e "$1" ] || grep -qF -- "$2" "$1" || exit 79; }

# grow FILE BYTES: never shrinks.
grow() {
  truncate -s ">$2" "$1"
  sync "$1"
}

# save FILE TEXT: in one step that survives a power cut.
save() {
  [ ! -e "$1" ] || [ "$(cat "$1")" != "$2" ] || return 0
  if ! replace "$1" "$2" 2>/dev/null; then
    rm -f "$spare"
    replace "$1" "$2" || exit 1
    [ -z "$spare" ] || keep_spare
  fi
  sync "${1%/*}"
}

# Unlike the shell, cat says why a write failed.
replace() { printf '%s\n' "$2" | cat >"$1.new" && sync "$1.new" && mv -f "$1.new" "$1"; }

# save_unit FILE TEXT LINK: also enables it, as systemctl would.
save_unit() {
  [ ! -L "$3" ] || [ ! -f "$1" ] || [ "$(cat "$1")" != "$2" ] || return 0
  (umask 022 && mkdir -p "${3%/*}")
  umask 022
  save "$1" "$2"
  umask 077
  ln -sf "$1" "$3"
  sync "${3%/*}"
}

# drop_unit FILE LINK: systemd lists a unit that has run until it is stopped, even without its file.
# Stopping runs nothing, and must not fail a delete on a host without systemd.
drop_unit() {
  discard "$2" "$1"
  systemctl stop "${1##*/}" 2>/dev/null || true
  systemctl reset-failed "${1##*/}" 2>/dev/null || true
}

# drop_ins FOLDER TEXT SERVICE...: each service has this drop-in while any volume's unit is enabled.
# A full disk or trouble with systemd must not fail a fence or a delete. The next change tries again.
drop_ins() { (spare= && write_drop_ins "$@") || true; }

write_drop_ins() {
  local folder text service file wanted
  folder=$1 text=$2 wanted=
  shift 2
  # All pools of the host share these files.
  exec 7<"$folder"
  flock -w 60 7 || return
  umask 022
  for file in "$folder"/multi-user.target.wants/davit-lio-*.service; do [ ! -L "$file" ] || wanted=$text; done
  for service; do
    file=$folder/$service.d/davit-lio.conf
    if [ -n "$wanted" ]; then
      mkdir -p "${file%/*}" && save "$file" "$wanted" || return
      case $(loaded "$service") in *"$file"*) ;; *LoadState=loaded*) systemctl daemon-reload ;; esac
    elif [ -e "$file" ]; then
      discard "$file"
      rmdir "${file%/*}" 2>/dev/null
      case $(loaded "$service") in *"$file"*) systemctl daemon-reload ;; esac
    fi
  done
}

# loaded SERVICE: prints nothing on a host without systemd.
loaded() { systemctl show -p LoadState -p DropInPaths "$1" 2>/dev/null; }

# discard FILE...: in this order.
discard() {
  local file
  for file; do
    rm -f "$file.new" "$file"
    [ ! -d "${file%/*}" ] || sync "${file%/*}"
  done
}

# destroy DISK RECORD: a large file takes long to free, which happens at its last close, unlocked.
destroy() {
  [ ! -e "$1" ] || exec 8<"$1"
  discard "$1" "$2"
  exec 9>&-
  exec 5<&- 8<&-
}

tgt() { tgtadm --lld iscsi "$@"; }

# For a connection, which may have ended by itself. The caller looks again afterwards.
tgt_try() { tgt "$@" || true; }

# tgt_create TID NAME
tgt_create() {
  local targets
  targets=$(tgt --mode target --op show)
  case $targets in *"Target $1: "* | *": $2
"*) exit 75 ;; esac
  tgt --mode target --op new --tid "$1" --targetname "$2"
}

# tgt_use TID NAME: tgtd gives out other numbers when it restarts.
tgt_use() {
  local targets
  targets=$(tgt --mode target --op show)
  case $targets in *"Target $1: $2
"*) ;; *) exit 75 ;; esac
}

# tgt_idle TID
tgt_idle() {
  local connections
  connections=$(tgt --mode conn --op show --tid "$1")
  [ -z "$connections" ] || exit 75
}

# tgt_same_password USER PASSWORD
tgt_same_password() {
  local file key user password
  for file in /etc/tgt/targets.conf /etc/tgt/conf.d/*.conf; do
    [ -f "$file" ] || continue
    while read -r key user password _; do
      case $key in incominguser | outgoinguser) [ "$user" != "$1" ] || [ "$password" = "$2" ] || exit 78 ;; esac
    done <"$file"
  done
}

# tgt_add_account USER PASSWORD. tgtadm takes a password in no other way.
tgt_add_account() {
  local accounts
  accounts=$(tgt --mode account --op show)
  echo "$accounts" | grep -qxF "    $1" || tgt --mode account --op new --user "$1" --password "$2"
}

# tgt_drop_account USER: unless another target or discovery uses it.
tgt_drop_account() {
  local accounts users
  accounts=$(tgt --mode account --op show)
  users=$(tgt --mode target --op show && tgt --mode system --op show)
  echo "$accounts" | grep -qxF "    $1" || return 0
  echo "$users" | sed 's/^ *//; s/ (outgoing)$//' | grep -qxF "$1" || tgt --mode account --op delete --user "$1"
}

lio=/sys/kernel/config/target

lio_load() {
  [ ! -d $lio/iscsi ] || return 0
  modprobe -a target_core_mod target_core_file iscsi_target_mod || true
  [ -d $lio ] || mount -t configfs configfs /sys/kernel/config || true
  mkdir $lio/iscsi || [ -d $lio/iscsi ] || exit 72
}

# The shell's printf would not say why the kernel refused.
put() { printf %s "$2" >"$1" || { echo "LIO refused a value for $1" >&2 && exit 1; }; }

# Removes a LUN's folder, which holds one link.
lio_drop_lun() {
  [ -d "$1" ] || return 0
  find "$1" -maxdepth 1 -type l -delete
  rmdir "$1"
}

# lio_admit_only TARGET INITIATOR...: removing any other's ACL also ends its sessions.
lio_admit_only() {
  local acl lun
  for acl in "$lio/iscsi/$1"/tpgt_*/acls/*; do
    [ -d "$acl" ] || continue
    case " $* " in *" ${acl##*/} "*) continue ;; esac
    for lun in "$acl"/lun_*; do lio_drop_lun "$lun"; done
    rmdir "$acl"
  done
}

# lio_remove TARGET ID
lio_remove() {
  local group lun portal folder
  lio_admit_only "$1"
  for group in "$lio/iscsi/$1"/tpgt_*; do
    [ -d "$group" ] || continue
    for lun in "$group"/lun/lun_*; do lio_drop_lun "$lun"; done
    for portal in "$group"/np/*; do [ ! -d "$portal" ] || rmdir "$portal"; done
    rmdir "$group"
  done
  for folder in "$lio/iscsi/$1" "$lio"/core/fileio_*/"$2"; do [ ! -d "$folder" ] || rmdir "$folder"; done
}

# lio_own ID FILE SERIAL: stops if a volume of the same name in another pool has the target.
lio_own() {
  local store
  store=$lio/core/fileio_3260/$1
  [ -d "$store" ] && grep -qF "File: /" "$store/info" || return 0
  grep -qF "File: $2 " "$store/info" || grep -qF "$3" "$store/wwn/vpd_unit_serial" || exit 79
}

# lio_disk TARGET ID FILE BYTES SERIAL
lio_disk() {
  local store group
  store=$lio/core/fileio_3260/$2
  group=$lio/iscsi/$1/tpgt_1
  if [ ! -L "$group/lun/lun_1/disk" ]; then
    # LIO would make an empty file in place of a lost one.
    need "$3" "$4"
    # What is there is half made, or is an old copy that targetcli saved and restored.
    lio_remove "$1" "$2"
    mkdir -p "$store" "$group/lun/lun_1"
    put "$store/control" "fd_dev_name=$3,fd_dev_size=$4"
    put "$store/enable" 1
    put "$store/wwn/vpd_unit_serial" "$5"
    ln -s "$store" "$group/lun/lun_1/disk"
  fi
  grep -qF "File: $3 " "$store/info" || exit 79
  put "$store/control" "fd_dev_size=$4"
}

# lio_admit TARGET INITIATOR USER PASSWORD MUTUAL_USER MUTUAL_PASSWORD
lio_admit() {
  local group acl
  group=$lio/iscsi/$1/tpgt_1
  acl=$group/acls/$2
  [ ! -L "$acl/lun_1/disk" ] || return 0
  mkdir -p "$acl/lun_1"
  [ -z "$5" ] || { put "$acl/auth/userid_mutual" "$5" && put "$acl/auth/password_mutual" "$6"; }
  [ -z "$3" ] || { put "$acl/auth/userid" "$3" && put "$acl/auth/password" "$4"; }
  ln -s "$group/lun/lun_1" "$acl/lun_1/disk"
}

# lio_enable TARGET CHAP ADDRESS...
lio_enable() {
  local group address
  group=$lio/iscsi/$1/tpgt_1
  [ "$(cat "$group/enable")" != 1 ] || return 0
  put "$group/attrib/authentication" "$2"
  shift 2
  for address; do
    mkdir -p "$group/np/$address" ||
      { echo "LIO cannot listen on $address: set lioListen to the addresses that its other targets use" >&2 && exit 1; }
  done
  put "$group/enable" 1
}
