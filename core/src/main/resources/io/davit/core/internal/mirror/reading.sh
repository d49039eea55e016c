# All that a pass does to the source. Each function takes the volume's path first, and changes nothing.
# A pass calls them through on_source, so the source may be on another machine (link.sh, serve.sh).

tree_readers='has_lost_files inode_of time_of is_held walk flush_pages pack send sum_files sum_each'
device_readers='size_of read_part sum_part sum_device'

on_source() { "$1" "$source" "${@:2}"; }
on_target() { "$1" "$target" "${@:2}"; }

answer() { :; }
is_folder() { [[ -d $1 ]]; }
has_lost_files() { [[ ! -d $1/lost+found ]] || find "$1/lost+found" -mindepth 1 -printf y -quit 2>/dev/null; }
inode_of() { stat -L -c %i "$1"; }
time_of() { stat -c %y "$1/"; }
is_held() { [[ $1/ -ef /proc/self/fd/5 ]]; }
flush_pages() { sync -f "$1/" 2>/dev/null; }

# walk VOLUME TEST...: leaves out what passes find's test.
walk() {
  (cd "$1" && find . -ignore_readdir_race \( "${@:2}" \) -prune -o -printf '%p\0%l\0%y %m %U %G %s %T@ %i %n %C@ %b\0')
}

# pack VOLUME REGROUP OPTION...: archives the entries that the input names.
pack() {
  local options=("${@:3}")
  if [[ -n $2 ]]; then
    echo "+${2%:*} +${2#*:}" >"$work/groups"
    options+=("--group-map=$work/groups")
  fi
  tar -C "$1" -cf - "${options[@]}" --null --verbatim-files-from -T -
}

# send VOLUME OPTION...: the far end of an rsync.
send() { (cd "$1" && rsync --server --sender "${@:2}" . ./); }

# These three take the files' names from the input.
read_files() { (cd "$1" && xargs -0 -r cat --); }
sum_files() { read_files "$1" | b2sum; }
sum_each() { (cd "$1" && xargs -0 -r b2sum --); }

size_of() { if [[ -b $1 ]]; then blockdev --getsize64 "$1"; else stat -L -c %s "$1"; fi; }

# read_part DEVICE START LENGTH
read_part() { dd if="$1" bs=1M skip="$2" count="$3" iflag=skip_bytes,count_bytes,fullblock status=none; }
sum_part() { read_part "$@" | b2sum; }

# read_device DEVICE LENGTH: reads from the device itself, and not from what the copy has left in memory.
read_device() {
  dd if="$1" iflag=nocache count=0 status=none
  head -c "$2" "$1"
}
sum_device() { read_device "$@" | b2sum; }
