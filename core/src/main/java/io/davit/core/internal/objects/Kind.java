package io.davit.core.internal.objects;

/** The kinds of object that Davit keeps, in the order in which they are applied. */
public enum Kind {
  SECRET("Secret", "secret"),
  ENDPOINTS("Endpoints", "endpoints"),
  CLASS("StorageClass", "class"),
  VOLUME("PersistentVolume", "volume"),
  CLAIM("PersistentVolumeClaim", "claim");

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
    return this == CLASS ? "storage.k8s.io/v1" : "v1";
  }

  public boolean isNamespaced() {
    return this != CLASS && this != VOLUME;
  }

  @Override
  public String toString() {
    return word;
  }
}
