package io.davit.lab.backends;

import static java.util.stream.Collectors.groupingBy;

import io.davit.lab.support.Guest;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What find, sha256sum and getfattr see of a tree in the guest.
 *
 * @param lines by the word that a plan has for their loss; "content" is what no move may lose
 */
record Facts(Map<String, List<String>> lines) {
  /** What not every volume can hold at all has a folder of its own. */
  private static final String FILL =
      """
      mkdir -p plain/{dir/inner,empty,shared} special names
      cd names
      for name in $'new\\nline' $'caf\\351' 'a:b' 'back\\slash' 'dot.' Twin twin; do echo "$name" >"$name"; done
      cd ../special
      mkfifo pipe; mknod char c 1 3; mknod block b 240 7
      cd ../plain
      seq 20000 >dir/inner/numbers; ln dir/inner/numbers hard
      head -c 4096 /dev/urandom >bytes; : >nothing
      for name in 'größe' '-rf' 'a b'; do echo "$name" >"./$name"; done
      echo secret >private; chown 1234:5678 private; chmod 600 private
      echo tool >tool; chown 1234 tool; chmod 4755 tool; chmod 3777 shared
      ln -s dir/inner/numbers near; ln -s /etc far; ln -s ../../nowhere dangling; chown -h 77:78 near
      truncate -s 6M holes; echo middle | dd of=holes bs=1M seek=3 conv=notrunc status=none
      setfattr -n user.colour -v 0x00ff0a3d private
      setfacl -m u:1:r,g:4321:rw bytes; setfacl -d -m u:2:rwx shared
      sync -- dir/inner/numbers holes
      find .. -exec touch -h -d '2001-02-03 04:05:06' {} +
      touch -d '1999-12-31 23:59:59' tool dir
      """;

  /** On SMB a link passes for a file until find has asked for more, such as its mode. */
  private static final String DESCRIBE =
      """
      export LC_ALL=C
      { find . -mindepth 1 -maxdepth 1 ! -name lost+found -printf 'content %p\\0'
        find . -maxdepth 0 -printf 'owners %U:%G top\\0modes %m top\\0'
        find plain -printf 'owners %U:%G %p\\0' \\( -type l -printf 'symbolic-links %l %p\\0' \\
          -o -printf 'content %y %p\\0modes %m %p\\0times %Ts %p\\0' \\) -type f -printf 'hard-links %n %p\\0'
        find plain -printf '%m %y %p\\0' | sed -zn 's/^[0-7]* f //p' | xargs -0 sha256sum -z | sed -z 's/^/content /'
        find plain/holes -printf '%b\\0' | sed -zE 's/^[0-9]{1,3}$/holes sparse/; s/^[0-9]+$/holes dense/'
        find names -type f -exec sha256sum -z {} + | sed -z 's/^/names /'
        find special -mindepth 1 -exec stat --printf 'special-files %F %t:%T %a %n\\0' {} +
        { getfattr -RPh -d -e hex -m '^user\\.|posix_acl' plain 2>/dev/null || true; } |
          awk '/^# file/ { file = $3; next } NF { print (/^user/ ? "xattrs" : "acls"), file, $0 }' | tr '\\n' '\\0'
      } | sort -z | tr '\\n\\0' '|\\n' | cat -v
      """;

  static void fill(String directory) {
    Guest.bash("cd " + directory + "\n" + FILL);
  }

  static Facts of(String directory) {
    return new Facts(
        new TreeMap<>(
            Guest.bash("cd " + directory + "\n" + DESCRIBE)
                .lines()
                .collect(groupingBy(line -> line.substring(0, line.indexOf(' '))))));
  }

  /** Returns the words whose lines are not the same in both. */
  Set<String> differingFrom(Facts other) {
    Set<String> words = new TreeSet<>(lines.keySet());
    words.addAll(other.lines.keySet());
    words.removeIf(word -> about(word).equals(other.about(word)));
    return words;
  }

  List<String> about(String word) {
    return lines.getOrDefault(word, List.of());
  }
}
