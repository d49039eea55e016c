# shellcheck shell=bash
# Azure Files: the stand-in's shares are real Samba's, and the guest's kernel mounts them.
# Samba allows only SMB 3.1.1, as an account with the strictest security profile does.

# shellcheck disable=SC2034
ENTER=("$LAB/servers/san.sh" exec)

prepare() {
  "$LAB/servers/guest.sh" prepare
  "$LAB/servers/smb.sh" prepare
}

up() {
  "$LAB/servers/san.sh" up
  "$LAB/servers/smb.sh" up SMB3_11
  "$LAB/servers/guest.sh" up cifs
}

down() {
  "$LAB/servers/guest.sh" down
  "$LAB/servers/smb.sh" down
}
