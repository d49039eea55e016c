package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Sizes;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.LoopDevices;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * One volume's folder: {@code data/} or {@code disk.img}, and {@code volume.json}. That is written
 * last and removed first, so a volume is either whole or absent.
 */
record LocalVolume(Path folder) {
  static final String DIRECTORY = "directory";
  static final String RAW = "block";

  private static final String HANDLE_PREFIX = "v1:";
  private static final int MAX_NAME_LENGTH = 100;

  /** What a finished volume is; the kind is {@link #DIRECTORY}, {@link #RAW} or a file system. */
  record Facts(String name, String kind, long sizeBytes) {
    boolean isDirectory() {
      return kind.equals(DIRECTORY);
    }
  }

  /** Returns the folder that holds every volume's folder. */
  static Path parent(Host host) {
    return host.directory().resolve("volumes");
  }

  static LocalVolume named(Path parent, String name) {
    return new LocalVolume(parent.resolve(Names.safe(name, MAX_NAME_LENGTH)));
  }

  static LocalVolume withHandle(Path parent, String handle) {
    if (!handle.matches(HANDLE_PREFIX + "[a-z0-9][-a-z0-9]*")) {
      throw ErrorKind.NOT_FOUND.error("\"%s\" is not the handle of a local volume", handle);
    }
    return new LocalVolume(parent.resolve(handle.substring(HANDLE_PREFIX.length())));
  }

  static List<LocalVolume> all(Path parent) {
    return PrivateFiles.list(parent).stream().map(LocalVolume::new).toList();
  }

  String handle() {
    return HANDLE_PREFIX + PrivateFiles.name(folder);
  }

  Path directory() {
    return folder.resolve("data");
  }

  Path image() {
    return folder.resolve("disk.img");
  }

  List<String> loopDevices(Commands commands) {
    return Files.exists(image())
        ? LoopDevices.on(commands, image()).stream().map(Path::toString).toList()
        : List.of();
  }

  Optional<Facts> facts() {
    return JsonFiles.read(factsFile())
        .map(
            json ->
                new Facts(
                    json.path("name").asText(),
                    json.path("kind").asText(),
                    json.path("sizeBytes").asLong()));
  }

  Facts requireFacts() {
    return facts()
        .orElseThrow(() -> ErrorKind.NOT_FOUND.error("there is no local volume at %s", folder));
  }

  void record(Facts facts) {
    JsonFiles.write(
        factsFile(),
        JsonFiles.create()
            .put("name", facts.name)
            .put("kind", facts.kind)
            .put("sizeBytes", facts.sizeBytes));
  }

  void createDirectory(int mode) {
    try {
      Files.setAttribute(PrivateFiles.createDirectories(directory()), "unix:mode", mode);
    } catch (IOException e) {
      throw PrivateFiles.failure("create", directory(), e);
    }
  }

  /** Creates or lengthens the image, never shortening it, and returns its size. */
  long growImage(long sizeBytes) {
    PrivateFiles.createDirectories(folder);
    try (RandomAccessFile file = new RandomAccessFile(image().toFile(), "rw")) {
      if (file.length() < sizeBytes) {
        file.setLength(sizeBytes);
        file.getFD().sync();
      }
      return file.length();
    } catch (IOException e) {
      if (String.valueOf(e.getMessage()).matches("File too large|Invalid argument")) {
        throw ErrorKind.OUT_OF_RANGE.error(
            "this machine's file system cannot hold an image of %s", Sizes.format(sizeBytes));
      }
      throw PrivateFiles.failure("grow", image(), e);
    }
  }

  /** Returns whether a mount lies inside the volume, or is a bind of part of it. */
  boolean isTouchedBy(MountEntry entry) {
    // A root is relative to its file system, which may start anywhere above the home.
    String tail = "/" + folder.subpath(folder.getNameCount() - 3, folder.getNameCount()) + "/";
    int end = (entry.root() + "/").indexOf(tail);
    return entry.target().startsWith(folder)
        || (end >= 0
            && folder.toString().endsWith(entry.root().substring(0, end + tail.length() - 1)));
  }

  void remove() {
    try {
      Files.deleteIfExists(factsFile());
      if (Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
        removeTree(folder);
      }
    } catch (IOException e) {
      throw PrivateFiles.failure("remove", folder, e);
    }
  }

  private Path factsFile() {
    return folder.resolve("volume.json");
  }

  private static void removeTree(Path root) throws IOException {
    Deque<Path> pending = new ArrayDeque<>(List.of(root));
    while (!pending.isEmpty()) {
      Path path = pending.getFirst();
      int before = pending.size();
      if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
        // Tools such as Go's leave directories that even their owner may not change.
        if (!Files.isWritable(path) || !Files.isReadable(path) || !Files.isExecutable(path)) {
          Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(path)) {
          entries.forEach(pending::addFirst);
        }
      }
      if (pending.size() == before) {
        Files.deleteIfExists(pending.removeFirst());
      }
    }
  }
}
