# shellcheck shell=bash
# What release 0.1.0's own build has written, and its plugin jars, under this build. Loop devices,
# tgtd and the control plane are real; Heketi and Azure are stand-ins in the tests' JVM.

prepare() {
  need_packages e2fsprogs mount
  "$LAB/servers/control-plane.sh" install 1.34.3
  "$LAB/servers/tgt.sh" prepare
}

up() {
  # Not in prepare, which CI runs beside its build: two Mavens must not fill one repository at once.
  LAB_RELEASE=$("$DAVIT_ROOT/.ci/release")
  export LAB_RELEASE
  "$LAB/servers/san.sh" up
  "$LAB/servers/tgt.sh" up
  K8S_NETNS=davit-san "$LAB/servers/control-plane.sh" up 1.34.3 --manager-flag --pvclaimbinder-sync-period=5s
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=("$LAB/servers/san.sh" exec)
}

down() {
  "$LAB/servers/control-plane.sh" down
  "$LAB/servers/tgt.sh" down
}
