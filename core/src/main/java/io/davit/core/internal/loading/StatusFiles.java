package io.davit.core.internal.loading;

import io.davit.api.StorageException;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.pf4j.DefaultPluginStatusProvider;

/**
 * A folder's {@code enabled.txt} and {@code disabled.txt}. PF4J's own reader takes a blank line for
 * an id, which would disable every plugin, and misses an id that has a blank after it.
 */
record StatusFiles(Set<String> enabled, Set<String> disabled, Optional<String> unreadable) {
  static final StatusFiles NONE = new StatusFiles(Set.of(), Set.of(), Optional.empty());

  static StatusFiles in(Path folder) {
    try {
      return new StatusFiles(
          ids(DefaultPluginStatusProvider.getEnabledFilePath(folder)),
          ids(DefaultPluginStatusProvider.getDisabledFilePath(folder)),
          Optional.empty());
    } catch (StorageException e) {
      return new StatusFiles(Set.of(), Set.of(), Optional.of(e.getMessage()));
    }
  }

  boolean names(String name) {
    return enabled.contains(name) || disabled.contains(name);
  }

  Optional<String> whyDisabled(String id) {
    if (disabled.contains(id)) {
      return Optional.of("disabled.txt names it");
    }
    return enabled.isEmpty() || enabled.contains(id)
        ? Optional.empty()
        : Optional.of("enabled.txt does not name it");
  }

  private static Set<String> ids(Path file) {
    return PrivateFiles.read(file).stream()
        .flatMap(NameList::parse)
        .collect(Collectors.toUnmodifiableSet());
  }
}
