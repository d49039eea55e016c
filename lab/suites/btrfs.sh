# shellcheck shell=bash
# examples/plugin-btrfs as a dropped-in zip, on btrfs file systems in loop files.

prepare() { need_packages btrfs-progs mount; }

# Prints the path of the plugin's zip.
build_btrfs_example() {
  local example=$DAVIT_ROOT/examples/plugin-btrfs
  local zip=$example/target/davit-btrfs.zip
  # Not in prepare, which CI runs before the archive is built.
  if [[ ! -f $zip || -n $(find "$example/pom.xml" "$example/src" -newer "$zip" -print -quit) ]]; then
    say "building the btrfs example"
    "$DAVIT_ROOT/.ci/sdk-maven" -f "$example" -DskipTests package >&2 || return
  fi
  echo "$zip"
}

up() {
  local zip
  zip=$(build_btrfs_example)
  mkdir "$LAB_STATE/tmp" "$LAB_STATE/plugins"
  cp "$zip" "$LAB_STATE/plugins"
  # Below the state folder, so that the sweep finds whatever a failed test leaves mounted.
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=(env "JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=$LAB_STATE/tmp")
}

down() { :; }
