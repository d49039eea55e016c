#!/usr/bin/env bash
# The node "guest": an emulated Debian machine with systemd, cgroup v2 and a disk that survives a
# reboot. It needs the storage network (san.sh), with the control plane and Gluster's link in it.
#
#   systemd-node.sh prepare | down
#   systemd-node.sh up IMAGE_ARCHIVE...   boots it with these images, and Davit in /opt/davit
#   systemd-node.sh exec COMMAND...       with this standard input and output
#   systemd-node.sh reboot [OPTION...]    with systemctl's options; returns when it can be reached again
#
# The folder systemd-node is laid over its root. It has no default route, and its pods need
# `hostNetwork: true`. Its SSH keys are in $LAB_STATE/sshd-systemd-node.
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

servers=$LAB/servers
state=$LAB_STATE/systemd-node
keys=$LAB_STATE/sshd-systemd-node
# One for each tap device: the two links of the storage network, and Gluster's.
addresses=(10.78.0.2 10.78.1.2 10.77.0.4)

packages=(systemd-sysv dbus udev kmod linux-image-amd64 zstd iproute2 procps openssh-server containerd runc iptables
  e2fsprogs xfsprogs open-iscsi multipath-tools python3-rtslib-fb cifs-utils glusterfs-client openjdk-17-jre-headless)
image=$LAB_CACHE/systemd-node-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)

# Runs in a mount namespace of its own.
install_system() {
  local root=$image/root
  debootstrap --variant=minbase bookworm "$root"
  mount -t proc proc "$root/proc"
  install -m 755 <(printf '#!/bin/sh\nexit 101\n') "$root/usr/sbin/policy-rc.d"
  # A full initial file system is slow to unpack under emulation.
  install -D -m 644 <(echo MODULES=list) "$root/etc/initramfs-tools/conf.d/small"
  printf '%s\n' virtio_pci virtio_blk crc32c_generic ext4 >"$root/etc/initramfs-tools/modules"
  chroot "$root" apt-get update -qq
  DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -y -qq --no-install-recommends \
    -o Dpkg::Options::=--force-confold -o Dpkg::Options::=--force-unsafe-io "${packages[@]}"
  chroot "$root" apt-get clean
  rm "$root/usr/sbin/policy-rc.d"
}

build_image() {
  say "building the systemd node"
  rm -rf --one-file-system "$image"
  mkdir -p "$image"
  unshare --mount "$servers/systemd-node.sh" install_system >"$image/build.log" 2>&1 || die "that failed: see $image/build.log"
  cp "$image"/root/boot/vmlinuz-* "$image/kernel"
  cp "$image"/root/boot/initrd.img-* "$image/initrd"
  mke2fs -q -t ext4 -d "$image/root" "$image/disk" 8G >/dev/null
  rm -rf --one-file-system "$image/root"
  touch "$image/.complete"
}

# Unpacking takes seconds here, and would take minutes in the guest.
load_images() {
  local archive ctr=(ctr --address "$state/containerd.sock" --namespace k8s.io)
  printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n' >"$state/containerd.toml"
  spawn "$state/containerd" containerd --config "$state/containerd.toml" --root "$state/root/var/lib/containerd" \
    --state "$state/containerd" --address "$state/containerd.sock"
  await 120 containerd "${ctr[@]}" --connect-timeout 1s version
  for archive; do "${ctr[@]}" images import "$archive" >/dev/null; done
  halt "$state/containerd"
}

# Runs in a mount namespace of its own.
fill_disk() {
  local root=$state/root link
  mkdir "$root"
  mount -o loop "$state/disk" "$root"
  cp -r "$servers/systemd-node/." "$root"
  cp -r "$DAVIT_ROOT/distribution/target/davit" "$root/opt/"
  cp "$LAB_STATE/k8s/bin/kubelet" "$root/usr/local/bin/"
  cp "$LAB_STATE/k8s/guest.kubeconfig" "$root/etc/kubernetes/kubeconfig"
  install -D -m 600 "$keys/id.pub" "$root/root/.ssh/authorized_keys"
  rm "$root"/etc/ssh/ssh_host_*
  install -m 600 "$keys/host" "$root/etc/ssh/ssh_host_ed25519_key"
  echo guest >"$root/etc/hostname"
  echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
  : >"$root/etc/resolv.conf"
  for link in "${!addresses[@]}"; do
    printf '[Match]\nName=eth%s\n[Network]\nAddress=%s/24\nLinkLocalAddressing=no\nIPv6AcceptRA=no\n' "$link" "${addresses[link]}" \
      >"$root/etc/systemd/network/eth$link.network"
  done
  rm "$root"/etc/systemd/system/timers.target.wants/*
  systemctl --quiet --root "$root" enable systemd-networkd kubelet
  load_images "$@"
  umount "$root"
}

# Joins a third tap device to the link that `gluster.sh join` made.
bridge_to_gluster() {
  "$servers/san.sh" exec ip -batch - <<END
tuntap add tap2 mode tap
link add to-gluster up type bridge
address flush dev gluster
link set gluster master to-gluster
link set tap2 master to-gluster up
END
}

ssh=("$servers/san.sh" exec ssh -F /dev/null -i "$keys/id" -l root -S "$state/ssh.sock" -o ControlMaster=auto -o ControlPersist=yes
  -o BatchMode=yes -o ConnectTimeout=60 -o IdentitiesOnly=yes -o IdentityAgent=none -o "UserKnownHostsFile=$state/known_hosts"
  -o LogLevel=ERROR -o KexAlgorithms=curve25519-sha256 "${addresses[0]}")

# Asking over SSH would take processor time from the boot.
boots() { grep -c 'Started.*ssh.service' "$state/console.log" || true; }
has_booted() { (($(boots) > $1)) || { sleep 1; false; }; }

# await_boot EARLIER_BOOTS
await_boot() {
  await 900 "the systemd node to boot" has_booted "$1"
  "${ssh[@]}" -O exit 2>/dev/null || true
  await 300 "a connection to the systemd node" "${ssh[@]}" -n true
}

up() {
  local link network=()
  mkdir -p "$state"
  "$servers/sshd.sh" configure systemd-node "${addresses[0]}:22"
  echo "${addresses[0]} $(<"$keys/host.pub")" >"$state/known_hosts"
  "$servers/image.sh" busybox "$state/busybox.tar"
  cp --sparse=always "$image/disk" "$state/disk"
  "$servers/san.sh" exec unshare --mount "$servers/systemd-node.sh" fill_disk "$state/busybox.tar" "$@"
  bridge_to_gluster
  for link in "${!addresses[@]}"; do
    network+=(-netdev "tap,id=net$link,ifname=tap$link,script=no,downscript=no" -device "virtio-net-pci,netdev=net$link,romfile=")
  done
  : >"$state/console.log"
  # With norandmaps a program lands at the same address each time, so QEMU translates it only once.
  spawn "$state/qemu" "$servers/san.sh" exec qemu-system-x86_64 -accel tcg -cpu qemu64 -smp 2 -m 3072 -nodefaults -display none \
    -serial "file:$state/console.log" -kernel "$image/kernel" -initrd "$image/initrd" -device virtio-rng-pci \
    -append 'root=/dev/vda rw console=ttyS0 loglevel=4 norandmaps mitigations=off init_on_alloc=0 net.ifnames=0 cryptomgr.notests no_timer_check' \
    -drive "file=$state/disk,format=raw,if=virtio,cache=unsafe" "${network[@]}"
  await_boot 0
}

reboot_node() {
  local before
  before=$(boots)
  # No answer may ever come.
  spawn "$state/reboot" "${ssh[@]}" systemctl reboot "$@"
  await_boot "$before"
}

case ${1:-} in
  prepare)
    need_packages qemu-system-x86 debootstrap e2fsprogs busybox-static containerd systemd
    "$servers/sshd.sh" prepare
    [[ -e $image/.complete ]] || build_image
    ;;
  up | install_system | fill_disk) "$@" ;;
  exec) shift; exec "${ssh[@]}" "${*@Q}" ;;
  reboot) reboot_node "${@:2}" ;;
  down) halt "$state/qemu" KILL ;;
  *) die "usage: systemd-node.sh prepare | up IMAGE_ARCHIVE... | exec COMMAND... | reboot [OPTION...] | down" ;;
esac
