# shellcheck shell=sh
# sh -s openers MAJOR:MINOR...
# Prints "MAJOR:MINOR PID NAME" for each descriptor that is open on one of these block devices.
shift
export LC_ALL=C
# A dead network file system must not be asked about its files. Older coreutils lack the option.
cached=--cached=always
stat $cached / >/dev/null 2>&1 || cached=
# Sockets, pipes and the like have no path.
find /proc/[0-9]*/fd -maxdepth 1 -lname '/*' -exec stat -L $cached -c '%A %t %T %n' {} + 2>/dev/null |
  grep '^b' | while read -r _ major minor file; do
  number=$((0x$major)):$((0x$minor))
  pid=${file#/proc/}
  pid=${pid%%/*}
  case " $* " in *" $number "*)
    if { read -r name <"/proc/$pid/comm"; } 2>/dev/null; then echo "$number $pid $name"; fi
    ;;
  esac
done
