#!/usr/bin/env bash
# A node, node1 or node2, for the cluster of control-plane.sh: real kubelet, containerd and kube-proxy.
#
#   node.sh install
#   node.sh NODE up | down
#   node.sh NODE restart-kubelet    pods keep running
#   node.sh NODE rejoin NAME        ends its pods, and registers it again under another name
#   node.sh NODE exec COMMAND...    runs a command on the node, such as `davit node --node-name node1`
#   node.sh NODE host-pid           prints this machine's id of the process that stands for the node
#   node.sh NODE import FILE        loads an image archive; lab.local/busybox:1 is loaded already
#
# A node has its own processes, mounts, host name and network (node-network.sh). It sees this machine's
# files, but has its own /run, /etc, /var/lib ($LAB_STATE/NODE/lib), /var/log ($LAB_STATE/NODE-log) and
# $LAB_STATE/davit-home. Its process 2 stands for it, as process 1 does on a real node.
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

if [[ ${1:-} == install ]]; then
  need_packages busybox-static conntrack containerd containernetworking-plugins iptables procps runc
  exit
fi
[[ ${1:-} == node[12] ]] || die "usage: see the top of $0"
node=$1
shift
state=$LAB_STATE/$node
cluster=$LAB_STATE/k8s
cgroup=davit-$node

host_pid() { pid_of "$state/host" || die "$node is not up"; }

# Sets `enter` to the prefix that runs a command on the node.
find_node() {
  local pid
  pid=$(host_pid)
  enter=(nsenter -t "$pid" --mount --net --uts --ipc --pid --)
  clean=(env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin)
}

on_node() { find_node; "${enter[@]}" "${clean[@]}" "$@"; }
ctr_k8s() { on_node ctr --namespace k8s.io "$@"; }
kubectl() { "$LAB/servers/control-plane.sh" kubectl "$@"; }
hierarchies() { findmnt -rno TARGET -t cgroup,cgroup2 | grep '^/sys/fs/cgroup'; }

# descend STEM: records a spawned process's first child in its place. Only a child can be in another
# namespace of processes, and its parent passes no signal on.
descend() {
  local parent child
  parent=$(pid_of "$1") || die "see $1.log"
  await 30 "$1 to start" pgrep --parent "$parent"
  child=$(pgrep --oldest --parent "$parent")
  echo "$child $(start_time "$child")" >"$1.pid"
}

# start NAME COMMAND...: starts a server on the node.
start() {
  find_node
  spawn "$state/$1" "${enter[@]}" "${clean[@]}" "${@:2}"
  descend "$state/$1"
}

make_cgroups() {
  local root folder file
  for root in $(hierarchies); do
    for folder in "$root/$cgroup" "$root/$cgroup/host"; do
      mkdir -p "$folder"
      # In version 1, a new cpuset admits no process until it is given processors and memory.
      for file in cpuset.cpus cpuset.mems; do
        [[ -f $root/cgroup.controllers || ! -f $root/$file ]] || cat "$root/$file" >"$folder/$file"
      done
    done
  done
}

# Runs in the node's new namespaces, beside its processes 1 and 2.
furnish() {
  local setting root pid
  hostname "$node"
  # kubelet would change these for the whole machine; it finds them already set, in plain files.
  for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1 vm/panic_on_oom=0 \
    kernel/keys/root_maxbytes=25000000 kernel/keys/root_maxkeys=1000000; do
    echo "${setting#*=}" >"$state/sysctl/${setting//\//.}"
    mount --bind "$state/sysctl/${setting//\//.}" "/proc/sys/${setting%=*}"
  done
  mount -t tmpfs run /run
  mount -t overlay etc -o "lowerdir=/etc,upperdir=$state/etc,workdir=$state/etc-work" /etc
  mount --bind "$state/lib" /var/lib
  mount --bind "$state-log" /var/log
  mount --bind "$state/home" "$LAB_STATE/davit-home"
  mount --make-rshared /
  for root in $(hierarchies); do
    for pid in 1 2; do echo $pid >"$root/$cgroup/host/cgroup.procs"; done
  done
  touch "$state/ready"
}

make_host() {
  # Process 1 is a shell, which reaps the node's orphans while it waits.
  # shellcheck disable=SC2016
  spawn "$state/host" nsenter "--net=/run/netns/davit-$node" unshare --mount --uts --ipc --pid --fork --mount-proc \
    bash -ec 'sleep infinity & "$0" "$1" furnish; wait' "$LAB/servers/node.sh" "$node"
  await 30 "the namespaces of $node" test -e "$state/ready"
  descend "$state/host"
  descend "$state/host"
}

write_settings() {
  "$LAB/servers/node-network.sh" cni "$node" >"$state/cni/pods.conflist"
  cat >"$state/containerd.toml" <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "lab.local/busybox:1"
  disable_apparmor = true
  # Lowering the score needs a capability that a sandboxed root may lack.
  restrict_oom_score_adj = true
  cni = {bin_dir = "/usr/lib/cni", conf_dir = "$state/cni"}
TOML
  cat >"$state/kubelet.yaml" <<YAML
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
# Only the lab's network namespaces can reach it.
authentication: {webhook: {enabled: false}, anonymous: {enabled: true}}
authorization: {mode: AlwaysAllow}
cgroupRoot: /$cgroup
cgroupDriver: cgroupfs
oomScoreAdj: 0
failSwapOn: false
evictionHard: {memory.available: 50Mi}
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: $state/flex
# Growth under a running pod, and usage, are noticed at these intervals.
syncFrequency: ${NODE_SYNC:-3s}
volumeStatsAggPeriod: 5s
YAML
}

start_kubelet() {
  start kubelet "$cluster/bin/kubelet" "--config=$state/kubelet.yaml" "--kubeconfig=$cluster/$node.kubeconfig" \
    --container-runtime-endpoint=unix:///run/containerd/containerd.sock "--node-ip=$(<"$state/address")" --v=2 "$@"
  await 120 "kubelet" on_node curl -fsS --max-time 5 http://127.0.0.1:10248/healthz
}

# A node's own token is bound to its name. The name may be too long for the label that kubelet sets.
rejoin() {
  local task
  halt "$state/kubelet"
  for task in $(ctr_k8s tasks list --quiet); do ctr_k8s tasks delete --force "$task" 2>/dev/null || true; done
  sed "s/token: .*\"/token: \"$(<"$cluster/admin.token")\"/" "$cluster/$node.kubeconfig" >"$state/rejoined.kubeconfig"
  start_kubelet "--kubeconfig=$state/rejoined.kubeconfig" "--hostname-override=$1" "--node-labels=kubernetes.io/hostname=$node"
}

# The zeros keep it from changing the machine's limits on connection tracking.
start_proxy() {
  start proxy "$cluster/bin/kube-proxy" "--kubeconfig=$cluster/proxy.kubeconfig" --oom-score-adj=0 \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
  await 120 "the API server's Service" on_node curl -sS --max-time 1 --cacert "$cluster/server.crt" https://10.96.0.1
}

up() {
  remove_cgroups
  mkdir -p "$state"/{cni,etc,etc-work,home,lib,sysctl} "$state-log/glusterfs" "$LAB_STATE/davit-home"
  "$LAB/servers/node-network.sh" join "$node" >"$state/address"
  make_cgroups
  write_settings
  make_host
  start containerd containerd --config "$state/containerd.toml"
  "$LAB/servers/image.sh" busybox "$state/busybox.tar"
  await 60 containerd ctr_k8s --connect-timeout 1s version
  ctr_k8s images import "$state/busybox.tar" >/dev/null
  start_kubelet
  await 120 "$node to be Ready" kubectl wait --for=condition=Ready "node/$node" --timeout=10s
  start_proxy
}

# Ends the node's process 1, and with it all that runs there.
empty_cgroups() {
  local root pid
  for root in $(hierarchies); do
    [[ -d $root/$cgroup ]] || continue
    for pid in $(find "$root/$cgroup" -name cgroup.procs -exec cat {} +); do kill -KILL "$pid" || true; done
    find "$root/$cgroup" -depth -type d -exec rmdir {} + || return
  done
}

remove_cgroups() { await 30 "the cgroups of $node to be removed" empty_cgroups; }

down() {
  # Once the node's mounts are gone, its loop devices no longer show whose they are.
  detach_loops
  remove_cgroups
}

case ${1:-} in
  up | down | furnish) "$1" ;;
  restart-kubelet) halt "$state/kubelet"; start_kubelet ;;
  rejoin) rejoin "${2:?give a name}" ;;
  exec) find_node; exec "${enter[@]}" "${@:2}" ;;
  host-pid) host_pid ;;
  import) ctr_k8s images import "$(realpath "${2:?give an image archive}")" >/dev/null ;;
  *) die "usage: see the top of $0" ;;
esac
