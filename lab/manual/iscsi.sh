# shellcheck shell=bash
# The iSCSI plugin on a real initiator: against LIO in the guest, and against tgt over SSH.
# LAB_FULL=1 adds the contract on LIO and the tests of copies and of lost paths, which are slow.

prepare() {
  need_packages sqlite3
  "$LAB/servers/guest.sh" prepare
  "$LAB/servers/tgt.sh" prepare
}

up() {
  "$LAB/servers/san.sh" up
  "$LAB/servers/tgt.sh" up
  "$LAB/servers/guest.sh" up iscsi multipath lio
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=("$LAB/servers/san.sh" exec)
}

down() {
  "$LAB/servers/guest.sh" down
  "$LAB/servers/tgt.sh" down
}
