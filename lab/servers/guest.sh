#!/usr/bin/env bash
# An emulated machine with Debian's kernel, for what the lab's own kernel may lack: an iSCSI
# initiator, LIO, multipath and cifs. It needs the storage network (san.sh).
#
# It sees this machine's files as they were at boot, and its changes stay in its memory. Only
# $LAB_STATE/share is live and writable on both sides.
#
#   guest.sh prepare | down
#   guest.sh up [cifs] [iscsi] [multipath] [lio]   boots, and starts these services
#   guest.sh exec COMMAND...                       with this standard input and output
#   guest.sh forward SOCKET GUEST_SOCKET           makes a Unix socket of the guest usable here
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

servers=$LAB/servers
state=$LAB_STATE/guest
keys=$LAB_STATE/sshd-guest

# These are unpacked for the guest alone, since installing them would change how this machine boots.
packages=(udev kmod kpartx multipath-tools sg3-utils-udev open-iscsi libisns0 libopeniscsiusr cifs-utils sudo)
image=$LAB_CACHE/guest-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)

build_image() {
  local kernel deb folder module
  say "building the guest"
  rm -rf "$image"
  mkdir -p "$image"/{debs,root/usr/{bin,sbin,lib},modules}
  cd "$image"
  apt-get update -qq
  kernel=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: linux-image-//p')
  (cd debs && apt-get -qq -o APT::Sandbox::User=root download "linux-image-$kernel" libudev1 "${packages[@]}")
  for folder in bin sbin lib; do ln -s "usr/$folder" "root/$folder"; done
  for deb in debs/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar --extract --keep-directory-symlink --directory root
  done
  mv "root/boot/vmlinuz-$kernel" kernel
  ln -s root/usr/bin/kmod depmod
  ln -s root/usr/bin/kmod modprobe
  ./depmod --basedir root "$kernel"
  ./modprobe --dirname "$image/root" --set-version "$kernel" --show-depends --all virtio_pci virtio_net 9pnet_virtio 9p overlay |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >boot-modules
  local order=10
  while read -r module; do cp "$module" "modules/$((order++)).ko"; done <boot-modules
  rm -r debs depmod modprobe boot-modules
  touch .complete
}

make_initrd() {
  mkdir -p "$state/initrd/bin"
  cp -r "$image/modules" "$state/initrd/"
  cp /bin/busybox "$state/initrd/bin/"
  cp "$servers/guest/init" "$state/initrd/"
  echo "LAB_STATE=$LAB_STATE" >"$state/initrd/settings"
  (cd "$state/initrd" && find . | cpio --create --format newc --quiet) >"$state/initrd.cpio"
}

# Runs in a mount namespace of its own. Binding one folder at a time keeps /proc, /sys and /dev out.
emulate() {
  local folder link network=() export=security_model=none,multidevs=remap
  for folder in / "$DAVIT_ROOT" "$LAB_STATE" "$HOME/.m2" "$(dirname "$(readlink -f "$(command -v java)")")/.."; do
    [[ ! -d $folder ]] || { folder=$(realpath "$folder"); mkdir -p "$state/host$folder"; mount --bind "$folder" "$state/host$folder"; }
  done
  for link in 0 1; do
    network+=(-netdev "tap,id=net$link,ifname=tap$link,script=no,downscript=no" -device "virtio-net-pci,netdev=net$link,romfile=")
  done
  # With norandmaps a program lands at the same address each time, so QEMU translates it only once.
  exec qemu-system-x86_64 -accel tcg -cpu qemu64 -m 2048 -nodefaults -display none -no-reboot \
    -serial "file:$state/console.log" -kernel "$image/kernel" -initrd "$state/initrd.cpio" \
    -append 'console=ttyS0 loglevel=4 panic=-1 norandmaps mitigations=off init_on_alloc=0 net.ifnames=0 ipv6.disable=1 cryptomgr.notests no_timer_check' \
    -virtfs "local,mount_tag=host,path=$state/host,readonly=on,$export" \
    -virtfs "local,mount_tag=image,path=$image/root,readonly=on,$export" \
    -virtfs "local,mount_tag=share,path=$LAB_STATE/share,$export" "${network[@]}"
}

ssh=("$servers/san.sh" exec ssh -F /dev/null -i "$keys/id" -l root -S "$state/ssh.sock" -o BatchMode=yes
  -o IdentitiesOnly=yes -o IdentityAgent=none -o "UserKnownHostsFile=$state/known_hosts" -o LogLevel=ERROR)

run() { "${ssh[@]}" 10.78.0.2 "${*@Q}"; }

boot() {
  mkdir -p "$state" "$LAB_STATE/share"
  "$servers/sshd.sh" configure guest 10.78.0.2:22
  cat >>"$keys/config" <<END
MaxSessions 100
StreamLocalBindUnlink yes
SetEnv LAB_STATE=$LAB_STATE HOME=/run/home PATH=$(dirname "$(readlink -f "$(command -v java)")"):/usr/sbin:/usr/bin
END
  echo "10.78.0.2 $(<"$keys/host.pub")" >"$state/known_hosts"
  make_initrd
  spawn "$state/qemu" "$servers/san.sh" exec unshare --mount "$servers/guest.sh" emulate
  await 240 "the guest to boot" grep -q 'Server listening' "$state/console.log"
  spawn "$state/ssh" "${ssh[@]}" -M -N -c aes128-gcm@openssh.com -o KexAlgorithms=curve25519-sha256 10.78.0.2
  await 120 "a connection to the guest" test -S "$state/ssh.sock"
}

case ${1:-} in
  prepare)
    need_packages qemu-system-x86 busybox-static cpio e2fsprogs xfsprogs dmsetup sg3-utils \
      libkmod2 liburcu8 libaio1 libedit2 libcap-ng0 libkeyutils1 libtalloc2 libwbclient0
    "$servers/sshd.sh" prepare
    [[ -e $image/.complete ]] || build_image
    ;;
  up)
    boot
    run sh "$servers/guest/services" "${@:2}" </dev/null
    ;;
  emulate) emulate ;;
  exec) shift; exec "${ssh[@]}" 10.78.0.2 "${*@Q}" ;;
  forward) "${ssh[@]}" -O forward -L "$2:$3" 10.78.0.2 ;;
  down)
    halt "$state/ssh"
    halt "$state/qemu" KILL
    ;;
  *) die "usage: guest.sh prepare | up [SERVICE...] | exec COMMAND... | forward SOCKET GUEST_SOCKET | down" ;;
esac
