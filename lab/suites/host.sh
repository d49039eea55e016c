# shellcheck shell=bash
# The command line on this machine: loop devices, systemd units, shells, and an ordinary user.

prepare() { need_packages bsdutils e2fsprogs mount systemd xfsprogs zsh; }

up() { chmod 755 "$LAB_STATE"; }

down() { :; }
