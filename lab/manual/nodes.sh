# shellcheck shell=bash
# Volumes that live on one node: the servers of the suite csi, two disks of unequal size, and the
# image and chart of release 0.1.0.

# shellcheck source=lab/suites/btrfs.sh
source "$LAB/suites/btrfs.sh"
# shellcheck source=lab/suites/csi.sh
source "$LAB/suites/csi.sh"

prepare() {
  prepare_cluster
  need_packages btrfs-progs
  "$LAB/servers/image.sh" release >/dev/null
}

up() {
  LAB_RELEASE=$("$DAVIT_ROOT/.ci/release")
  export LAB_RELEASE
  build_btrfs_example >/dev/null
  make_home node2 4G
  start_cluster
  for node in node1 node2; do "$LAB/servers/node.sh" "$node" import "$("$LAB/servers/image.sh" release)"; done
}
