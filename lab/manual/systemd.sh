# shellcheck shell=bash
# The chart's agent on an emulated node with systemd and cgroup v2, which is also rebooted.

prepare() {
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/control-plane.sh" install 1.34.3
  "$LAB/servers/tgt.sh" prepare
  "$LAB/servers/smb.sh" prepare
  "$LAB/servers/systemd-node.sh" prepare
  "$LAB/servers/image.sh" base >/dev/null
}

up() {
  image=$("$LAB/servers/image.sh" davit)
  "$LAB/servers/san.sh" up
  "$LAB/servers/tgt.sh" up
  "$LAB/servers/smb.sh" up
  "$LAB/servers/gluster.sh" start
  "$LAB/servers/gluster.sh" join davit-san 3
  # The node must keep its pods through a slow reboot.
  K8S_NETNS=davit-san K8S_ADDRESS=10.78.0.1 "$LAB/servers/control-plane.sh" up 1.34.3 --scheduler \
    --manager-flag --node-monitor-grace-period=30m
  "$LAB/servers/systemd-node.sh" up "$image"
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=("$LAB/servers/san.sh" exec)
}

down() {
  "$LAB/servers/systemd-node.sh" down
  "$LAB/servers/control-plane.sh" down
  "$LAB/servers/gluster.sh" stop
  "$LAB/servers/smb.sh" down
  "$LAB/servers/tgt.sh" down
}
