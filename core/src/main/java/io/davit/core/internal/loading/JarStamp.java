package io.davit.core.internal.loading;

import static java.util.Objects.requireNonNull;

import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A jar as the file system shows it. Any change of the file gives another stamp. */
record JarStamp(Path path, long size, FileTime changed, String inode, boolean openToAll) {
  private static final Duration RECENT = Duration.ofMinutes(1);

  static List<JarStamp> in(List<Path> folders) {
    return folders.stream()
        .flatMap(folder -> PrivateFiles.list(folder).stream())
        .filter(file -> PrivateFiles.name(file).endsWith(".jar"))
        .map(JarStamp::of)
        .toList();
  }

  static JarStamp of(Path jar) {
    try {
      // The change time, since a copy may keep the modification time.
      Map<String, Object> file = Files.readAttributes(jar, "unix:size,ctime,ino");
      return new JarStamp(
          jar,
          (Long) requireNonNull(file.get("size")),
          (FileTime) requireNonNull(file.get("ctime")),
          String.valueOf(file.get("ino")),
          anyoneMayWrite(jar) || anyoneMayWrite(requireNonNull(jar.getParent())));
    } catch (IOException e) {
      // A dangling link, or just removed. Opening it gives the reason.
      return new JarStamp(jar, -1, FileTime.fromMillis(0), "", false);
    }
  }

  /** Returns whether a copy may still be writing to it. */
  boolean isRecent() {
    return changed.toInstant().isAfter(Instant.now().minus(RECENT));
  }

  private static boolean anyoneMayWrite(Path path) throws IOException {
    // Kubernetes gives a ConfigMap the mode 0777, on a mount that no one can write to.
    return Files.getPosixFilePermissions(path).contains(PosixFilePermission.OTHERS_WRITE)
        && Files.isWritable(path);
  }
}
