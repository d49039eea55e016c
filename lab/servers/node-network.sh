#!/usr/bin/env bash
# The network between the control plane (control-plane.sh) and its nodes (node.sh).
#
#   node-network.sh join NODE    makes the namespace davit-NODE, and prints the node's address
#   node-network.sh cni NODE     prints the configuration of that node's pod network
#   node-network.sh cut NODE     silently drops what the control plane sends it; storage still answers
#   node-network.sh mend NODE
#
# nodeN is 10.98.0.1N, and its pods are in 10.244.N.0/24. Its default route ends in the control
# plane's namespace, so it reaches every server that runs there, and nothing beyond.
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

netns='' address=''
# shellcheck source=/dev/null
source "$LAB_STATE/k8s/settings" || die "start the control plane first"
node=${2:?name a node}
own=davit-$node number=${node#node} gateway=10.98.0.1

make_bridge() {
  ip -n "$netns" link add nodes type bridge
  ip -n "$netns" address add $gateway/24 dev nodes
  ip -n "$netns" link set nodes up
}

join() {
  local other
  ip -n "$netns" link show nodes &>/dev/null || make_bridge
  add_netns "$own"
  ip -n "$netns" link add "$node" type veth peer name eth0 netns "$own"
  ip -n "$netns" link set "$node" master nodes up
  ip -n "$netns" route add "10.244.$number.0/24" via "10.98.0.1$number"
  ip -n "$own" address add "10.98.0.1$number/24" dev eth0
  ip -n "$own" link set eth0 up
  ip -n "$own" route add default via $gateway
  for other in 1 2; do
    ((other == number)) || ip -n "$own" route add "10.244.$other.0/24" via "10.98.0.1$other"
  done
  echo "10.98.0.1$number"
}

cni() {
  cat <<JSON
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.244.$number.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
JSON
}

drop_rule() { nsenter "--net=/run/netns/$own" iptables --table raw "$1" PREROUTING --source "$address,$gateway" --jump DROP; }

case $1 in
  join | cni) "$1" ;;
  cut) drop_rule --append ;;
  mend) drop_rule --delete ;;
  *) die "usage: see the top of $0" ;;
esac
