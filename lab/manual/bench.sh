# shellcheck shell=bash disable=SC2034
# The servers for lab/bench. Kubernetes 1.25 still has the in-tree provisioner to compare with.

prepare() {
  need_packages xfsprogs rsync time
  "$LAB/servers/gluster.sh" install
  "$LAB/servers/sshd.sh" prepare
  "$LAB/servers/control-plane.sh" install 1.25.3
}

# Each benchmark gets only its own servers, since idle ones would still take time from it.
up() {
  case ${BENCH:-Cluster} in
    Agent | Cluster | Outage | Scale) "$LAB/servers/control-plane.sh" up 1.25.3 ;;
    Directory | Mount)
      "$LAB/servers/gluster.sh" start
      "$LAB/servers/sshd.sh" up gluster 10.77.0.11:22 "$LAB/servers/gluster.sh" on 1
      add_netns davit-k8s
      "$LAB/servers/gluster.sh" join davit-k8s 3 ;;
    *) add_netns davit-k8s ;;
  esac
  ENTER=(nsenter --net=/run/netns/davit-k8s)
}

down() {
  "$LAB/servers/control-plane.sh" down
  [[ ! -d $LAB_STATE/gluster ]] || "$LAB/servers/gluster.sh" stop
}
