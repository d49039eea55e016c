# shellcheck shell=bash
# The image and the Helm chart on two real nodes with a pod network. Gluster, behind the Heketi
# stand-in, and tgtd are real.

prepare_cluster() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/tgt.sh" prepare
  "$LAB/servers/control-plane.sh" install 1.34.3
  "$LAB/servers/node.sh" install
  need_packages sqlite3 xfsprogs qemu-system-common qemu-block-extra
  "$LAB/servers/image.sh" base >/dev/null
}

# make_home NODE SIZE: gives a node a disk of its own. It has reflinks, so that a volume of `local`
# can be copied while it is in use.
make_home() {
  local home=$LAB_STATE/$1/home
  mkdir -p "$home"
  truncate -s "$2" "$home.img"
  mkfs.xfs -q -m reflink=1 "$home.img"
  mount -o loop "$home.img" "$home"
}

start_cluster() {
  image=$("$LAB/servers/image.sh" davit)
  "$LAB/servers/gluster.sh" start
  "$LAB/servers/san.sh" up
  "$LAB/servers/tgt.sh" up
  K8S_NETNS=davit-san "$LAB/servers/control-plane.sh" up 1.34.3 --scheduler
  make_home node1 20G
  for number in 1 2; do
    "$LAB/servers/node.sh" "node$number" up
    "$LAB/servers/node.sh" "node$number" import "$image"
    "$LAB/servers/gluster.sh" join "davit-node$number" $((3 + number))
  done
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=("$LAB/servers/san.sh" exec)
}

prepare() { prepare_cluster; }

up() {
  [[ -f $DAVIT_ROOT/examples/plugin-tmpfs/target/davit-tmpfs.jar ]] || "$DAVIT_ROOT/.ci/examples"
  start_cluster
  "$LAB/servers/image.sh" sqlite "$LAB_STATE/sqlite.tar"
  "$LAB/servers/node.sh" node1 import "$LAB_STATE/sqlite.tar"
}

down() {
  for node in node1 node2; do "$LAB/servers/node.sh" "$node" down; done
  "$LAB/servers/control-plane.sh" down
  "$LAB/servers/tgt.sh" down
  "$LAB/servers/gluster.sh" stop
}
