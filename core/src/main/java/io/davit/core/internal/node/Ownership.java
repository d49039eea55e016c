package io.davit.core.internal.node;

import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/** Gives a volume's files to a group, as Kubernetes does for {@code fsGroup}. */
final class Ownership {
  private static final int FILE_BITS = 0660;
  private static final int DIRECTORY_BITS = 02770;
  private static final int PERMISSION_BITS = 07777;

  private Ownership() {}

  static void change(Path root, int group, boolean onlyOnRootMismatch) {
    try {
      if (onlyOnRootMismatch && fits(root, group, DIRECTORY_BITS)) {
        return;
      }
      // Directories come after their contents, so a root that fits means that the walk had ended.
      Files.walkFileTree(
          root,
          new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
                throws IOException {
              // Opening a pipe or device to change its mode could block; a link is never followed.
              return give(file, group, attributes.isRegularFile() ? FILE_BITS : 0);
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
              return e instanceof NoSuchFileException
                  ? FileVisitResult.CONTINUE
                  : super.visitFileFailed(file, e);
            }

            @Override
            public FileVisitResult postVisitDirectory(Path directory, @Nullable IOException e)
                throws IOException {
              if (e != null) {
                throw e;
              }
              return give(directory, group, DIRECTORY_BITS);
            }
          });
    } catch (IOException e) {
      throw PrivateFiles.failure("give group " + group + " the files in", root, e);
    }
  }

  private static FileVisitResult give(Path path, int group, int bits) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw CallScope.interrupted();
    }
    try {
      if (!fits(path, group, bits)) {
        int mode = attribute(path, "unix:mode") & PERMISSION_BITS;
        Files.setAttribute(path, "unix:gid", group, LinkOption.NOFOLLOW_LINKS);
        if (bits != 0) {
          Files.setAttribute(path, "unix:mode", mode | bits, LinkOption.NOFOLLOW_LINKS);
        }
      }
    } catch (NoSuchFileException e) {
      // Another user of the volume has just removed it.
    }
    return FileVisitResult.CONTINUE;
  }

  private static boolean fits(Path path, int group, int bits) throws IOException {
    return attribute(path, "unix:gid") == group && (attribute(path, "unix:mode") & bits) == bits;
  }

  private static int attribute(Path path, String name) throws IOException {
    return (Integer) Files.getAttribute(path, name, LinkOption.NOFOLLOW_LINKS);
  }
}
