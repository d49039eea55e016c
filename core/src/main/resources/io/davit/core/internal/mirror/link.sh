# Reaches a source on another machine, through the relay that shares the folder $link.
#
# A call is a folder there, whose name is written to the pipe "calls". It holds the file "words",
# the pipes "in", "out" and "err", and once "out" has ended the file "status". If the link itself
# has failed, the status is followed by the reason. The relay ends when "calls" is closed.

mkfifo "$link/calls"
exec 7>"$link/calls"
pass_pid=$$
# No caller can mistake a broken link for an answer, since the pass ends before its next command.
trap 'exit "$(<"$link/broken")"' USR1

on_source() {
  local call feeder complaints status=1 reason=''
  call=$(mktemp -d "$link/call.XXXXXX")
  printf '%s\0' "$@" >"$call/words"
  mkfifo "$call/in" "$call/out" "$call/err"
  echo "${call##*/}" >"$link/calls"
  cat <&0 >"$call/in" 2>/dev/null &
  feeder=$!
  cat "$call/err" >&2 &
  complaints=$!
  if cat "$call/out" && wait "$complaints"; then read -r status reason <"$call/status" || status=1; fi
  kill "$feeder" 2>/dev/null || true
  rm -rf "$call"
  if [[ -n $reason ]]; then
    say failed UNAVAILABLE "$reason"
    echo "$status" >"$link/broken"
    kill -USR1 "$pass_pid"
  fi
  return "$status"
}

# rsync gives its shell: HOST rsync --server --sender OPTION... . PATH
{
  declare -p link pass_pid
  declare -f say on_source
  # shellcheck disable=SC2016
  echo 'on_source send "${@:5:$#-6}"'
} >"$work/shell"

step connecting
on_source answer </dev/null
step measuring
