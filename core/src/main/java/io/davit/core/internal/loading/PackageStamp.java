package io.davit.core.internal.loading;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A jar, zip or folder as the file system shows it. Any change in it gives another stamp. */
record PackageStamp(Path path, List<FileStamp> files, boolean openToAll) {
  private static final Duration RECENT = Duration.ofMinutes(1);

  /** It holds the change time, since a copy may keep the modification time. */
  record FileStamp(long size, FileTime changed, String inode) {}

  static PackageStamp of(Path path) {
    try {
      List<FileStamp> files = new ArrayList<>();
      boolean openToAll = anyoneMayWrite(requireNonNull(path.getParent()));
      for (Path file : PackageFiles.tree(path)) {
        Map<String, Object> found = Files.readAttributes(file, "unix:size,ctime,ino");
        files.add(
            new FileStamp(
                (Long) requireNonNull(found.get("size")),
                (FileTime) requireNonNull(found.get("ctime")),
                String.valueOf(found.get("ino"))));
        openToAll |= anyoneMayWrite(file);
      }
      return new PackageStamp(path, files, openToAll);
    } catch (IOException e) {
      // A dangling link, or just removed. Opening it gives the reason.
      return new PackageStamp(path, List.of(), false);
    }
  }

  /** Returns whether a copy may still be writing to it. */
  boolean isRecent() {
    Instant since = Instant.now().minus(RECENT);
    return files.stream().anyMatch(file -> file.changed().toInstant().isAfter(since));
  }

  private static boolean anyoneMayWrite(Path path) throws IOException {
    // Kubernetes gives a ConfigMap the mode 0777, on a mount that no one can write to.
    return Files.getPosixFilePermissions(path).contains(PosixFilePermission.OTHERS_WRITE)
        && Files.isWritable(path);
  }
}
