# shellcheck shell=bash
# davit move in a cluster: the servers of the suite csi, and an image that has rsync.

# shellcheck source=lab/suites/csi.sh
source "$LAB/suites/csi.sh"

prepare() {
  prepare_cluster
  "$LAB/servers/image.sh" rsync >/dev/null
}

up() {
  start_cluster
  for node in node1 node2; do "$LAB/servers/node.sh" "$node" import "$("$LAB/servers/image.sh" rsync)"; done
}
