package io.davit.core.internal.volumes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.core.Intent;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * The choices for a volume that was asked for directly, with no catalog or cluster to keep them.
 */
record FileIntent(Path file) implements Intent {
  private static final String FINISHED = "davit.io/finished";

  static FileIntent of(PluginCall call, String volumeName) {
    return new FileIntent(
        call.host()
            .home()
            .resolve("intents")
            .resolve(call.plugin().id())
            .resolve(Names.safe(volumeName, 100)));
  }

  @Override
  public Map<String, String> choices() {
    return JsonFiles.read(file)
        .map(stored -> JsonFiles.map(stored.path("choices")))
        .orElse(Map.of());
  }

  @Override
  public void remember(String key, String value) {
    Map<String, String> choices = new HashMap<>(choices());
    choices.put(key, value);
    ObjectNode stored = JsonFiles.create();
    JsonFiles.put(stored, "choices", choices);
    JsonFiles.write(file, stored);
  }

  /** Notes that the volume has been handed out, and may hold data from now on. */
  void finish() {
    if (!isFinished()) {
      remember(FINISHED, "true");
    }
  }

  boolean isFinished() {
    return choices().containsKey(FINISHED);
  }

  void forget() {
    PrivateFiles.delete(file);
  }
}
