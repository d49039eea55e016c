# shellcheck shell=bash
# Servers whose addresses change: Gluster for one machine, and tgt for a cluster with no kubelet.

prepare() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/control-plane.sh" install 1.34.3
  "$LAB/servers/tgt.sh" prepare
}

# Each SSH server listens on whatever addresses a test gives its namespace.
up() {
  "$LAB/servers/gluster.sh" start
  "$LAB/servers/gluster.sh" create shared 8
  "$LAB/servers/sshd.sh" up gluster 0.0.0.0:22 "$LAB/servers/gluster.sh" on 1
  "$LAB/servers/san.sh" up
  "$LAB/servers/gluster.sh" join davit-san 2
  "$LAB/servers/tgt.sh" up
  "$LAB/servers/sshd.sh" down tgt
  "$LAB/servers/sshd.sh" up tgt 0.0.0.0:22 "$LAB/servers/tgt.sh" exec
  K8S_NETNS=davit-san "$LAB/servers/control-plane.sh" up 1.34.3
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=("$LAB/servers/san.sh" exec)
}

down() {
  "$LAB/servers/control-plane.sh" down
  "$LAB/servers/tgt.sh" down
  "$LAB/servers/gluster.sh" stop
}
