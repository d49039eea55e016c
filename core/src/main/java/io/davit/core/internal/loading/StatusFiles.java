package io.davit.core.internal.loading;

import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.pf4j.DefaultPluginStatusProvider;
import org.pf4j.PluginRuntimeException;
import org.pf4j.PluginStatusProvider;

/**
 * A folder's {@code enabled.txt} and {@code disabled.txt}. PF4J's own reader takes a blank line for
 * an id, which would disable every plugin, and misses an id that has a blank after it.
 */
record StatusFiles(Set<String> enabled, Set<String> disabled) implements PluginStatusProvider {
  static final StatusFiles NONE = new StatusFiles(Set.of(), Set.of());

  static StatusFiles in(Path folder) {
    return new StatusFiles(
        ids(DefaultPluginStatusProvider.getEnabledFilePath(folder)),
        ids(DefaultPluginStatusProvider.getDisabledFilePath(folder)));
  }

  Optional<String> whyDisabled(String id) {
    if (disabled.contains(id)) {
      return Optional.of("disabled.txt names it");
    }
    return enabled.isEmpty() || enabled.contains(id)
        ? Optional.empty()
        : Optional.of("enabled.txt does not name it");
  }

  @Override
  public boolean isPluginDisabled(String id) {
    return whyDisabled(id).isPresent();
  }

  @Override
  public void disablePlugin(String id) {
    throw readOnly();
  }

  @Override
  public void enablePlugin(String id) {
    throw readOnly();
  }

  private static PluginRuntimeException readOnly() {
    return new PluginRuntimeException("only the operator changes enabled.txt and disabled.txt");
  }

  private static Set<String> ids(Path file) {
    return PrivateFiles.read(file).stream()
        .flatMap(NameList::parse)
        .collect(Collectors.toUnmodifiableSet());
  }
}
