# shellcheck shell=bash
# The tutorials' commands: Podman for an ordinary user, and a cluster of one node with a registry.
# The tests run in that node's network, which reaches the cluster and nothing beyond.

prepare() {
  "$LAB/servers/control-plane.sh" install 1.34.3
  "$LAB/servers/node.sh" install
  need_packages docker-registry podman skopeo uidmap
  "$LAB/servers/image.sh" base >/dev/null
}

start_registry() {
  cat >"$LAB_STATE/registry.yaml" <<YAML
version: 0.1
storage: {filesystem: {rootdirectory: $LAB_STATE/registry}}
http: {addr: "127.0.0.1:5000"}
YAML
  spawn "$LAB_STATE/registry" "${ENTER[@]}" docker-registry serve "$LAB_STATE/registry.yaml"
  await 30 "the registry" "${ENTER[@]}" curl -fsS --noproxy '*' http://127.0.0.1:5000/v2/
}

up() {
  chmod 755 "$LAB_STATE"
  "$LAB/servers/image.sh" davit >/dev/null
  "$LAB/servers/control-plane.sh" up 1.34.3 --scheduler
  "$LAB/servers/node.sh" node1 up
  ENTER=(nsenter --net=/run/netns/davit-node1)
  start_registry
}

down() {
  halt "$LAB_STATE/registry"
  "$LAB/servers/node.sh" node1 down
  "$LAB/servers/control-plane.sh" down
}
