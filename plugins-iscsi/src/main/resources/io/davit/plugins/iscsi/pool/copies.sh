# shellcheck shell=dash
# The steps that copy a disk, on top of steps.sh. A copy that is to become STEM.img has these files:
#   STEM.copy         names the source, and on a second line the size that the copy is to have.
#                     Whoever works on the copy locks this file, not the pool.
#   STEM.copy.part    the data so far
#   STEM.copy.whole   all of it, synced
#   STEM.copy.failed  an exit code and a message

# STEM SOURCE BYTES RECORD LINE REFLINK. The copy counts only if the source's record still has the
# line afterwards. No step after cp creates the part, since removing it is what stops a copy.
# shellcheck disable=SC2016 # another shell expands it
copier='
  set -eu
  part=$1.copy.part
  cp --reflink="$6" --sparse=auto "$2" "$part"
  # cp leaves out zeros, and a disk that was wiped must not pass for one that was never written.
  [ "$6" = always ] || [ "$(stat -L -c %b "$2")" -le 16 ] ||
    dd if="$2" of="$part" bs=16384 count=1 conv=notrunc,nocreat status=none
  grep -qsxF "$5" "$4" || exit 66
  truncate -c -s ">$3" "$part"
  touch -c "$part"
  sync "$part"
  mv "$part" "$1.copy.whole"'

# COPIER STEM ARGUMENT...: leads its own process group. A signal is no failure: the copy starts again.
# shellcheck disable=SC2016
worker='
  copier=$1
  shift
  (while [ -e "$1.copy.part" ]; do sleep 1; done; kill 0) 5<&- 6<&- &
  said=$(sh -c "$copier" copier "$@" 2>&1) && exit
  code=$?
  truncate -c -s 0 "$1.copy.part"
  [ $code -gt 128 ] || echo $code "$said" >"$1.copy.failed"
  rm -f "$1.copy.part"'

# never_written FILE. Its blocks tell a wiped disk from a new one, whose attributes may take a few.
# Some file systems count them late or not at all, so the bytes must agree. grep skips holes.
never_written() {
  local found=0
  [ "$(stat -c %b "$1")" -le 16 ] || return 1
  grep -qaz . "$1" || found=$?
  [ $found = 1 ]
}

# copy_survey STEM SOURCE SECONDS: gives a running copy that long to end. Prints nothing if there is none.
copy_survey() {
  local state sizes
  marked "${1%/*}"
  [ -e "$1.copy" ] || return 0
  exec 6<"$1.copy"
  state=idle
  if ! flock -w "$3" 6; then
    state=running
  elif [ -e "$1.copy.whole" ]; then
    state=whole
  elif [ -s "$1.copy.failed" ]; then
    state=failed
  fi
  echo "$state $(head -n 1 "$1.copy")"
  # A worker that is still running may just have renamed the part.
  sizes='copy %s %b %B %.9Y'
  stat -c "$sizes" "$1.copy.part" 2>/dev/null || stat -c "$sizes" "$1.copy.whole" 2>/dev/null || echo copy 0 0 0 0.0
  stat -L -c 'source %b %B' "$2" 2>/dev/null || echo source 0 0
  [ $state != failed ] || cat "$1.copy.failed"
  if [ $state = whole ] && never_written "$1.copy.whole"; then echo blank; fi
  exec 6<&-
}

# copy_needing STEM...: prints those that may still read their source, as one whose pool is away may.
copy_needing() {
  local stem
  for stem; do
    if [ ! -f "${stem%/*}/.davit-pool" ] || { [ -e "$stem.copy" ] && [ ! -e "$stem.copy.whole" ]; }; then echo "$stem"; fi
  done
}

# copy_begin STEM NOTE BYTES: under the pool's lock, which it gives up.
copy_begin() {
  expect "$1.copy" ''
  rm -f "$1.copy.part" "$1.copy.whole" "$1.copy.failed"
  save "$1.copy" "$2
$3"
  exec 9>&-
}

# copy_is_of STEM NOTE
copy_is_of() { [ -e "$1.copy" ] && [ "$(head -n 1 "$1.copy")" = "$2" ]; }

# copy_lock STEM NOTE: held until the script ends.
copy_lock() {
  marked "${1%/*}"
  [ -e "$1.copy" ] || exit 75
  exec 6<"$1.copy"
  flock -w 2 -E 73 6
  copy_is_of "$1" "$2" || exit 75
}

# copy_probe STEM SOURCE: prints "reflink" if one would work. It also writes out what tgt has cached,
# so that the reflink does not have to while the volume is frozen.
copy_probe() {
  local said
  need "$2"
  sync "$2"
  rm -f "$1.copy.part"
  if said=$(cp --reflink=always "${2%/*}/.davit-pool" "$1.copy.part" 2>&1); then
    echo reflink
  else
    case $said in *'No space left'* | *'quota exceeded'*) echo "$said" >&2 && exit 1 ;; esac
  fi
  rm -f "$1.copy.part"
}

# copy_reflink STEM SOURCE BYTES RECORD LINE. The kernel holds writes back meanwhile, and first writes
# out the source's page cache. So the copy has all that the target has acknowledged.
copy_reflink() {
  [ ! -e "$1.copy.whole" ] || return 0
  need "$2"
  sh -c "$copier" copier "$@" always
}

# copy_start STEM SOURCE BYTES RECORD LINE: hands the copy's lock to a worker that outlives this login.
copy_start() {
  command -v setsid >/dev/null || { echo setsid >&2 && exit 127; }
  if [ ! -e "$1.copy.whole" ]; then
    need "$2"
    exec 5<"$2"
    flock -s -w 2 -E 73 5
    : >"$1.copy.part"
    setsid sh -c "$worker" davit-copy "$copier" "$@" auto >/dev/null 2>&1 9>&- &
  fi
  exec 5<&- 6<&-
}

# copy_unread FILE: no worker is reading it, and none starts before the script ends.
copy_unread() {
  [ -e "$1" ] || return 0
  exec 5<"$1"
  flock -n -E 74 5
}

# copy_place STEM: once STEM has its record. It never replaces a disk.
copy_place() {
  [ -e "$1.img" ] || [ ! -e "$1.copy.whole" ] || mv "$1.copy.whole" "$1.img"
  discard "$1.copy.whole" "$1.copy"
}

# copy_drop STEM NOTE: stops and removes the copy, unless it is one of another source.
copy_drop() {
  local tries
  marked "${1%/*}"
  rm -f "$1.copy.new"
  copy_is_of "$1" "$2" || return 0
  exec 6<"$1.copy"
  tries=30
  until rm -f "$1.copy.part" && flock -w 1 6; do
    tries=$((tries - 1))
    [ $tries -gt 0 ] || exit 73
  done
  discard "$1.copy.part" "$1.copy.whole" "$1.copy.failed" "$1.copy"
  exec 6<&-
}
