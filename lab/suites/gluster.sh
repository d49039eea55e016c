# shellcheck shell=bash
# GlusterFS on three real nodes, behind the Heketi stand-in and without it.

prepare() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/sshd.sh" prepare
  need_packages acl
}

up() {
  "$LAB/servers/gluster.sh" start
  "$LAB/servers/sshd.sh" up gluster 10.77.0.11:22 "$LAB/servers/gluster.sh" on 1
  add_netns davit-client
  "$LAB/servers/gluster.sh" join davit-client 2
  ENTER=(nsenter --net=/run/netns/davit-client)
}

# Stopping a node ends all that runs on it, its SSH server too.
down() { "$LAB/servers/gluster.sh" stop; }
