# What every pass shares. The arguments are NAME=VALUE, as Pass gives them. It prints:
#
#   davit progress DONE TOTAL MILLIS STEP             when it has got further, at most once a second
#   davit notice TEXT
#   davit failed KIND TEXT
#   davit done INCREMENTAL USED FILES COPIED MILLIS   once, at the end
set -Eeuo pipefail
export LC_ALL=C
# A user's defaults could exclude files, or switch off a guard.
unset TAR_OPTIONS POSIXLY_CORRECT "${!RSYNC_@}"
on_host='' link=''
for setting; do declare -- "$setting"; done
exec 3>&1

# Text may hold a file's name, which must not start a line or steer a terminal.
say() { printf 'davit %s\n' "${*//[[:cntrl:]]/?}" >&3; }

# fail KIND TEXT [FILE]: the file's first lines follow as details.
fail() {
  say failed "$1" "$2"
  [[ -z ${3:-} ]] || head -n 5 "$3" | tr -c '\n -~' '?' | sed 's/^/  /' >&3
  exit 1
}

for program in awk b2sum cmp comm dd find grep join paste sed sort xargs; do
  hash "$program" 2>/dev/null || fail UNSUPPORTED "the copy needs the program $program"
done
[[ $(find --version 2>&1) == *GNU* ]] || fail UNSUPPORTED "the copy needs GNU find and coreutils"

work=$(mktemp -d) ticker=''
trap '[[ -z $ticker ]] || kill "$ticker" 2>/dev/null; rm -rf "$work"' EXIT
mkfifo "$work/pause"

# Sets $now, in milliseconds. Unlike the date, the uptime never jumps.
clock() { read -r now _ </proc/uptime; now=$((10#${now/./} * 10)); }
pause() { read -r -t "$1" <>"$work/pause" || true; }
mebibytes() { echo "$((($1 + 1048575) / 1048576))Mi"; }

# step NAME [TOTAL]: its bytes are counted in the file "count", in the form that rsync has.
step() {
  clock
  step_began=$now step_total=${2:-0} step_name=$1
  count_from 0
  say progress 0 "$step_total" 0 "$1"
}

count_from() {
  : >"$work/count"
  echo "$step_began $step_total $1 $step_name" >"$work/step"
}

# Any file of ours that grows is progress. A pass that hangs falls silent, and is ended for that.
tick() {
  local sizes before='' began total base name bytes
  while pause 1; do
    sizes=$(stat -c %s "$work"/* 2>/dev/null) || true
    [[ $sizes != "$before" ]] && read -r began total base name <"$work/step" || continue
    before=$sizes bytes=0
    [[ ! $(tail -c 400 "$work/count") =~ .*$'\r'\ *([0-9]+)\ +[0-9]+% ]] || bytes=${BASH_REMATCH[1]}
    clock
    say progress "$((base + bytes))" "$total" "$((now - began))" "$name"
  done
}

# counted BYTES LIMIT: notes the step's bytes so far, and waits until the limit allows them.
counted() {
  printf '\r%d 0%%' "$1" >>"$work/count"
  (($2 > 0)) || return 0
  clock
  local early=$(($1 * 1000 / $2 - (now - step_began)))
  ((early <= 0)) || pause "$((early / 1000)).$(printf %03d $((early % 1000)))"
}

# Prints how many bytes to handle between two looks at the clock: at most a second's worth.
portion() { echo $(($1 > 0 && $1 < 8 << 20 ? $1 : 8 << 20)); }

# meter LIMIT: passes a stream on, and counts it.
meter() {
  local size bytes passed=0
  size=$(portion "$1")
  while dd bs=128K iflag=count_bytes,fullblock count="$size" 2>"$work/dd"; do
    { read -r; read -r; read -r bytes _; } <"$work/dd"
    ((bytes > 0)) || return 0
    counted $((passed += bytes)) "$1"
  done
  return 1
}

# same_checksums TOTAL files|device INPUT: compares the checksums of what both volumes hold.
same_checksums() {
  step verifying "$1"
  on_source "sum_$2" "$1" <"$3" >"$work/source-sum" &
  on_target "read_$2" "$1" <"$3" | meter 0 | b2sum >"$work/target-sum" || fail FAILED "the new volume cannot be read"
  wait $! || fail FAILED "the old volume cannot be read"
  cmp -s "$work/source-sum" "$work/target-sum"
}

# In a full scratch folder a program's complaints are lost, or seem to be about the target.
require_scratch() {
  printf '%8192s' '' 2>/dev/null >"$work/spare" || fail FAILED "the copy's scratch folder ${work%/*} is full"
  rm "$work/spare"
}

# failed_by FILE TEXT: fails with the cause that a program's complaints show.
failed_by() {
  require_scratch
  if grep -aqE 'No space left on device|Disk quota exceeded|Wrote only [0-9]+ of' "$1"; then
    fail NO_ROOM "the new volume is full: give a larger --size" "$1"
  elif grep -aqE 'Transport endpoint is not connected|Host is down|Input/output error' "$1"; then
    fail UNAVAILABLE "a volume does not answer" "$1"
  fi
  fail FAILED "$2" "$1"
}

# require_room NEEDED ROOM
require_room() {
  (($1 <= $2)) || fail NO_ROOM "the data needs $(mebibytes "$1"), and the new volume has room for $(($2 >> 20))Mi: give a larger --size"
}

# finish INCREMENTAL USED FILES COPIED
finish() {
  clock
  say 'done' "$@" "$((now - pass_began))"
  exit 0
}

step measuring
pass_began=$now
tick &
ticker=$!
