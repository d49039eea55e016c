package io.davit.api;

/** A volume's real size after growth, and whether a node has work left. */
public final class Expansion {
  private final long sizeBytes;
  private final boolean nodeStepNeeded;

  private Expansion(long sizeBytes, boolean nodeStepNeeded) {
    this.sizeBytes = sizeBytes;
    this.nodeStepNeeded = nodeStepNeeded;
  }

  /** The new space can be used at once. */
  public static Expansion complete(long sizeBytes) {
    return new Expansion(sizeBytes, false);
  }

  /** The device and its file system must still grow where the volume is mounted. */
  public static Expansion pendingOnNode(long sizeBytes) {
    return new Expansion(sizeBytes, true);
  }

  public long sizeBytes() {
    return sizeBytes;
  }

  public boolean nodeStepNeeded() {
    return nodeStepNeeded;
  }
}
