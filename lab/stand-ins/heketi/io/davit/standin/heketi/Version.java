package io.davit.standin.heketi;

/** Where Heketi's releases 6 to 10 differ, as their source has it. */
record Version(int major) {
  Version {
    if (major < 6 || major > 10) {
      throw new IllegalArgumentException("the stand-in knows Heketi 6 to 10");
    }
  }

  /** Version 6 starts a second delete beside the first. */
  boolean refusesASecondDelete() {
    return major >= 7;
  }

  /** Whether it throttles, counts its operations and marks those that a restart cut short. */
  boolean tracksOperations() {
    return major >= 8;
  }

  boolean hasMaintenanceMode() {
    return major >= 8;
  }

  /** How far a token's time of issue may be ahead of the server's clock. */
  long issueLeewaySeconds() {
    return major >= 8 ? 120 : 0;
  }

  boolean listsOperations() {
    return major >= 9;
  }

  /** Older ones only log it, and answer "No space". */
  boolean tellsThatANameIsTaken() {
    return major >= 9;
  }

  boolean limitsVolumesPerCluster() {
    return major >= 9;
  }

  boolean hidesAVolumeDuringItsDelete() {
    return major >= 9;
  }

  /** Returns what a delete job answers for a volume that has snapshots. */
  String snapshotRefusal(String volume, int snapshots) {
    return switch (major) {
      case 9 -> "all hosts failed (3 total, 3 tried)";
      case 10 ->
          "Unable to delete volume %1$s: volume delete: %1$s: failed: Cannot delete Volume %1$s ,as it has %2$d snapshots."
              .formatted(volume, snapshots);
      default ->
          "Unable to delete volume %s because it contains %d snapshots"
              .formatted(volume, snapshots);
    };
  }
}
