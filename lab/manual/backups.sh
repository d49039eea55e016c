# shellcheck shell=bash
# export and import: on local images, and through restic from Gluster to iSCSI in the guest.

prepare() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/guest.sh" prepare
  "$LAB/servers/tgt.sh" prepare
  need_packages restic acl e2fsprogs xfsprogs
}

up() {
  "$LAB/servers/gluster.sh" start
  "$LAB/servers/sshd.sh" up gluster 10.77.0.11:22 "$LAB/servers/gluster.sh" on 1
  "$LAB/servers/san.sh" up
  "$LAB/servers/gluster.sh" join davit-san 2
  "$LAB/servers/tgt.sh" up
  "$LAB/servers/guest.sh" up iscsi
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=("$LAB/servers/san.sh" exec)
}

down() {
  "$LAB/servers/guest.sh" down
  "$LAB/servers/tgt.sh" down
  "$LAB/servers/gluster.sh" stop
}
