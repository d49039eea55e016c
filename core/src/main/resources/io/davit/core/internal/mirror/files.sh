# A pass over a tree of files.
#
# Size and modification time do not show every write: programs set that time back, and two writes
# can share one. So each pass stores the stamps of its listing on the target, and reads the files
# only once the clock has moved on. Whatever is written after that changes a stamp, which holds the
# inode's change time. The next pass removes those files from the target, and copies them again.
#
# Only what the target's own listing shows is removed, and no listing follows a link. So no file
# leads the removal out of the volume.

state_name=.davit-move-$id
state=$target/$state_name
tool='' has_lost_files=''

# A writer could swap a directory for a link while root reads below it, and so have this machine's
# files copied into the volume. A container has none to give away.
is_safe_while_written() {
  if [[ -z $on_host || -L $source ]] || ((EUID != 0)); then return 0; fi
  mount -o remount,bind,ro,nosuid,nodev,nosymfollow "$source" 2>/dev/null &&
    [[ $(findmnt -no OPTIONS --mountpoint "$source") == *nosymfollow* ]] && return 0
  say notice "the volume cannot be mounted with nosymfollow (Linux 5.10, util-linux 2.38), so all is copied in the last pass"
  return 1
}

# What a machine has not flushed before it stopped may be missing from a file that looks whole.
load_stamps() {
  boot=$(</proc/sys/kernel/random/boot_id)
  : >"$work/stamps"
  cut_short=''
  [[ ! -e $state/unflushed ]] || cut_short=yes
  if [[ -f $state/stamps && $tool == rsync && (-z $cut_short || $(<"$state/unflushed") == "$boot") ]]; then
    cat "$state/stamps" >"$work/stamps"
  fi
}

store_stamps() {
  {
    cut -f 1,3 "$work/source" >"$state/stamps.new" && mv "$state/stamps.new" "$state/stamps" &&
      echo "$boot" >"$state/unflushed" && sync "$state/unflushed" "$state"
  } 2>"$work/errors" || failed_by "$work/errors" "the new volume cannot be written"
}

# The bare mount point of a volume that has been unmounted would pass for an empty volume.
require_same_source() {
  local before now
  ((files == 0)) && read -r _ before _ <"$work/stamps" || return 0
  now=$(on_source inode_of)
  [[ $now == "$before" ]] || fail UNAVAILABLE "the old volume is no longer mounted"
}

check_room() {
  local blocks free for_users unit taken
  require_room "$used" "$capacity"
  read -r blocks free for_users unit < <(stat -f -c '%b %f %a %S' "$target/")
  ((EUID == 0)) || free=$for_users
  taken=$(awk -F '\t' '{ used += $7 } END { printf "%.0f\n", used }' "$work/target")
  ((blocks == 0)) || require_room "$used" $((free * unit + taken))
}

# Writes the lists "stale", "sparse" and "dense", and sets $bytes and $sparse_bytes. All hard links
# of a file are copied together. Every directory is, since work inside it changes its time. After a
# pass that was cut short, rsync sees every entry again, since an ACL may have failed unnoticed.
compare() {
  local name
  join -t "$tab" -a 1 -o 1.1,1.2,1.3,1.4,1.5,1.6,1.7,2.2 "$work/source" "$work/stamps" |
    join -t "$tab" -a 1 -a 2 -o 0,1.2,1.3,1.4,1.5,1.6,1.7,1.8,2.2,2.4 - "$work/target" >"$work/joined"
  for name in stale sparse dense; do : >"$work/$name.txt"; done
  awk -F '\t' -v work="$work" -v tool="$tool" -v cut_short="$cut_short" '
    { differs = $2 "" != $9 "" || $3 "" != $8 "" }
    NR == FNR { if (differs && $5 != "") regrouped[$5]; next }
    { differs = differs || $5 in regrouped }
    $1 == "." || !(differs || $4 == "d" || cut_short) { next }
    $10 != "" && differs && !($4 == "d" && $10 == "d" && tool == "rsync") { print $1 >(work "/stale.txt") }
    $4 != "" {
      sparse = $6 + 0 > $7 + 0 || $5 in with_holes
      if (sparse && $5 != "") with_holes[$5]
      print $1 >(work (sparse ? "/sparse.txt" : "/dense.txt"))
      if (differs) { all += $6; if (sparse) holey += $6 }
    }
    END { printf "%.0f %.0f\n", all, holey }' "$work/joined" "$work/joined" >"$work/totals"
  read -r bytes sparse_bytes <"$work/totals"
  for name in stale sparse dense; do unescaped <"$work/$name.txt" >"$work/$name"; done
}

remove_stale() {
  [[ -s $work/stale ]] || return 0
  step 'removing what has changed'
  ((EUID == 0)) || find "$target/" -type d ! -perm -u=rwx -exec chmod u+rwx {} \;
  (cd "$target" && xargs -0 rm -rfv -- <"$work/stale") >"$work/removed" 2>"$work/errors" ||
    failed_by "$work/errors" "an outdated file cannot be removed from the new volume"
}

# Waits until a write gets a later change time than any in the listing. A write through a memory map
# sets that time only if the page is clean, so the pages are flushed too.
settle() {
  if cut -f 3 "$work/source" | grep -E '^[0-9]+ [0-9]+\.0*[1-9]' >/dev/null; then pause 0.03; else pause 2; fi
  on_source flush_pages || true
}

flush() {
  step flushing
  sync -f "$target/" 2>"$work/errors" || failed_by "$work/errors" "the new volume could not be flushed"
}

# differences LISTING LISTING: writes the entries that differ, marked as by diff, and fails if there is none.
differences() {
  comm -3 --nocheck-order <(cut -f 1,2 "$1") <(cut -f 1,2 "$2") | sed 's/^/- /; s/^- \t/+ /; s/\t/ /' >"$work/differences" ||
    fail FAILED "the listings of the volumes cannot be compared"
  [[ -s $work/differences ]]
}

verify_files() {
  local path ours theirs
  awk -F '\t' '$6 > 0 { print $1 }' "$work/source" | unescaped >"$work/regular"
  same_checksums "$(awk -F '\t' '{ all += $6 } END { printf "%.0f\n", all }' "$work/source")" files "$work/regular" && return
  on_source sum_each <"$work/regular" >"$work/source-sums" &
  on_target sum_each <"$work/regular" >"$work/target-sums" && wait $! &&
    while IFS= read -r -d '' path && read -r ours <&4 && read -r theirs <&8; do
      [[ $ours == "$theirs" ]] || fail FAILED "the checksums differ, first in $path"
    done <"$work/regular" 4<"$work/source-sums" 8<"$work/target-sums"
  fail FAILED "the checksums of the two volumes differ"
}

# The source is listed again, so that a writer whom nobody knew of is noticed.
check_copy() {
  step checking
  list_both source-after target-after
  ! differences "$work/source" "$work/source-after" ||
    fail IN_USE "something wrote to the old volume during the last pass" "$work/differences"
  ! differences "$work/source" "$work/target-after" ||
    fail FAILED "the copy differs from the old volume" "$work/differences"
  [[ -z $verify ]] || verify_files
}

on_source is_folder || fail UNAVAILABLE "the old volume is not mounted"
has_lost_files=$(on_source has_lost_files) || true
choose_tool
incremental=no
[[ $tool != rsync ]] || incremental=yes
if [[ $purpose == measure ]]; then
  list source source
  measure "$work/source"
  finish "$incremental" "$used" "$files" 0
fi

[[ -d $target ]] || fail UNAVAILABLE "the new volume is not mounted"
[[ ! $source -ef $target ]] || fail FAILED "the old and the new volume are the same directory"
[[ $purpose == last || $incremental == no ]] || is_safe_while_written || incremental=no
# While these are open, neither volume can be unmounted but by force.
[[ -n $link ]] || exec 5<"$source/"
exec 6<"$target/"

try_target
load_stamps
list_both source target
measure "$work/source"
require_same_source
judge_losses "$work/source-losses"
check_room
[[ $purpose == last || $incremental == yes ]] || finish no "$used" "$files" 0

compare
remove_stale
store_stamps
[[ $purpose == last ]] || settle
step copying "$bytes"
copy_entries
flush
rm "$state/unflushed"

if [[ $purpose == last ]]; then
  check_copy
  rm -r "$state"
  lacks times || touch -c -m -d "$(on_source time_of)" "$target/"
  sync "$target/"
fi
on_source is_held && [[ $target/ -ef /proc/self/fd/6 ]] || fail UNAVAILABLE "a volume was unmounted during the copy"
finish "$incremental" "$used" "$files" "$bytes"
