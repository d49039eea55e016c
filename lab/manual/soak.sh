# shellcheck shell=bash
# The control plane for lab/soak, which is the way to run this.

prepare() { "$LAB/servers/control-plane.sh" install 1.34.3; }

up() {
  "$LAB/servers/control-plane.sh" up 1.34.3 --manager-flag --kube-api-qps=200
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=(nsenter --net=/run/netns/davit-k8s)
}

down() { "$LAB/servers/control-plane.sh" down; }
