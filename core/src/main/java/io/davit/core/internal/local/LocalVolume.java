package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Names;
import io.davit.api.Sizes;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.api.host.MountEntry;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One volume's folder: {@code data/} or {@code disk.img}, and {@code volume.json}. That is written
 * last, and a delete first renames it, so half a volume never passes for a whole one. A snapshot's
 * folder is the same, with {@code snapshot.json}.
 *
 * @param key the part of the handle that names the folder
 */
record LocalVolume(HostFiles files, LocalStore store, Role role, String key, Path folder) {
  private static final String KEY = "[a-z0-9][-a-z0-9]*";
  private static final Predicate<String> IS_KEY = Pattern.compile(KEY).asMatchPredicate();
  private static final int MAX_NAME_LENGTH = 100;

  /** Leaves room in a handle for the store's id. */
  private static final int MAX_NAME_LENGTH_ON_PATH = 90;

  /** Release 0.1.0 takes every folder for a volume unless its name starts with a dot. */
  private static final String PARTIAL_PREFIX = ".partial-";

  /** A key holds neither a colon nor a dot, so no handle reaches a folder of the other role. */
  enum Role {
    VOLUME("volume", "", ""),
    SNAPSHOT("snapshot", "snapshot:", ".snapshot-");

    private final String noun;
    private final String tag;
    private final String folderPrefix;

    Role(String noun, String tag, String folderPrefix) {
      this.noun = noun;
      this.tag = tag;
      this.folderPrefix = folderPrefix;
    }

    /** Returns the id of the store that a handle names; empty for one in the home. */
    Optional<String> storeIdIn(String handle) {
      Matcher parts =
          Pattern.compile("v2:" + tag + "(" + LocalStore.ID + "):" + KEY).matcher(handle);
      return parts.matches() ? Optional.of(parts.group(1)) : Optional.empty();
    }

    /**
     * Release 0.1.0 refuses version 2, where it would look in the home and find the volume gone.
     */
    private String handlePrefix(LocalStore store) {
      return store.id().map(id -> "v2:" + tag + id + ":").orElse("v1:" + tag);
    }
  }

  /** Returns the folder of the home's own store. */
  static Path parent(Host host) {
    return host.directory().resolve("volumes");
  }

  static LocalVolume named(HostFiles files, LocalStore store, Role role, String name) {
    int length = store.id().isEmpty() ? MAX_NAME_LENGTH : MAX_NAME_LENGTH_ON_PATH;
    return withKey(files, store, role, Names.safe(name, length));
  }

  /** Returns empty if the text is not a handle of this role and store. */
  static Optional<LocalVolume> find(HostFiles files, LocalStore store, Role role, String handle) {
    return keyAfter(role.handlePrefix(store), handle).map(key -> withKey(files, store, role, key));
  }

  /** Returns all of a role, whole or not, without such entries as {@code lost+found}. */
  static List<LocalVolume> all(HostFiles files, LocalStore store, Role role) {
    Path parent = store.folder();
    try (Stream<Path> entries = Files.list(parent)) {
      return entries
          .map(entry -> String.valueOf(entry.getFileName()))
          .flatMap(
              name ->
                  keyAfter(role.folderPrefix, name)
                      .filter(key -> !Files.isRegularFile(parent.resolve(name)))
                      .or(() -> keyAfter(PARTIAL_PREFIX + role.folderPrefix, name))
                      .stream())
          .distinct()
          .sorted()
          .map(key -> withKey(files, store, role, key))
          .toList();
    } catch (NoSuchFileException e) {
      return List.of();
    } catch (IOException e) {
      throw files.failure("list", parent, e);
    }
  }

  static LocalVolume withKey(HostFiles files, LocalStore store, Role role, String key) {
    return new LocalVolume(
        files, store, role, key, store.folder().resolve(role.folderPrefix + key));
  }

  private static Optional<String> keyAfter(String prefix, String text) {
    return Optional.of(text)
        .filter(whole -> whole.startsWith(prefix))
        .map(whole -> whole.substring(prefix.length()))
        .filter(IS_KEY);
  }

  /** Returns the same volume in another folder. */
  LocalVolume at(Path other) {
    return new LocalVolume(files, store, role, key, other);
  }

  String handle() {
    return role.handlePrefix(store) + key;
  }

  /** Returns the folder of the {@link PartialCopy} that is to become this one. */
  Path partial() {
    return folder.resolveSibling(PARTIAL_PREFIX + folder.getFileName());
  }

  Path data(LocalFacts facts) {
    return facts.isDirectory() ? directory() : image();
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
    if (!isPresent() && Files.exists(partial())) {
      return Optional.of("there is only an unfinished copy, in " + partial());
    }
    if (recorded.isEmpty()) {
      return Optional.of(
          isPresent() && !isBeingDeleted()
              ? "%s is missing: restore it, or move the folder away".formatted(factsFile())
              : "there is no local %s at ".formatted(role.noun)
                  + folder
                  + (isBeingDeleted() ? ", only what a delete has left" : ""));
    }
    LocalFacts facts = recorded.get();
    Path data = data(facts);
    Optional<BasicFileAttributes> found =
        attributes(data).filter(file -> file.isDirectory() == facts.isDirectory());
    if (found.isEmpty()) {
      return Optional.of(
          "the data of %s %s has gone: restore %s, or delete the %s"
              .formatted(role.noun, facts.name(), data, role.noun));
    }
    if (!facts.isDirectory() && found.get().size() < facts.sizeBytes()) {
      return Optional.of(
          "%s has been cut from %d bytes to %d: restore it, or delete the %s"
              .formatted(data, facts.sizeBytes(), found.get().size(), role.noun));
    }
    return Optional.empty();
  }

  /** Returns the size that it has or, as an unfinished copy, will have. */
  long promisedBytes() {
    Optional<LocalFacts> whole = facts();
    if (whole.isPresent()) {
      return whole.get().sizeBytes();
    }
    // In this order, since a copy gets its record before it loses its promise.
    long asCopy = PartialCopy.promisedBytes(files, this);
    return facts().map(LocalFacts::sizeBytes).orElse(asCopy);
  }

  ListedVolume listed() {
    Optional<LocalFacts> facts = facts();
    ListedVolume listed = ListedVolume.of(handle(), facts.map(LocalFacts::name).orElse(key));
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
          && (holdsFiles()
              || (Files.isRegularFile(image())
                  && new LocalImage(commands, files, image()).holdsBytes()));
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
    int names = folder.getNameCount();
    String tail = "/" + folder.subpath(Math.max(0, names - 3), names) + "/";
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

  Path factsFile() {
    return folder.resolve(role.noun + ".json");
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
