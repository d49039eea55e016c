# Copies one claim's directory to another: OWN RUN VOLUME SOURCE TARGET GROUP_MAP
# copy-control.sh starts it with the lock on descriptor 9, and describes OWN and RUN.
own=$1 run=$2 volume=$3 source=$1/mount/$4 target=$1/mount/$5 group_map=$6

# A client of its own shows ACLs, and a new one has nothing stale in its caches.
remount() {
  umount --lazy "$own/mount" 2>/dev/null || true
  mount -t glusterfs -o "acl,nosuid,nodev,noexec,log-level=ERROR,log-file=$own/mount.log" \
    "localhost:$volume" "$own/mount" 9>&- &>/dev/null || true
  [[ $(stat -f -c %T "$own/mount") == fuse* ]] || fail unmounted
}

fail() {
  echo "$1" >"$own/cause"
  exit 1
}

# Runs find's actions on a tree. A brick may crash when it lists a directory whose path is longer
# than PATH_MAX, so the walk ends at the first one that comes near. Errors are judged later, since
# a change of the source may be their cause.
walk() {
  local long
  long="$(printf '%3600s' '' | tr ' ' '?')*"
  (cd "$1" && find . -type d -path "$long" -fprintf "$own/deep" x -quit -o "${@:2}") || true
  [[ ! -s $own/deep ]] || fail deep
}

digest() { walk "$@" | sort -z | sha256sum; }

# Any write, rename or change of an attribute moves a ctime.
changes() { digest "$source" -printf '%i %C@ %T@ %s %p\0'; }

contents() { digest "$1" -type s -o -type f -printf '%s ' -false -o -printf '%y %m %U %p %l\0'; }

copy() {
  set -eo pipefail
  local before after total blocks size wanted made status=0
  local keep=(--numeric-owner --xattrs '--xattrs-include=user.*' '--xattrs-exclude=user.glusterfs.*'
    --xattrs-include=security.capability '--xattrs-include=system.posix_acl_*')
  remount
  before=$(changes)
  total=$(walk "$source" -printf '%i %b\n' | sort -u | awk '{ n += $2 } END { printf "%.0f", n * 512 }')
  echo "$total" >"$own/total"
  read -r blocks size < <(stat -f -c '%a %S' "$own/mount")
  ((total <= blocks * size)) || fail full
  echo "$group_map" >"$own/groups"
  mkdir -m 0700 "$target"
  tar -C "$source" -cf - --format=posix --sparse "${keep[@]}" --group-map="$own/groups" \
    --warning=no-file-ignored --checkpoint=1000 \
    --checkpoint-action="exec=echo \$TAR_CHECKPOINT >$own/next && mv $own/next $own/records" . |
    tar -C "$target" -xf - --same-owner --same-permissions "${keep[@]}" --warning=no-timestamp || status=$?
  remount
  after=$(changes)
  [[ $after == "$before" ]] || fail changed
  # tar only warns of an attribute that it could not set.
  [[ $status == 0 && ! -s $own/errors ]] || fail error
  wanted=$(contents "$source")
  made=$(contents "$target")
  [[ $made == "$wanted" ]] || fail different
  walk "$target" \( -type f -o -type d \) -exec sync -- {} +
  [[ ! -s $own/errors ]] || fail error
  mv -T "$run" "${run%/*}/done"
}

# Job control gives the copy a process group of its own, which can be ended as one.
set -m
copy 2>"$own/errors" &
worker=$!
set +m
while kill -0 "$worker" && [[ -e $run ]]; do sleep 0.2; done
kill -KILL -- "-$worker"
wait "$worker"
umount --lazy "$own/mount"
rmdir "$own/mount" || exit
if [[ -e $run ]]; then
  [[ -s $own/cause ]] || echo error >"$own/cause"
  mv "$own/cause" "$own/failed"
else
  rm -rf --one-file-system "$own"
fi
