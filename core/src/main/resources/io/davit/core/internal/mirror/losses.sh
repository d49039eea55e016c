# Finds out what the target cannot keep, by trying. No plugin has to know.

# The names of FileFeature, and finer ones, between spaces.
lacking=' '
# For what is lacking: a pattern of the names that are refused, find's types that cannot be made,
# and the owner that every file gets.
bad_names='' unmakeable='' fixed_owner=''

lacks() { [[ $lacking == *" $1 "* ]]; }
may_lose() { [[ " $allowed " == *" $1 "* ]]; }

# holds_name NAME: some servers take a name, and store another.
holds_name() {
  local found
  : >"names/$1" || return
  for found in names/*; do [[ $found != "names/$1" ]] || return 0; done
  return 1
}

try_names() {
  local character
  mkdir names
  for character in \\ : '*' '?' '"' '<' '>' '|'; do
    holds_name "a${character}b" || bad_names+="|[${character/\\/\\\\}]"
  done
  holds_name $'a\nb' || bad_names+=$'|%0[9A]|[\001-\037]'
  holds_name c. && holds_name 'd ' || bad_names+='|[^.][. ]+$'
  bad_names=${bad_names#|}
  holds_name $'e\377' || lacking+='bytes '
  holds_name f && [[ ! -e names/F ]] || lacking+='case '
  if [[ -n $bad_names ]] || lacks bytes || lacks case; then lacking+='names '; fi
}

try_features() {
  local owner mode time blocks
  truncate -s 1M file
  chown 12345:12346 file || true
  chmod 2640 file || true
  touch -m -d @1000000000.123456789 file || true
  read -r owner mode time blocks < <(stat -c '%u:%g %a %.9Y %b' file)
  [[ $owner == 12345:12346 ]] || { lacking+='owners '; fixed_owner=$owner; }
  [[ $mode == *640 ]] || lacking+='modes '
  [[ $time == 1000000000.* ]] || lacking+='times '
  [[ $time == *.123456789 ]] || lacking+='nanoseconds '
  ((blocks < 1024)) || lacking+='holes '
  # Some SMB servers make hard links, but a listing gives no link counts, so none could be checked.
  [[ ! $(stat -f -c %T .) =~ ^(cifs|smb2)$ ]] && ln file hard && [[ ./file -ef hard ]] || lacking+='hard-links '
  ln -s file soft && [[ -L soft ]] || lacking+='symbolic-links '
  mkfifo pipe && [[ -p pipe ]] || unmakeable+='ps'
  mknod device c 1 3 && [[ -c device ]] || unmakeable+='bc'
  try_names
  # A program that loses its owner must not run as another.
  if lacks owners && may_lose owners; then lacking+='set-id '; fi
}

try_target() {
  local trial=$state/trial
  { rm -rf "$trial" && mkdir -p "$trial" && echo >"$trial/room"; } 2>"$work/errors" ||
    failed_by "$work/errors" "the new volume cannot be written"
  cd "$trial"
  try_features 2>"$work/errors"
  cd /
  # A volume that is full, or gone, refuses everything.
  ! grep -aqE 'No space left|quota exceeded|not connected|Host is down' "$work/errors" || failed_by "$work/errors" ''
  rm -rf "$trial"
}

# judge_losses FILE: takes lines of a feature and a file that loses it.
judge_losses() {
  local feature count example refused='' examples='' advice=''
  awk -F '\t' -v OFS='\t' '!n[$1]++ { first[$1] = $2 } END { for (f in n) print f, n[f], first[f] }' "$1" | sort >"$work/lost"
  while IFS=$tab read -r feature count example; do
    if ! may_lose "$feature"; then
      refused+=,$feature examples+=", $feature (as in $example)"
    elif [[ $purpose == last && $feature =~ ^(names|symbolic-links|special-files)$ ]]; then
      say notice "the new volume cannot keep $feature, so $count of the entries are left out, such as $example"
    fi
  done <"$work/lost"
  [[ -n $refused ]] || return 0
  ((EUID == 0)) || advice='run this as root; or '
  for feature in $allowed; do refused+=,$feature; done
  fail UNSUPPORTED "the new volume cannot keep ${examples#, }: ${advice}to go on without, give --allow-loss ${refused#,}"
}
