# shellcheck shell=bash disable=SC2034
# The servers for lab/bench. Kubernetes 1.25 still has the in-tree provisioner to compare with.

prepare() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/control-plane.sh" install 1.25.3
}

up() {
  "$LAB/servers/control-plane.sh" up 1.25.3
  ENTER=(nsenter --net=/run/netns/davit-k8s)
}

down() { "$LAB/servers/control-plane.sh" down; }
