# shellcheck shell=bash
# Shared by lab/run, the suites and the server scripts. Source it.

LAB=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export DAVIT_ROOT=${LAB%/*}
export LAB_STATE=${LAB_STATE:-/var/tmp/davit-lab}   # one run's servers; short, for socket paths
export LAB_CACHE=${LAB_CACHE:-/var/cache/davit-lab} # downloads and images, kept between runs

say() { printf 'lab: %s\n' "$*" >&2; }
die() { say "$*"; exit 1; }

# await SECONDS WHAT COMMAND...: repeats the command until it succeeds.
await() {
  local end=$((SECONDS + $1)) what=$2
  shift 2
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || die "gave up waiting for $what"
    sleep 0.1
  done
}

# spawn STEM COMMAND...: starts a server, with its output in STEM.log and its id in STEM.pid.
spawn() {
  local stem=$1
  shift
  setsid "$@" >>"$stem.log" 2>&1 </dev/null &
  echo "$! $(start_time $!)" >"$stem.pid"
}

# pid_of STEM: prints the id of a spawned server; fails if it has ended or the id was reused.
pid_of() {
  local pid started
  [[ -f $1.pid ]] && read -r pid started <"$1.pid" && [[ -n $started && $(start_time "$pid") == "$started" ]] && echo "$pid"
}

# halt STEM [SIGNAL]: ends a spawned server and waits for it.
halt() {
  local pid
  pid=$(pid_of "$1") || return 0
  kill "-${2:-TERM}" "$pid" 2>/dev/null || true
  for _ in {1..50}; do
    pid_of "$1" >/dev/null || return 0
    sleep 0.1
  done
  kill -KILL "$pid" 2>/dev/null || true
}

start_time() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }

# add_netns NAME: makes a network namespace that lab/run removes, with all that runs in it.
add_netns() {
  ip netns add "$1"
  echo "$1" >>"$LAB_STATE/namespaces"
  ip -n "$1" link set lo up
}

# Detaches the loop devices of the lab's files. One that is in use goes when it is closed.
detach_loops() {
  local device file
  # A reader of a raw volume has a loop device of its own, on top of the volume's.
  losetup -ln -O NAME,BACK-FILE | while read -r device file; do
    [[ $file != /dev/loop* || $(losetup -nO BACK-FILE "$file") != "$LAB_STATE"/* ]] || losetup -d "$device" || true
  done
  losetup -ln -O NAME,BACK-FILE | while read -r device file; do
    [[ $file != "$LAB_STATE"/* ]] || losetup -d "$device" || true
  done
}

# need_packages NAME...: installs missing Debian packages without starting their services.
need_packages() {
  local name missing=() policy=/usr/sbin/policy-rc.d ours='' status=0
  for name; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  [[ -e $policy ]] || { ours=1; printf '#!/bin/sh\nexit 101\n' >"$policy"; chmod +x "$policy"; }
  apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null || status=$?
  [[ -z $ours ]] || rm "$policy"
  return "$status"
}

# need_conda NAME SPEC...: installs conda-forge packages into $LAB_CACHE/NAME, once.
need_conda() {
  local prefix=$LAB_CACHE/$1
  shift
  [[ -e $prefix/.complete ]] && return 0
  command -v micromamba >/dev/null || die "micromamba is needed to install $*"
  say "installing $*"
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" -c conda-forge "$@" >/dev/null
  touch "$prefix/.complete"
}
