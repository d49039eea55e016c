# shellcheck shell=dash
# copy.sh WORK SOURCE TARGET SHARES: copies an image or a directory, as the leader of a session of
# its own. SHARES is "true" if the file system has reflinks, so that the copy needs little room.
# It stops when WORK/wanted is removed. It reports through files in WORK: "total" and "done" in KiB,
# and at the end "whole", once all is on the disk, or else "failed" with the cause.
exec </dev/null >/dev/null 2>&1
work=$1 source=$2 target=$3 shares=$4

kib() { du -skx "$1" 2>/dev/null | cut -f1; }
report() { echo "$2" >"$work/$1.new" && mv "$work/$1.new" "$work/$1"; }
refuse() {
  echo "$1"
  exit 1
}

check() {
  total=$(kib "$source")
  report total "$total"
  free=$(($(stat -f -c '%a * %S / 1024' "$work")))
  [ "$shares" = true ] || [ "$total" -le "$free" ] ||
    refuse "No space left on device: it needs $((total / 1024)) MiB, and $((free / 1024)) MiB are free"
  # cp would leave out a nested subvolume, and without root change an owner, and say nothing.
  [ "$(find "$source" -xdev -type d -printf '%D\n' | uniq | wc -l)" -le 1 ] ||
    refuse "it holds a subvolume or another file system"
  [ "$(id -u)" = 0 ] || [ -f "$source" ] || {
    groups=$(id -G | sed 's/[0-9][0-9]*/! -gid &/g')
    # shellcheck disable=SC2086
    other=$(find "$source" -xdev \( ! -uid "$(id -u)" -o $groups \) -print -quit)
    [ -z "$other" ] || refuse "only root can keep the owner and group of $other: Permission denied"
  }
}

# Lists what has changed since the copy began. After the clock was set back that includes files
# which nobody touches, so two such lists are compared.
recent() { find "$source" -xdev -cnewer "$work/began" -printf '%C@ %p\0'; }

copy() {
  : >"$work/began" || exit
  check
  recent >"$work/before" || exit
  # Unless they are named, cp drops extended attributes that it cannot write.
  cp -aTx --preserve=xattr --reflink=auto "$source" "$target" || exit
  recent >"$work/after" || exit
  sort -z -o "$work/both" "$work/before" "$work/after" || exit
  changed=$(uniq -zu "$work/both" | sed -zn '1{s/^[^ ]* //;s/\n/?/g;p}' | tr -d '\0')
  [ -z "$changed" ] || refuse "$changed changed during the copy"
  if [ -d "$target" ]; then sync -f "$target"; else sync "$target"; fi
}

(
  cause=$({ copy && : >"$work/whole"; } 2>&1 | sed -n '1{s/[[:cntrl:]]/?/g;p}')
  if [ ! -e "$work/whole" ]; then
    # On a full disk, this makes room for the cause.
    rm -rf --one-file-system "$target"
    report failed "$cause"
  fi
  kill -TERM -$$
) &
copier=$!

# Counting a large tree is slow, so it gets at most a fifth of the time.
while [ -e "$work/wanted" ] && [ ! -e "$work/whole" ] && [ ! -e "$work/failed" ]; do
  sleep $((1 + 4 * ${took:-0}))
  since=$(date +%s)
  report "done" "$(kib "$target")"
  took=$(($(date +%s) - since))
done &

while [ -e "$work/wanted" ] && kill -0 $copier; do sleep 0.2; done
kill -TERM -$$
