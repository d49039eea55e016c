# Lists a tree: a line for each entry, sorted by path, with these fields between tabs.
#
#   1 path    with %, tab and newline written as %25, %09 and %0A
#   2 shape   all that must be the same in a copy, but for the content, ACLs and xattrs
#   3 stamp   changes whenever anything about the entry does
#   4 type    as find has it
#   5 group   the first of its hard links, if it has several
#   6 size    and 7 the bytes that it takes; both 0 for a further hard link

tab=$'\t'
# While the source is in use, entries come, go and shrink under our hands.
races='No such file or directory|Stale file handle|Not a directory|Is a directory|symbolic links|No data available|readlink.*Invalid argument'

# Turns paths into arguments that end in NUL.
unescaped() { tr '\n' '\0' | sed -z 's/%0A/\n/g; s/%09/\t/g; s/%25/%/g'; }

# Entries that the target cannot hold are left out, and what they would lose goes to NAME-losses.
# shellcheck disable=SC2016
describe='
  function lacks(feature) { return index(lacking, " " feature " ") }
  function lose(feature) { if (side == "source") print feature "\t" $1 >losses; return 1 }
  function unnameable(  parent) {
    parent = $1; sub(/\/[^\/]*$/, "", parent)
    if (parent in left_out || (bad_names != "" && $1 ~ bad_names)) return 1
    if (lacks("bytes") && $1 !~ text) return 1
    return lacks("case") && taken[toupper($1)]++
  }
  BEGIN {
    FS = OFS = "\t"; bad_names = ENVIRON["bad_names"]; split(regroup, gids, ":"); more = "[\200-\277]"
    text = "^([\001-\177]|[\302-\337]" more "|[\340-\357]" more more "|[\360-\364]" more more more ")*$"
  }
  # Takes from the entry what the target cannot keep, and returns whether it keeps the entry at all.
  function reduce() {
    if (lacks("names") && unnameable()) { left_out[$1]; return !lose("names") }
    if (type == "l" && lacks("symbolic-links")) return !lose("symbolic-links")
    if (index(unmakeable, type)) return !lose("special-files")
    if (lacks("owners")) { if (owner != fixed_owner) lose("owners"); owner = "" }
    if (lacks("set-id")) mode = mode % 2000
    if (lacks("modes")) { lose("modes"); mode = "" }
    if (lacks("times")) { lose("times"); time = "" }
    if (lacks("nanoseconds")) sub(/\..*/, "", time)
    if (lacks("holes") && used + 0 < size + 0) { lose("holes"); used = size }
    return 1
  }
  {
    split($3, f, " ")
    type = f[1]; mode = type == "l" ? "" : f[2]; size = type == "f" ? f[5] : 0
    owner = f[3] ":" (regroup != "" && side == "source" && f[4] == gids[1] ? gids[2] : f[4])
    # A network file system may give a directory or a link a time of its own.
    time = type == "f" ? f[6] : ""
    used = f[10] * 512 + 4096 > size + 0 ? size : sprintf("%.0f", f[10] * 512)
    if (((lacking != " " || unmakeable != "") && !reduce()) || (type == "s" && tool == "tar")) next

    group = ""
    if (type != "d" && f[8] > 1) {
      if (!(f[7] in first)) first[f[7]] = $1
      # tar makes a pipe or a device anew for each of its names.
      if (!lacks("hard-links") && (tool != "tar" || type ~ /[fl]/)) group = first[f[7]]
      else if (first[f[7]] != $1) lose("hard-links")
    }
    further = group != "" && group != $1
    print $1, type " " mode " " owner " " size " " time " " $2 (further ? " = " group : ""),
      f[7] " " f[9] " " f[6] " " size, type, group, further ? 0 : size, further ? 0 : used
  }'

# list source|target NAME
list() {
  local file=$work/$2 skip=(-path "./$state_name")
  # The one that mkfs makes belongs to its file system.
  [[ -n $has_lost_files ]] || skip+=(-o -path ./lost+found -type d)
  : >"$file-losses"
  if ! "on_$1" walk "${skip[@]}" >"$file-raw" 2>"$file-errors"; then
    if [[ $1 == target || $purpose == last || ! -s $file-raw ]] || grep -aqvE "$races" "$file-errors"; then
      failed_by "$file-errors" "the files of the $1 volume cannot be listed"
    fi
  fi
  sed -z 's/%/%25/g; s/\t/%09/g; s/\n/%0A/g' "$file-raw" | tr '\0' '\n' | paste - - - | sort -T "$work" -t "$tab" -k 1,1 |
    bad_names=$bad_names awk -v side="$1" -v losses="$file-losses" -v lacking="$lacking" -v unmakeable="$unmakeable" \
      -v fixed_owner="$fixed_owner" -v regroup="$regroup" -v tool="$tool" "$describe" >"$file"
  rm "$file-raw"
}

# list_both SOURCE_NAME TARGET_NAME
list_both() {
  list source "$1" &
  list target "$2"
  wait $!
}

# Sets $used and $files from a listing.
measure() {
  read -r used files < <(awk -F '\t' '{ used += $7 } END { printf "%.0f %d\n", used, NR - 1 }' "$1")
}
