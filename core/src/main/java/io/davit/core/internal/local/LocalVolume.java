package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Names;
import io.davit.api.Sizes;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.api.host.MountEntry;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * One volume's folder: {@code data/} or {@code disk.img}, and {@code volume.json}. That is written
 * last, and a delete first renames it, so half a volume never passes for a whole one.
 */
record LocalVolume(HostFiles files, Path folder) {
  private static final String HANDLE_PREFIX = "v1:";
  private static final int MAX_NAME_LENGTH = 100;

  /** Returns the folder that holds every volume's folder. */
  static Path parent(Host host) {
    return host.directory().resolve("volumes");
  }

  static LocalVolume named(HostFiles files, Path parent, String name) {
    return new LocalVolume(files, parent.resolve(Names.safe(name, MAX_NAME_LENGTH)));
  }

  static boolean isHandle(String handle) {
    return handle.matches(HANDLE_PREFIX + "[a-z0-9][-a-z0-9]*");
  }

  static LocalVolume withHandle(HostFiles files, Path parent, String handle) {
    if (!isHandle(handle)) {
      throw ErrorKind.NOT_FOUND.error("\"%s\" is not the handle of a local volume", handle);
    }
    return new LocalVolume(files, parent.resolve(handle.substring(HANDLE_PREFIX.length())));
  }

  /** Returns every volume's folder, whole or not, without such entries as {@code lost+found}. */
  static List<LocalVolume> all(HostFiles files, Path parent) {
    return files.list(parent).stream()
        .map(folder -> new LocalVolume(files, folder))
        .filter(volume -> isHandle(volume.handle()) && !Files.isRegularFile(volume.folder))
        .toList();
  }

  String handle() {
    return HANDLE_PREFIX + folder.getFileName();
  }

  Path directory() {
    return folder.resolve("data");
  }

  Path image() {
    return folder.resolve("disk.img");
  }

  Optional<LocalFacts> facts() {
    return files.read(factsFile()).map(content -> LocalFacts.parse(factsFile(), content));
  }

  /** Returns the facts of a whole volume. Every use of the data starts here. */
  LocalFacts requireFacts() {
    Optional<LocalFacts> facts = facts();
    Optional<String> damage = damage(facts);
    if (damage.isPresent()) {
      throw ErrorKind.NOT_FOUND.error("%s", damage.get());
    }
    return facts.orElseThrow();
  }

  /** Says why this is not a whole volume, unless it is. */
  Optional<String> damage() {
    return damage(facts());
  }

  private Optional<String> damage(Optional<LocalFacts> recorded) {
    if (recorded.isEmpty()) {
      return Optional.of(
          isPresent() && !isBeingDeleted()
              ? "%s is missing: restore it, or move the folder away".formatted(factsFile())
              : "there is no local volume at "
                  + folder
                  + (isBeingDeleted() ? ", only what a delete has left" : ""));
    }
    LocalFacts facts = recorded.get();
    Path data = facts.isDirectory() ? directory() : image();
    Optional<BasicFileAttributes> found =
        attributes(data).filter(file -> file.isDirectory() == facts.isDirectory());
    if (found.isEmpty()) {
      return Optional.of(
          "the data of volume %s has gone: restore %s, or delete the volume"
              .formatted(facts.name(), data));
    }
    if (!facts.isDirectory() && found.get().size() < facts.sizeBytes()) {
      return Optional.of(
          "%s has been cut from %d bytes to %d: restore it, or delete the volume"
              .formatted(data, facts.sizeBytes(), found.get().size()));
    }
    return Optional.empty();
  }

  ListedVolume listed() {
    Optional<LocalFacts> facts = facts();
    ListedVolume listed =
        ListedVolume.of(
            handle(), facts.map(LocalFacts::name).orElse(String.valueOf(folder.getFileName())));
    return damage(facts).map(listed::withDamage).orElse(listed);
  }

  boolean isPresent() {
    return attributes(folder, LinkOption.NOFOLLOW_LINKS).isPresent();
  }

  /** Returns whether a delete has begun and not ended. */
  boolean isBeingDeleted() {
    return Files.exists(deletingFile()) && !Files.exists(factsFile());
  }

  /** Returns whether there is data with no record. A provision that was cut short leaves none. */
  boolean hasUnrecordedData(Commands commands) {
    try {
      return !Files.exists(factsFile())
          && !isBeingDeleted()
          && (holdsFiles() || holdsBytes(commands));
    } catch (IOException e) {
      throw files.failure("read", folder, e);
    }
  }

  void record(LocalFacts facts) {
    files.write(factsFile(), facts.toBytes());
  }

  void createDirectory(int mode) {
    files.createDirectories(directory());
    try {
      Files.setAttribute(directory(), "unix:mode", mode);
    } catch (IOException e) {
      throw files.failure("create", directory(), e);
    }
  }

  /** Creates or lengthens the image, never shortening it, and returns its size. */
  long growImage(long sizeBytes) {
    files.createDirectories(folder);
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
      throw files.failure("grow", image(), e);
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

  void markDeleting() throws IOException {
    if (Files.exists(factsFile(), LinkOption.NOFOLLOW_LINKS)) {
      try {
        Files.move(factsFile(), deletingFile(), StandardCopyOption.ATOMIC_MOVE);
      } catch (IOException e) {
        // Some file systems refuse even a rename when they are full.
        Files.delete(factsFile());
      }
    }
  }

  private Path factsFile() {
    return folder.resolve("volume.json");
  }

  private Path deletingFile() {
    return folder.resolve("deleting");
  }

  private boolean holdsFiles() throws IOException {
    if (!Files.isDirectory(directory())) {
      return false;
    }
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory())) {
      return entries.iterator().hasNext();
    }
  }

  private boolean holdsBytes(Commands commands) throws IOException {
    if (!Files.isRegularFile(image())) {
      return false;
    }
    // Without blocks only the start is read, in case the file system does not count them.
    boolean onlyStart = hasNoBlocks(commands);
    byte[] zeros = new byte[1 << 20];
    byte[] block = new byte[zeros.length];
    try (InputStream in = Files.newInputStream(image())) {
      for (int length = in.read(block); length >= 0; length = onlyStart ? -1 : in.read(block)) {
        if (!Arrays.equals(block, 0, length, zeros, 0, length)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Reading all of a sparse terabyte would pass any deadline, and Java cannot count its blocks. */
  private boolean hasNoBlocks(Commands commands) {
    Command count = Command.of("stat", "-L", "-c", "%b", image().toString());
    return commands.has("stat") && commands.run(count).stdout().strip().equals("0");
  }

  /** A file that cannot be looked at is an error, where {@link Files#exists} would call it gone. */
  private Optional<BasicFileAttributes> attributes(Path path, LinkOption... options) {
    try {
      return Optional.of(Files.readAttributes(path, BasicFileAttributes.class, options));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw files.failure("read", path, e);
    }
  }
}
