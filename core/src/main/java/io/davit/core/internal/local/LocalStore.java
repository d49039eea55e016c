package io.davit.core.internal.local;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * A folder of volumes and snapshots: the home's own, or that of one installation below a class's
 * path.
 *
 * @param path empty for the home's
 */
record LocalStore(Path folder, Optional<Path> path) {
  /** An installation's id, then a digest of the path as its class spelt it. */
  static final String ID = "[0-9a-f]{12}-[0-9a-f]{12}";

  static final String FOLDER_PREFIX = "davit-";

  static LocalStore inHome(Path folder) {
    return new LocalStore(folder, Optional.empty());
  }

  static LocalStore below(Path path, String id) {
    return new LocalStore(path.resolve(FOLDER_PREFIX + id), Optional.of(path));
  }

  /** Returns what its volumes record, to be found without their class. */
  Map<String, String> attributes() {
    return path.map(given -> Map.of(LocalPaths.PATH.name(), given.toString())).orElse(Map.of());
  }

  boolean isOf(String installationId) {
    return id().stream().allMatch(id -> id.startsWith(installationId));
  }

  /** Returns what sets its handles apart from those of other stores; empty for the home's. */
  Optional<String> id() {
    return path.map(any -> String.valueOf(folder.getFileName()).substring(FOLDER_PREFIX.length()));
  }
}
