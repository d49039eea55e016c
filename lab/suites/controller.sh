# shellcheck shell=bash
# The controller under its shipped roles, on a real control plane. tgtd is real; Heketi and Azure
# are stand-ins in the tests' JVM. There is no kubelet, so nothing is mounted.

prepare() {
  "$LAB/servers/control-plane.sh" install 1.34.3
  "$LAB/servers/tgt.sh" prepare
}

up() {
  "$LAB/servers/san.sh" up
  "$LAB/servers/tgt.sh" up
  # At its default rate the controller manager needs 43 s to bind 200 claims.
  K8S_NETNS=davit-san "$LAB/servers/control-plane.sh" up 1.34.3 --scheduler \
    --api-flag --feature-gates=CrossNamespaceVolumeDataSource=true \
    --manager-flag --kube-api-qps=1000 --manager-flag --kube-api-burst=1000 --manager-flag --pvclaimbinder-sync-period=5s
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=("$LAB/servers/san.sh" exec)
}

down() {
  "$LAB/servers/control-plane.sh" down
  "$LAB/servers/tgt.sh" down
}
