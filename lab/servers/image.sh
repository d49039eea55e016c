#!/usr/bin/env bash
# Container images for the lab's node, made without a registry or an engine.
#
#   image.sh base           Debian with a Java runtime, made once; prints the archive's path
#   image.sh davit          Davit's image on that base, built by Maven; prints the archive's path
#   image.sh release        the same of release 0.1.0, as lab.local/davit:release, made once
#   image.sh busybox FILE   lab.local/busybox:1, which also serves as the sandbox image
#   image.sh sqlite FILE    lab.local/sqlite:1, which adds this machine's sqlite3 to that
#   image.sh rsync          lab.local/rsync:1, the base with rsync in place of Java, made once; prints the archive's path
set -euo pipefail
# shellcheck source=lab/common.sh
source "$(dirname "$0")/../common.sh"

architecture=$(dpkg --print-architecture)

# pack ROOT NAME COMMAND_JSON FILE: writes a folder as an image of one layer.
pack() {
  local work digest
  work=$(mktemp -d "$4.XXXXXX")
  tar -C "$1" --numeric-owner -cf "$work/layer.tar" .
  digest=$(sha256sum "$work/layer.tar")
  cat >"$work/config.json" <<JSON
{"os": "linux", "architecture": "$architecture",
 "config": {"Env": ["PATH=/usr/sbin:/usr/bin:/sbin:/bin"], "Cmd": $3},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:${digest%% *}"]}}
JSON
  printf '[{"RepoTags": ["%s"], "Config": "config.json", "Layers": ["layer.tar"]}]\n' "$2" >"$work/manifest.json"
  tar -C "$work" -cf "$work/image.tar" manifest.json config.json layer.tar
  mv "$work/image.tar" "$4"
  rm -r "$work"
}

base() {
  local file=$LAB_CACHE/base-image-1.tar root
  if [[ ! -f $file ]]; then
    need_packages debootstrap binutils >&2
    say "making the base image"
    mkdir -p "$LAB_CACHE"
    root=$(mktemp -d "$LAB_CACHE/base.XXXXXX")
    chmod 755 "$root"
    # Its mounts stay in a namespace that ends with it.
    unshare --mount debootstrap --variant=minbase bookworm "$root" >"$LAB_CACHE/debootstrap.log" 2>&1 ||
      die "debootstrap failed: see $LAB_CACHE/debootstrap.log"
    jlink --add-modules java.se,jdk.unsupported,jdk.crypto.ec,jdk.httpserver,jdk.management,jdk.net,jdk.zipfs \
      --no-header-files --no-man-pages --strip-java-debug-attributes --output "$root/opt/java" >&2
    "$root/opt/java/bin/java" -Xshare:dump >/dev/null
    ln -s /opt/java/bin/java "$root/usr/bin/java"
    # Debian's Java links to the system's zlib and C++ library, which the minimal system has.
    chroot "$root" env LD_LIBRARY_PATH=/opt/java/lib /opt/java/bin/java -version 2>/dev/null || die "Java does not run in the base image"
    rm -rf --one-file-system "$root"/{dev/*,var/cache/apt,var/lib/apt/lists,usr/share/{doc,info,locale,man}}
    pack "$root" lab.local/base:1 '["bash"]' "$file"
    rm -rf --one-file-system "$root"
  fi
  echo "$file"
}

# build CHECKOUT TAG
build() {
  local target=$1/distribution/target from
  from=$(base)
  if [[ ! -f $target/davit-image.tar || -n $(find "$target/davit" "$from" -newer "$target/davit-image.tar" -print -quit) ]]; then
    say "building Davit's image"
    (cd "$1" && mvn -B -q -Dquick -DskipTests -Pimage -Djib.disableUpdateChecks=true \
      "-Dimage.base=tar://$from" "-Dimage.architecture=$architecture" "-Dimage.name=lab.local/davit:$2" package) >&2
  fi
  echo "$target/davit-image.tar"
}

davit() { build "$DAVIT_ROOT" lab; }

release() { build "$("$DAVIT_ROOT/.ci/release")" release; }

rsync() {
  local file=$LAB_CACHE/rsync-image-1.tar root
  if [[ ! -f $file ]]; then
    need_packages rsync >&2
    root=$(mktemp -d "$LAB_CACHE/rsync.XXXXXX")
    tar -xOf "$(base)" layer.tar | tar -C "$root" --numeric-owner --exclude=./opt/java --exclude=./usr/bin/java -x
    { echo /usr/bin/rsync; ldd /usr/bin/rsync | grep -o '/[^ ]*'; } |
      while read -r part; do [[ -e $root$part || -L $root$part ]] || cp -L "$part" "$root$part"; done
    pack "$root" lab.local/rsync:1 '["bash"]' "$file"
    rm -rf --one-file-system "$root"
  fi
  echo "$file"
}

# small NAME FILE [PROGRAM...]: busybox, and programs of this machine with their libraries.
small() {
  local name=$1 file=$2 root program
  shift 2
  root=$(mktemp -d "$file.XXXXXX")
  chmod 755 "$root"
  mkdir -m 1777 "$root/tmp"
  install -D /bin/busybox "$root/bin/busybox"
  for program in $(/bin/busybox --list); do
    [[ -e $root/bin/$program ]] || ln -s busybox "$root/bin/$program"
  done
  for program; do
    { echo "$program"; ldd "$program" | grep -o '/[^ ]*'; } | xargs cp -L --parents -t "$root"
  done
  pack "$root" "lab.local/$name:1" '["sh", "-c", "trap exit TERM INT; sleep 2147483647 & wait"]' "$file"
  rm -r "$root"
}

case ${1:-} in
  base | davit | release | rsync) "$1" ;;
  busybox) small busybox "${2:?give the file to write}" ;;
  sqlite) small sqlite "${2:?give the file to write}" /usr/bin/sqlite3 ;;
  *) die "usage: image.sh base | davit | release | rsync | busybox FILE | sqlite FILE" ;;
esac
