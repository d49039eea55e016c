#!/usr/bin/env bash
# A Kubernetes control plane with RBAC: etcd, API server, controller manager and, if asked, scheduler.
#
#   control-plane.sh install VERSION
#   control-plane.sh up VERSION [--scheduler] [--manager-flag FLAG]... [--api-flag FLAG]...
#   control-plane.sh kill-api | restart-api | restart-manager [FLAG...] | down
#   control-plane.sh kubectl ARGUMENT...
#
# It runs in the network namespace $K8S_NETNS (davit-k8s), which it makes unless it exists. The API
# is on port 6443 of every address there; nodes use $K8S_ADDRESS (10.99.0.1). $LAB_STATE/k8s holds
# bin/, the logs, admin.kubeconfig, and NODE.kubeconfig for the nodes node1, node2 and guest.
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

state=$LAB_STATE/k8s
server=https://127.0.0.1:6443
netns=${K8S_NETNS:-davit-k8s} address=${K8S_ADDRESS:-10.99.0.1} api_flags=()
# shellcheck source=/dev/null
[[ ! -f $state/settings ]] || source "$state/settings"
# An empty environment keeps proxy settings away from the servers.
inside=(nsenter "--net=/run/netns/$netns" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin)

answers() {
  "${inside[@]}" curl -fsS --max-time 5 --cacert "$state/server.crt" --oauth2-bearer "$(<"$state/admin.token")" "$server$1"
}

make_network() {
  [[ -e /run/netns/$netns ]] || add_netns "$netns"
  ip -n "$netns" -o addr | grep -qF " $address/" && return
  ip -n "$netns" link add k8s0 type veth peer name k8s1
  ip -n "$netns" addr add "$address/32" dev k8s0
  ip -n "$netns" link set k8s0 up
  ip -n "$netns" link set k8s1 up
}

# add_user STEM USER [GROUP]: a token, and a kubeconfig that holds it and names $server.
add_user() {
  local token
  token=$(openssl rand -hex 20 | tee "$state/$1.token")
  echo "$token,$2,$1${3:+,$3}" >>"$state/users.csv"
  cat >"$state/$1.kubeconfig" <<YAML
apiVersion: v1
kind: Config
clusters:
  - name: lab
    cluster: {server: "$server", certificate-authority-data: $(base64 -w0 "$state/server.crt")}
users:
  - name: $1
    user: {token: "$token"}
contexts:
  - name: lab
    context: {cluster: lab, user: $1}
current-context: lab
YAML
}

make_credentials() {
  openssl ecparam -genkey -noout -name prime256v1 -out "$state/accounts.key"
  openssl ecparam -genkey -noout -name prime256v1 -out "$state/server.key"
  openssl req -x509 -days 7 -key "$state/server.key" -subj /CN=davit-lab -out "$state/server.crt" \
    -addext "subjectAltName=DNS:localhost,IP:127.0.0.1,IP:$address,IP:10.96.0.1"
  add_user admin admin system:masters
  add_user manager system:kube-controller-manager
  add_user scheduler system:kube-scheduler
  server=https://$address:6443 add_user proxy system:kube-proxy
  local node
  for node in node1 node2 guest; do server=https://$address:6443 add_user $node system:node:$node system:nodes; done
}

start_etcd() {
  local peer=http://127.0.0.1:2380
  # Kubernetes 1.34 waits for progress notices, which etcd 3.4 otherwise sends every ten minutes.
  spawn "$state/etcd" "${inside[@]}" etcd --data-dir "$state/etcd-data" \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
    --listen-peer-urls $peer --initial-advertise-peer-urls $peer --initial-cluster default=$peer \
    --experimental-watch-progress-notify-interval 1s
}

start_api() {
  spawn "$state/apiserver" "${inside[@]}" "$state/bin/kube-apiserver" --etcd-servers=http://127.0.0.1:2379 \
    --bind-address=0.0.0.0 --secure-port=6443 "--advertise-address=$address" \
    "--tls-cert-file=$state/server.crt" "--tls-private-key-file=$state/server.key" \
    "--token-auth-file=$state/users.csv" --authorization-mode=Node,RBAC \
    --service-account-issuer=https://kubernetes.default.svc \
    "--service-account-key-file=$state/accounts.key" "--service-account-signing-key-file=$state/accounts.key" \
    --service-cluster-ip-range=10.96.0.0/16 --allow-privileged --kubelet-preferred-address-types=InternalIP \
    "${api_flags[@]}"
  await 180 "the API server" answers /readyz
}

start_manager() {
  spawn "$state/manager" "${inside[@]}" "$state/bin/kube-controller-manager" "--kubeconfig=$state/manager.kubeconfig" \
    --secure-port=0 --leader-elect=false --use-service-account-credentials \
    "--service-account-private-key-file=$state/accounts.key" "--root-ca-file=$state/server.crt" \
    "--flex-volume-plugin-dir=$state/flex" "$@"
}

up() {
  local version=${1:?up needs a version} scheduler='' manager_flags=()
  shift
  while (($#)); do
    case $1 in
      --scheduler) scheduler=1 ;;
      --manager-flag) manager_flags+=("$2"); shift ;;
      --api-flag) api_flags+=("$2"); shift ;;
      *) die "control-plane.sh up has no option $1" ;;
    esac
    shift
  done
  mkdir -p "$state"
  ln -sfn "$LAB_CACHE/k8s-$version/bin" "$state/bin"
  declare -p netns address api_flags >"$state/settings"
  make_network
  [[ -f $state/users.csv ]] || make_credentials
  start_etcd
  start_api
  start_manager "${manager_flags[@]}"
  [[ -z $scheduler ]] || spawn "$state/scheduler" "${inside[@]}" "$state/bin/kube-scheduler" \
    "--kubeconfig=$state/scheduler.kubeconfig" --secure-port=0 --leader-elect=false
  await 180 "the controller manager" answers /api/v1/namespaces/default/serviceaccounts/default
}

case ${1:-} in
  install)
    need_packages curl etcd-server openssl
    need_conda "k8s-$2" "kubernetes-server=$2" "kubernetes-node=$2" "kubernetes-client=$2"
    need_conda helm kubernetes-helm
    ;;
  up) up "${@:2}" ;;
  kill-api) halt "$state/apiserver" KILL ;;
  restart-api) halt "$state/apiserver" KILL; start_api ;;
  restart-manager) halt "$state/manager"; start_manager "${@:2}" ;;
  down) for name in scheduler manager apiserver etcd; do halt "$state/$name" KILL; done ;;
  kubectl) "${inside[@]}" "$state/bin/kubectl" --kubeconfig "$state/admin.kubeconfig" --cache-dir "$state/cache" "${@:2}" ;;
  *) die "usage: control-plane.sh install|up|kill-api|restart-api|restart-manager|down|kubectl ..." ;;
esac
