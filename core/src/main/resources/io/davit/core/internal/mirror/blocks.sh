# A pass over a raw volume. It writes only what differs, so that a thin target stays thin and a
# repeated pass writes nothing twice.

size_of() { if [[ -b $1 ]]; then blockdev --getsize64 "$1"; else stat -L -c %s "$1"; fi; }

# Reads from the device itself, and not from what the copy has left in memory.
read_device() {
  dd if="$1" iflag=nocache count=0 status=none
  head -c "$size" "$1"
}

size=$(size_of "$source") || fail UNAVAILABLE "the old volume's device is missing"
[[ $purpose != measure ]] || finish no "$size" 0 0
room=$(size_of "$target") || fail UNAVAILABLE "the new volume's device is missing"
[[ ! $source -ef $target ]] || fail FAILED "the old and the new volume are the same device"
require_room "$size" "$room"
[[ $purpose == last ]] || finish no "$size" 0 0

step copying "$size"
part=$(portion "$limit")
for ((at = 0; at < size; at += part)); do
  length=$((size - at < part ? size - at : part))
  cmp -s -i "$at" -n "$length" "$source" "$target" ||
    dd if="$source" of="$target" bs=1M skip="$at" seek="$at" count="$length" status=none \
      iflag=skip_bytes,count_bytes,fullblock oflag=seek_bytes conv=notrunc,nocreat 2>"$work/errors" ||
    failed_by "$work/errors" "the block at byte $at could not be copied"
  counted $((at + length)) "$limit"
done

step flushing
sync "$target" 2>"$work/errors" || failed_by "$work/errors" "the new volume could not be flushed"
[[ -z $verify ]] || same_checksums "$size" read_device || fail FAILED "the checksums of the two volumes differ"
finish no "$size" 0 "$size"
