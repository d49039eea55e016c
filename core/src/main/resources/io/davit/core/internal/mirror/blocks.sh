# A pass over a raw volume. It writes only what differs, so that a thin target stays thin and a
# repeated pass writes nothing twice.

# Both take a start and a length. Across a link only a checksum travels for a part that is the same.
same_part() {
  [[ -n $link ]] || { cmp -s -i "$1" -n "$2" "$source" "$target"; return; }
  on_source sum_part "$@" >"$work/source-sum" &
  on_target sum_part "$@" >"$work/target-sum" && wait $! && cmp -s "$work/source-sum" "$work/target-sum"
}

copy_part() {
  local write=(of="$target" bs=1M seek="$1" count="$2" status=none 'iflag=skip_bytes,count_bytes,fullblock'
    oflag=seek_bytes 'conv=notrunc,nocreat')
  if [[ -z $link ]]; then dd if="$source" skip="$1" "${write[@]}"; else on_source read_part "$@" | dd "${write[@]}"; fi
}

size=$(on_source size_of) || fail UNAVAILABLE "the old volume's device is missing"
[[ $purpose != measure ]] || finish no "$size" 0 0
room=$(size_of "$target") || fail UNAVAILABLE "the new volume's device is missing"
[[ ! $source -ef $target ]] || fail FAILED "the old and the new volume are the same device"
require_room "$size" "$room"
[[ $purpose == last ]] || finish no "$size" 0 0

step copying "$size"
part=$(portion "$limit")
for ((at = 0; at < size; at += part)); do
  length=$((size - at < part ? size - at : part))
  same_part "$at" "$length" || copy_part "$at" "$length" 2>"$work/errors" ||
    failed_by "$work/errors" "the block at byte $at could not be copied"
  counted $((at + length)) "$limit"
done

step flushing
sync "$target" 2>"$work/errors" || failed_by "$work/errors" "the new volume could not be flushed"
[[ -z $verify ]] || same_checksums "$size" device /dev/null || fail FAILED "the checksums of the two volumes differ"
finish no "$size" 0 "$size"
