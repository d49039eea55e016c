#!/usr/bin/env bash
# An OpenSSH server for root, with keys of its own in $LAB_STATE/sshd-NAME:
# `id` is the client's private key, and `host.pub` is the key to pin.
#
#   sshd.sh prepare
#   sshd.sh up NAME ADDRESS:PORT ENTER...   ENTER is a prefix such as `nsenter -t PID -n -m`.
#                                           The server and its commands run in those namespaces.
#   sshd.sh configure NAME ADDRESS:PORT     only writes the keys and `config`
#   sshd.sh down NAME
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

state=$LAB_STATE/sshd-${2:-}

configure() {
  local key
  mkdir -p "$state"
  for key in id host; do
    [[ -f $state/$key ]] || ssh-keygen -q -t ed25519 -N '' -C '' -f "$state/$key"
  done
  cat >"$state/config" <<END
ListenAddress $1
HostKey $state/host
AuthorizedKeysFile $state/id.pub
AuthenticationMethods publickey
PermitRootLogin prohibit-password
PermitUserRC no
PidFile none
StrictModes no
UsePAM no
END
}

case ${1:-} in
  prepare) need_packages openssh-server openssh-client ;;
  configure) configure "$3" ;;
  up)
    (($# > 3)) || die "sshd.sh up needs a command that enters a network namespace"
    configure "$3"
    # Every command would otherwise run root's own shell start-up files.
    echo "SetEnv HOME=$state" >>"$state/config"
    : >"$state/sshd.log"
    # shellcheck disable=SC2016 # the inner shell expands it
    spawn "$state/sshd" "${@:4}" sh -c 'mkdir -p /run/sshd && exec /usr/sbin/sshd -D -e -f "$0"' "$state/config"
    await 30 "sshd $2" grep -q 'Server listening' "$state/sshd.log"
    ;;
  down) halt "$state/sshd" ;;
  *) die "usage: sshd.sh prepare | up NAME ADDRESS:PORT ENTER... | configure NAME ADDRESS:PORT | down NAME" ;;
esac
