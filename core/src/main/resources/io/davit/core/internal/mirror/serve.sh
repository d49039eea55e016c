# Answers the calls of a pass on another machine, as link.sh describes them, until the relay ends.
# Only the functions of reading.sh can be called. Those for a tree hand the caller's options to find,
# tar or rsync, and rely on a read-only mount. A device has no such guard, so it gets none of them.
set -uo pipefail
export LC_ALL=C
unset TAR_OPTIONS POSIXLY_CORRECT "${!RSYNC_@}"
for setting; do declare -- "$setting"; done

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
readers=" answer is_folder $device_readers "
if [[ -d $source ]]; then
  readers=" answer is_folder $tree_readers "
  # While this is open, the volume cannot be unmounted but by force.
  exec 5<"$source/"
fi

answer_call() {
  local words
  mapfile -d '' words <"$1/words"
  if [[ ${words[0]:-} =~ ^[a-z_]+$ && $readers == *" ${words[0]} "* ]]; then
    (on_source "${words[@]}")
  else
    echo "the old volume's side has no such call" >&2
    false
  fi
  echo $? >"$1/status"
}

mkfifo "$link/calls" || exit
while read -r call; do
  answer_call "$link/$call" <"$link/$call/in" >"$link/$call/out" 2>"$link/$call/err" &
done <"$link/calls"
