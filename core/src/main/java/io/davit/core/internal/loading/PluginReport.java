package io.davit.core.internal.loading;

import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.StorageException;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** A plugin's status at one moment. It holds nothing of a plugin that is not loaded. */
record PluginReport(
    String id,
    String version,
    Optional<Path> jar,
    State state,
    Optional<String> failure,
    Optional<PluginInfo> declared,
    Set<Capability> capabilities)
    implements PluginStatus {

  static PluginReport failed(PluginSource source, String reason) {
    return notLoaded(source, State.FAILED, reason);
  }

  static Optional<PluginReport> ifDisabled(PluginSource source) {
    return source.whyDisabled().map(reason -> notLoaded(source, State.DISABLED, reason));
  }

  private static PluginReport notLoaded(PluginSource source, State state, String reason) {
    return new PluginReport(
        source.id(),
        source.version(),
        source.path(),
        state,
        Optional.of(reason),
        Optional.empty(),
        Set.of());
  }

  static PluginReport unloaded(PluginStatus last) {
    return new PluginReport(
        last.id(),
        last.version(),
        last.jar(),
        State.UNLOADED,
        Optional.empty(),
        Optional.empty(),
        Set.of());
  }

  @Override
  public PluginInfo info() {
    return declared.orElseThrow(() -> new StorageException(ErrorKind.UNAVAILABLE, toString()));
  }

  @Override
  public String toString() {
    return "plugin "
        + id
        + jar.map(path -> " (" + path + ")").orElse("")
        + failure
            .map(reason -> " is not loaded: " + reason)
            .orElse(" is " + state.name().toLowerCase(Locale.ROOT));
  }
}
