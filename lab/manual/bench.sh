# shellcheck shell=bash disable=SC2034
# The servers for lab/bench. Kubernetes 1.25 still has the in-tree provisioner to compare with.

prepare() {
  need_packages xfsprogs rsync time
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/control-plane.sh" install 1.25.3
}

up() {
  # An idle control plane would still take time from the other benchmarks.
  if [[ ${BENCH:-Cluster} =~ ^(Agent|Cluster|Outage|Scale)$ ]]; then "$LAB/servers/control-plane.sh" up 1.25.3; else add_netns davit-k8s; fi
  ENTER=(nsenter --net=/run/netns/davit-k8s)
}

down() { "$LAB/servers/control-plane.sh" down; }
