package io.davit.lab.support;

import java.nio.file.Path;

/** Files with all that a careless copy loses, and a description in which each loss shows. */
public final class AwkwardTree {
  /** Prints a line for each fact about the tree in the working directory. */
  public static final String DESCRIBE =
      """
      export LC_ALL=C
      set -- . -path ./lost+found -prune -o
      { find "$@" -printf '%p %y %m %U:%G %T@ %l\\n' -type f -printf '%p has %s bytes and %n names\\n'
        find "$@" -type f -size +1M -printf '%b %p\\n' | sed -E 's/^[0-9]{1,3} /sparse /; s/^[0-9]+ /dense /'
        find "$@" -type f -exec cksum {} +
        find "$@" ! -type l -exec getfattr -d -e hex -m '^user\\.|posix_acl' {} + |
          awk '/^# file/ { file = $3; next } NF { print file, $0 }'
      } | sort | cat -v
      """;

  private static final String FILL =
      """
      mkdir -p dir/inner empty shared
      seq 100000 >dir/inner/numbers
      ln dir/inner/numbers hard
      echo secret >private; chown 1234:5678 private; chmod 600 private
      echo tool >tool; chown 1234 tool; chmod 4755 tool
      ln -s dir/inner/numbers near; ln -s "$OUTSIDE" far; ln -s ../../nowhere dangling; chown -h 77:78 near
      mkfifo pipe
      truncate -s 6M holes; echo middle | dd of=holes bs=1M seek=3 conv=notrunc status=none
      for name in $'new\\nline' $'caf\\351' 'größe' '-rf' 'a b\\c*' "$(printf %0255d 7)"; do echo named >"./$name"; done
      setfattr -n user.colour -v 0x00ff0a3d private; setfattr -n user.top -v root .
      echo older >shared/older
      setfacl -m u:1:r,g:4321:rw private; setfacl -d -m u:2:rwx shared
      chown 4242 .; chmod 2770 .
      sync -- dir/inner/numbers holes
      find . ! -path ./lost+found -exec touch -h -d '2001-02-03 04:05:06.789012345' {} +
      """;

  private AwkwardTree() {}

  /** Fills a directory. One link leads to {@code outside}. */
  public static void fill(Path directory, Path outside) {
    Shell.bash("cd " + directory + "; OUTSIDE=" + outside + "\n" + FILL);
  }

  public static String describe(Path directory) {
    return Shell.bash("cd " + directory + "\n" + DESCRIBE);
  }
}
