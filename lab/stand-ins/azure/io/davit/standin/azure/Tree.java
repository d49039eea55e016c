package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The files of a share or a snapshot, by path; the root's is empty. If an SMB server has a folder
 * for the share, every write goes there too, and a snapshot holds what is in that folder.
 */
final class Tree {
  final NavigableMap<String, Item> items = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /** The last copy to each file. */
  final Map<String, Copies.Copy> copies = new HashMap<>();

  /** Security descriptors by key. A key means nothing in another share. */
  private final Map<String, String> permissions = new HashMap<>();

  private final Optional<Path> folder;

  Tree(Optional<Path> folder) {
    this.folder = folder;
    items.put("", Item.newDirectory());
  }

  Item get(String path, boolean directory) {
    require(items.containsKey(parent(path)), 404, "ParentNotFound");
    Item item = items.get(path);
    require(item != null && item.directory() == directory, 404, "ResourceNotFound");
    return item;
  }

  /** Adds or replaces an item, which changes its directory's times. */
  void create(String path, Item item) {
    Item parent = items.get(parent(path));
    require(parent != null && parent.directory(), 404, "ParentNotFound");
    require(
        items.getOrDefault(path, item).directory() == item.directory(),
        409,
        "ResourceTypeMismatch");
    items.put(parent(path), parent.writtenNow());
    set(path, item);
  }

  void set(String path, Item item) {
    items.put(path, item);
    folder.ifPresent(root -> write(root.resolve(path), item));
  }

  List<String> children(String directory) {
    return items.keySet().stream()
        .filter(path -> !path.isEmpty() && parent(path).equalsIgnoreCase(directory))
        .toList();
  }

  long usedBytes() {
    return items.values().stream().mapToLong(item -> item.content().length()).sum();
  }

  String keyOf(String permission) {
    String key = UUID.nameUUIDFromBytes((hashCode() + permission).getBytes(ISO_8859_1)).toString();
    permissions.put(key, permission);
    return key;
  }

  String permission(String key) {
    Refusal.requireHeader(permissions.containsKey(key), "x-ms-file-permission-key");
    return permissions.get(key);
  }

  Tree snapshot() {
    Tree frozen = new Tree(Optional.empty());
    folder.ifPresentOrElse(frozen::read, () -> frozen.items.putAll(items));
    return frozen;
  }

  private void read(Path root) {
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.toList()) {
        Item item =
            Files.isDirectory(path)
                ? Item.newDirectory()
                : Item.newFile(Files.readString(path, ISO_8859_1));
        Instant time = Files.getLastModifiedTime(path).toInstant();
        items.put(
            root.relativize(path).toString(),
            item.with(item.attributes(), new Item.Times(time, time, time), item.permission()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(Path path, Item item) {
    try {
      if (!item.directory()) {
        Files.writeString(path, item.content(), ISO_8859_1);
      } else if (!Files.isDirectory(path)) {
        Files.createDirectory(path);
      }
      Files.setAttribute(path, "unix:mode", item.directory() ? 0777 : 0666);
      Files.setLastModifiedTime(path, FileTime.from(item.times().written()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String parent(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('/')));
  }
}
