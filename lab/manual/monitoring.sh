# shellcheck shell=bash
# The chart's alerts, audit and uninstall check: the servers of the suite csi, and Debian's Prometheus.

# shellcheck source=lab/suites/csi.sh
source "$LAB/suites/csi.sh"

prepare() {
  prepare_cluster
  need_packages prometheus
}

up() { start_cluster; }
