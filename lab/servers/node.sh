#!/usr/bin/env bash
# The node "node1", a real kubelet and containerd, for the cluster of control-plane.sh and of its version.
#
#   node.sh install | up | down
#   node.sh stop-kubelet | start-kubelet | restart-kubelet     pods keep running
#   node.sh exec COMMAND...     runs a command on the node, such as `davit node --node-name node1`
#   node.sh host-pid            prints the process that stands for the node, as 1 does on a real one
#   node.sh import FILE         loads an image archive
#
# The node has its own mounts, host name, /run, /var/lib (kept in $LAB_STATE/node/lib) and /var/log
# ($LAB_STATE/node-log), and shares the control plane's network. Pods need `hostNetwork: true`;
# lab.local/busybox:1 is loaded. Processes are shared with the machine, whose process 1 is left alone.
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

state=$LAB_STATE/node
cluster=$LAB_STATE/k8s
cgroup=davit-node
netns='' address=''
# shellcheck source=/dev/null
[[ ! -f $cluster/settings ]] || source "$cluster/settings"

host_pid() { pid_of "$state/host" || die "the node is not up"; }

# Sets `enter` to the prefix that runs a command on the node.
find_node() {
  local pid
  pid=$(host_pid)
  enter=(nsenter -t "$pid" --mount --net --uts --ipc --)
  clean=(env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin)
}

on_node() { find_node; "${enter[@]}" "${clean[@]}" "$@"; }
ctr_k8s() { on_node ctr --namespace k8s.io "$@"; }
kubectl() { "$LAB/servers/control-plane.sh" kubectl "$@"; }
hierarchies() { findmnt -rno TARGET -t cgroup,cgroup2 | grep '^/sys/fs/cgroup'; }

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

# Becomes the process that holds the node's namespaces, which are new when this starts.
hold() {
  local setting root
  hostname node1
  # kubelet would change these for the whole machine; it finds them already set, in plain files.
  for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1 vm/panic_on_oom=0 \
    kernel/keys/root_maxbytes=25000000 kernel/keys/root_maxkeys=1000000; do
    echo "${setting#*=}" >"$state/sysctl/${setting//\//.}"
    mount --bind "$state/sysctl/${setting//\//.}" "/proc/sys/${setting%=*}"
  done
  mount -t tmpfs run /run
  mount --bind "$state/lib" /var/lib
  mount --bind "$state-log" /var/log
  mount --make-rshared /
  for root in $(hierarchies); do echo $$ >"$root/$cgroup/host/cgroup.procs"; done
  touch "$state/ready"
  exec sleep infinity
}

write_settings() {
  # No network plugin ever runs, but the node is not Ready until one is configured.
  echo '{"cniVersion": "0.3.1", "name": "unused", "plugins": [{"type": "loopback"}]}' >"$state/cni/unused.conflist"
  cat >"$state/containerd.toml" <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "lab.local/busybox:1"
  disable_apparmor = true
  # Lowering the score needs a capability that a sandboxed root may lack.
  restrict_oom_score_adj = true
  cni = {bin_dir = "$state/cni", conf_dir = "$state/cni"}
TOML
  cat >"$state/kubelet.yaml" <<YAML
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
address: $address
# Only the lab's network namespace can reach it.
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
  find_node
  spawn "$state/kubelet" "${enter[@]}" "${clean[@]}" "$cluster/bin/kubelet" "--config=$state/kubelet.yaml" \
    "--kubeconfig=$cluster/node1.kubeconfig" --container-runtime-endpoint=unix:///run/containerd/containerd.sock \
    "--node-ip=$address" --v=2
  await 120 "kubelet" on_node curl -fsS --max-time 5 http://127.0.0.1:10248/healthz
}

up() {
  [[ -n $netns ]] || die "start the control plane first"
  remove_cgroups
  mkdir -p "$state"/{cni,lib,sysctl} "$state-log/glusterfs"
  make_cgroups
  write_settings
  spawn "$state/host" nsenter "--net=/run/netns/$netns" unshare --mount --uts --ipc "$LAB/servers/node.sh" hold
  await 30 "the node's namespaces" test -e "$state/ready"
  find_node
  spawn "$state/containerd" "${enter[@]}" "${clean[@]}" containerd --config "$state/containerd.toml"
  "$LAB/servers/image.sh" busybox "$state/busybox.tar"
  await 60 containerd ctr_k8s --connect-timeout 1s version
  ctr_k8s images import "$state/busybox.tar" >/dev/null
  start_kubelet
  await 120 "node1 to be Ready" kubectl wait --for=condition=Ready node/node1 --timeout=10s
}

# Ends the pods and the mount helpers, which are all that these cgroups hold.
empty_cgroups() {
  local root pid
  for root in $(hierarchies); do
    [[ -d $root/$cgroup ]] || continue
    for pid in $(find "$root/$cgroup" -name cgroup.procs -exec cat {} +); do kill -KILL "$pid" || true; done
    find "$root/$cgroup" -depth -type d -exec rmdir {} + || return
  done
}

remove_cgroups() { await 30 "the node's cgroups to be removed" empty_cgroups; }

down() {
  halt "$state/kubelet" KILL
  halt "$state/containerd" KILL
  remove_cgroups
}

case ${1:-} in
  install) need_packages busybox-static containerd iptables runc ;;
  up | down | hold) "$1" ;;
  stop-kubelet) halt "$state/kubelet" ;;
  start-kubelet) start_kubelet ;;
  restart-kubelet) halt "$state/kubelet"; start_kubelet ;;
  exec) find_node; exec "${enter[@]}" "${@:2}" ;;
  host-pid) host_pid ;;
  import) ctr_k8s images import "$(realpath "${2:?give an image archive}")" >/dev/null ;;
  *) die "usage: see the top of $0" ;;
esac
