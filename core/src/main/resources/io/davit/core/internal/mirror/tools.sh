# Copies the entries that the lists "sparse" and "dense" name, with rsync or with GNU tar.
#
# Attributes outside the user's namespace belong to the machine or the back end, as a label does.

choose_tool() {
  if [[ $(rsync --version 2>&1) =~ version\ v?(3\.1\.[3-9]|3\.[2-9]|[4-9]) ]]; then
    tool=rsync
  elif [[ $(tar --version 2>&1) == *'GNU tar'* ]]; then
    tool=tar
  else
    fail UNSUPPORTED "the copy needs rsync 3.1.3 or later, or GNU tar"
  fi
}

run_rsync() {
  local from=$source/ earlier status
  local options=(--numeric-ids --dirs --force --links --devices --specials --whole-file --modify-window=-1 --xattrs
    '--filter=-x user.davit-*' '--filter=+x user.*' '--filter=+x security.capability' '--filter=-x *')
  lacks owners || options+=(--owner --group ${regroup:+"--groupmap=$regroup"})
  if lacks modes; then options+=('--chmod=ugo=rwX'); else options+=(--perms --acls); fi
  ! lacks set-id || options+=(--chmod=ug-s)
  lacks times || options+=(--times)
  lacks hard-links || options+=(--hard-links)
  # With incremental recursion, rsync can hang for good under a writer that renames and links.
  [[ $purpose == last ]] || options+=(--no-inc-recursive)
  ((limit == 0)) || options+=("--bwlimit=$((limit / 1024))")
  if [[ -n $link ]]; then options+=(--blocking-io "--rsh=bash '$work/shell'") from=source:./; fi
  earlier=$(stat -c %s "$work/errors")
  # xfs sets aside far more room than unflushed files will take, so it can refuse a rename while it
  # is half empty. A flush frees that room for a second try.
  for _ in 1 2; do
    truncate -s "$earlier" "$work/errors"
    rsync "${options[@]}" "$@" "$from" "$target/" 2>>"$work/errors" && return 0 || status=$?
    require_scratch
    # 23 and 24 are about single files, and the complaints say which.
    ((status == 23 || status == 24)) || echo "rsync ended with code $status" >>"$work/errors"
    ((status == 23)) && grep -aq 'No space left on device' "$work/errors" || return 0
    sync -f "$target/" 2>>"$work/errors" || return 0
  done
}

counted_rsync() { run_rsync --info=progress2 --no-human-readable "$@" >>"$work/count"; }

copy_with_rsync() {
  # An entry of that name in the source would replace our state, perhaps with a link.
  local skip=("--exclude=/$state_name")
  [[ -n $has_lost_files ]] || skip+=(--exclude=/lost+found/)
  # --sparse writes a kilobyte at a time, which is slow, so only files with holes get it.
  [[ ! -s $work/sparse ]] || counted_rsync --sparse --from0 "--files-from=$work/sparse"
  count_from "$sparse_bytes"
  # rsync reads a list a byte at a time, so it is quicker at finding a large share by itself.
  if [[ ! -s $work/source-losses ]] && (($(wc -l <"$work/dense.txt") > files / 2)); then
    counted_rsync --recursive "${skip[@]}"
  else
    [[ ! -s $work/dense ]] || counted_rsync --from0 "--files-from=$work/dense"
    [[ $purpose != last ]] || run_rsync '--exclude=*'
  fi
}

# The target's top directory may have a default ACL, as from an earlier pass, which every entry would
# inherit. An image may lack setfacl, but tar removes the ACLs that an archive does not have. It
# complains where there can be none.
remove_top_acls() {
  tar -C "$target" -cf - --no-recursion . | tar -C "$target" -xf - --acls --no-same-owner || true
} 2>/dev/null

copy_with_tar() {
  local both=(--numeric-owner --blocking-factor=256 --xattrs '--xattrs-include=user.*' --xattrs-include=security.capability)
  local create=(--format=posix --sparse --no-recursion '--xattrs-exclude=user.davit-*')
  local extract=(--delay-directory-restore --read-full-records --absolute-names --warning=no-timestamp)
  if lacks owners; then extract+=(--no-same-owner); else extract+=(--same-owner); fi
  if lacks modes; then
    extract+=(--no-same-permissions)
  else
    remove_top_acls
    # As attributes, ACLs keep their numeric ids.
    both+=('--xattrs-include=system.posix_acl_*') extract+=(--same-permissions)
  fi
  ! lacks set-id || create+=(--mode=ug-s)
  ! lacks times || extract+=(--touch)
  ! lacks hard-links || create+=(--hard-dereference)
  # An entry comes before its directory, so it inherits no default ACL. Nor can it be reached
  # through a link, so tar need not hold links back, which would change its directories' times.
  { cat "$work/sparse"; tac -s '' "$work/dense"; printf '.\0'; } >"$work/entries"
  {
    on_source pack "$regroup" "${both[@]}" "${create[@]}" <"$work/entries" | meter "$limit" |
      tar -C "$target" -xf - "${both[@]}" "${extract[@]}"
  } 2>>"$work/errors" || echo "tar has failed" >>"$work/errors"
}

# An ACL or an attribute can be tried only with programs that an image may lack, so the copy itself
# is their trial. Any other complaint is a failure.
judge_complaints() {
  require_scratch
  : >"$work/refused"
  awk -v purpose="$purpose" -v races="$races" -v refused="$work/refused" '
    function lose(feature) { print feature "\t" $0 >refused }
    # rsync ends its line of progress on the stream that it complains to.
    /^$/ || /^rsync (error|warning): some files/ { next }
    purpose == "live" && /^((file|directory) has vanished: |(WARNING|ERROR): .* failed verification)/ { next }
    purpose == "live" && /^rsync: / && !/^rsync: \[(receiver|generator)\]/ && $0 ~ races { next }
    # A file has become a directory since the listing. The next pass sets its ACLs.
    purpose == "live" && /get_acl: .*ACL_TYPE_DEFAULT\): Permission denied/ { next }
    /(Operation not supported|Argument list too long|Numerical result out of range)( \([0-9]+\))?$/ {
      if (/set_acl|posix_acl/) { lose("acls"); next }
      if (/setxattr/) { lose("xattrs"); next }
    }
    { print }' "$work/errors" >"$work/faults"
  [[ ! -s $work/faults ]] || failed_by "$work/faults" "$tool could not copy every file"
  judge_losses "$work/refused"
}

copy_entries() {
  : >"$work/errors"
  "copy_with_$tool"
  judge_complaints
}
