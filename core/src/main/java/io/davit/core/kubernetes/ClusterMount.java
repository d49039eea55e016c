package io.davit.core.kubernetes;

import io.davit.api.ObjectRef;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A mount on a cluster's node, or a node whose mounts are not known. Davit implements this
 * interface, which may gain default methods.
 */
public interface ClusterMount {
  String node();

  /** Returns the path on the node; empty if its agent is silent, or has no record of this mount. */
  Optional<String> target();

  Optional<String> volumeName();

  Optional<ObjectRef> claim();

  Optional<ObjectRef> pod();

  boolean isReadOnly();

  /** Returns what the volume's files take, if that was measured. */
  OptionalLong usedBytes();

  Health health();

  /** Returns why its health is not {@link Health#OK}. */
  Optional<String> reason();
}
