package io.davit.api;

import io.davit.api.internal.Spelling;
import java.util.List;

/** How a volume may be shared, as in Kubernetes. */
public enum AccessMode {
  READ_WRITE_ONCE("ReadWriteOnce"),
  READ_ONLY_MANY("ReadOnlyMany"),
  READ_WRITE_MANY("ReadWriteMany"),
  /**
   * One target on one node. The runtime offers it for every plugin with {@link #READ_WRITE_ONCE}.
   */
  READ_WRITE_ONCE_POD("ReadWriteOncePod");

  private final String text;

  AccessMode(String text) {
    this.text = text;
  }

  /** Reads Kubernetes' spelling. */
  public static AccessMode parse(String text) {
    return Spelling.choose("access mode", text, List.of(values()));
  }

  /** Returns Kubernetes' spelling. */
  @Override
  public String toString() {
    return text;
  }
}
