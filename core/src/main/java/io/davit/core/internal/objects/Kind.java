package io.davit.core.internal.objects;

/** The kinds of object that Davit keeps, in the order in which they are applied. */
public enum Kind {
  SECRET("Secret", "secret"),
  ENDPOINTS("Endpoints", "endpoints"),
  CLASS("StorageClass", "class"),
  SNAPSHOT_CLASS("VolumeSnapshotClass", "snapshotclass"),
  VOLUME("PersistentVolume", "volume"),
  CLAIM("PersistentVolumeClaim", "claim"),
  SNAPSHOT("VolumeSnapshot", "snapshot");

  public static final String SNAPSHOT_GROUP = "snapshot.storage.k8s.io";

  private final String kubernetesName;
  private final String word;

  Kind(String kubernetesName, String word) {
    this.kubernetesName = kubernetesName;
    this.word = word;
  }

  /** Returns the value of an object's {@code kind} field. */
  public String kubernetesName() {
    return kubernetesName;
  }

  public String apiVersion() {
    return switch (this) {
      case CLASS -> "storage.k8s.io/v1";
      case SNAPSHOT, SNAPSHOT_CLASS -> SNAPSHOT_GROUP + "/v1";
      case SECRET, ENDPOINTS, VOLUME, CLAIM -> "v1";
    };
  }

  public boolean isNamespaced() {
    return this != CLASS && this != SNAPSHOT_CLASS && this != VOLUME;
  }

  @Override
  public String toString() {
    return word;
  }
}
