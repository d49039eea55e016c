# shellcheck shell=bash
# `davit migrate` on Kubernetes 1.25.3, which still has the in-tree driver, with a kubelet and real Gluster.

kubernetes=1.25.3

prepare() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/control-plane.sh" install "$kubernetes"
  "$LAB/servers/node.sh" install
}

up() {
  "$LAB/servers/gluster.sh" start
  "$LAB/servers/control-plane.sh" up "$kubernetes" --manager-flag --kube-api-qps=200
  "$LAB/servers/gluster.sh" join davit-k8s 3
  # kubelet 1.25.3 stalls for two minutes on a pod that is deleted amid a sync, so syncs are rare.
  NODE_SYNC=1m "$LAB/servers/node.sh" node1 up
  "$LAB/servers/gluster.sh" join davit-node1 4
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=(nsenter --net=/run/netns/davit-k8s)
}

down() {
  "$LAB/servers/node.sh" node1 down
  "$LAB/servers/control-plane.sh" down
  "$LAB/servers/gluster.sh" stop
}
