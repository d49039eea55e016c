package io.davit.core.kubernetes;

import io.davit.api.ObjectRef;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Who uses a cluster's claim, and whether that works. Davit implements this interface, which may
 * gain default methods.
 */
public interface ClaimHealth {
  ObjectRef claim();

  /** Returns the names of the pods that use it and have not ended. */
  List<String> pods();

  /** Returns the nodes of those pods. */
  List<String> nodes();

  /** Returns what its files take, if an agent has measured that. */
  OptionalLong usedBytes();

  Health health();

  /** Returns the step that keeps it from working or from being checked, and why. */
  Optional<String> reason();

  /** Returns where its data is, meant for people. */
  Optional<String> location();
}
