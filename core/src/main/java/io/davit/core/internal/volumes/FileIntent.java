package io.davit.core.internal.volumes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.lifecycle.HomeIntent;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The intent of a volume that was asked for directly, with no catalog or cluster to keep it. It
 * stays until the volume is deleted, since a repeated request finds the volume by its choices.
 */
final class FileIntent extends HomeIntent {
  private static final String FINISHED = "davit.io/finished";

  /**
   * A file version that release 0.1.0 refuses to read. That release has no {@code NameGuard}, so
   * abandoning an unfinished intent there could delete data that existed before.
   */
  private static final int UNFINISHED_VERSION = 2;

  private final HostServices host;
  private final Path file;

  FileIntent(HostServices host, String pluginId, String volumeName) {
    super(host.clock());
    this.host = host;
    file = host.home().resolve("intents").resolve(pluginId).resolve(Names.safe(volumeName, 100));
  }

  @Override
  public Map<String, String> choices() {
    return JsonFiles.read(file, UNFINISHED_VERSION)
        .map(stored -> JsonFiles.map(stored.path("choices")))
        .orElse(Map.of());
  }

  @Override
  public void remember(String key, String value) {
    // A try that has overrun its deadline may be writing too.
    host.locks()
        .run(
            "the intent " + file,
            () -> {
              Map<String, String> choices = new HashMap<>(choices());
              choices.put(key, value);
              ObjectNode stored = JsonFiles.create();
              if (!choices.containsKey(FINISHED)) {
                stored.put("version", UNFINISHED_VERSION);
              }
              JsonFiles.put(stored, "choices", choices);
              JsonFiles.write(file, stored);
            });
  }

  @Override
  public boolean hasNewName() {
    return false;
  }

  @Override
  public Optional<String> reasonToKeep() {
    return isFinished() ? Optional.of("it was finished; delete removes it") : Optional.empty();
  }

  @Override
  public void end() {
    if (!isFinished()) {
      remove();
    }
  }

  /** Notes that the volume has been handed out, and may hold data from now on. */
  void finish() {
    if (!isFinished()) {
      remember(FINISHED, "true");
    }
  }

  void remove() {
    PrivateFiles.delete(file);
  }

  private boolean isFinished() {
    return choices().containsKey(FINISHED);
  }
}
