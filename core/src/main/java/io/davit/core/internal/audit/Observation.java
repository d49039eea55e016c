package io.davit.core.internal.audit;

import io.davit.core.claims.Finding;
import io.davit.core.internal.moving.OpenMove;
import java.util.Optional;

/**
 * A finding as a value, so that one seen twice is reported once. A plugin id or a handle that is
 * not known is empty text.
 */
record Observation(
    Verdict verdict,
    String plugin,
    String name,
    String volumeHandle,
    String detail,
    boolean isAboutSnapshots)
    implements Finding {
  static Finding of(OpenMove move) {
    return new Observation(Verdict.MOVING, "", "claim " + move.claim(), "", move.describe(), false);
  }

  @Override
  public Optional<String> pluginId() {
    return plugin.isEmpty() ? Optional.empty() : Optional.of(plugin);
  }

  @Override
  public Optional<String> handle() {
    return volumeHandle.isEmpty() ? Optional.empty() : Optional.of(volumeHandle);
  }
}
