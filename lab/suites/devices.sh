# shellcheck shell=bash disable=SC2034
# The runtime's node calls on this machine's own kernel: binds, loop devices, ext4 and xfs.

prepare() { need_packages acl attr e2fsprogs rsync sqlite3 xfsprogs; }

up() {
  mkdir "$LAB_STATE/tmp"
  # Below the state folder, so that the sweep finds whatever a failed test leaves mounted.
  ENTER=(env "JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=$LAB_STATE/tmp")
}

down() { :; }
