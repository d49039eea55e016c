#!/usr/bin/env bash
# The storage network: the namespace davit-san, with two links to the guest.
# Servers listen on 10.78.0.1 and 10.78.1.1; the guest is 10.78.0.2 and 10.78.1.2.
#
#   san.sh up                      lab/run removes the namespace
#   san.sh exec COMMAND...
#   san.sh cut | mend              takes the second link away, or gives it back
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

name=davit-san

case ${1:-} in
  up)
    add_netns $name
    for link in 0 1; do
      ip -n $name tuntap add "tap$link" mode tap
      ip -n $name address add "10.78.$link.1/24" dev "tap$link"
      ip -n $name link set "tap$link" up
    done
    ;;
  exec) exec nsenter --net=/run/netns/$name "${@:2}" ;;
  cut) ip -n $name link set tap1 down ;;
  mend) ip -n $name link set tap1 up ;;
  *) die "usage: san.sh up | exec COMMAND... | cut | mend" ;;
esac
