# shellcheck shell=bash
# create, snapshot, restore, export and import in a cluster: the servers of the suite csi.

# shellcheck source=lab/suites/csi.sh
source "$LAB/suites/csi.sh"

prepare() {
  prepare_cluster
  need_packages acl attr
}

up() {
  # With reflinks on both nodes, a volume can be copied in use wherever it lands.
  make_home node2 4G
  start_cluster
}
