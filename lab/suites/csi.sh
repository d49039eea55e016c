# shellcheck shell=bash
# The image and the Helm chart on a real kubelet, with real Gluster behind the Heketi stand-in.

prepare() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/control-plane.sh" install 1.34.3
  "$LAB/servers/node.sh" install
  need_packages xfsprogs
  "$LAB/servers/image.sh" base >/dev/null
}

up() {
  [[ -f $DAVIT_ROOT/examples/plugin-tmpfs/target/davit-tmpfs.jar ]] || "$DAVIT_ROOT/.ci/examples"
  image=$("$LAB/servers/image.sh" davit)
  "$LAB/servers/gluster.sh" start
  "$LAB/servers/control-plane.sh" up 1.34.3 --scheduler
  "$LAB/servers/gluster.sh" join davit-k8s 3
  "$LAB/servers/node.sh" up
  "$LAB/servers/node.sh" import "$image"
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=(nsenter --net=/run/netns/davit-k8s)
}

down() {
  "$LAB/servers/node.sh" down
  "$LAB/servers/control-plane.sh" down
  "$LAB/servers/gluster.sh" stop
}
