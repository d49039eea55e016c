# shellcheck shell=bash
# Gluster, iSCSI and Azure Files at once, all mounted by the guest, for moves from one to another.

prepare() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/guest.sh" prepare
  "$LAB/servers/tgt.sh" prepare
  "$LAB/servers/smb.sh" prepare
  need_packages acl attr rsync
}

# The guest's second link leads to the Gluster nodes, in place of a second path to the target.
bridge_guest_to_gluster() {
  local link
  "$LAB/servers/gluster.sh" join davit-san 2
  ip -n davit-san link add bridge type bridge
  for link in tap1 gluster; do ip -n davit-san link set "$link" master bridge; done
  ip -n davit-san link set bridge up
  "$LAB/servers/guest.sh" exec sh -ec 'modprobe fuse; ip address add 10.77.0.3/24 dev eth1' </dev/null
}

up() {
  "$LAB/servers/gluster.sh" start
  "$LAB/servers/gluster.sh" create claims 1
  "$LAB/servers/sshd.sh" up gluster 10.77.0.11:22 "$LAB/servers/gluster.sh" on 1
  "$LAB/servers/san.sh" up
  "$LAB/servers/tgt.sh" up
  "$LAB/servers/smb.sh" up SMB3_11
  "$LAB/servers/guest.sh" up iscsi cifs
  bridge_guest_to_gluster
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=("$LAB/servers/san.sh" exec)
}

down() {
  "$LAB/servers/guest.sh" down
  "$LAB/servers/smb.sh" down
  "$LAB/servers/tgt.sh" down
  "$LAB/servers/gluster.sh" stop
}
