package io.davit.core.internal.objects;

import java.util.List;

/** The kinds of object that Davit keeps, in the order in which they are applied. */
public enum Kind {
  SECRET("Secret", "secret", "secrets"),
  ENDPOINTS("Endpoints", "endpoints", "ep"),
  CLASS("StorageClass", "class", "classes", "sc", "storageclass", "storageclasses"),
  VOLUME("PersistentVolume", "volume", "volumes", "pv", "persistentvolume", "persistentvolumes"),
  CLAIM(
      "PersistentVolumeClaim",
      "claim",
      "claims",
      "pvc",
      "persistentvolumeclaim",
      "persistentvolumeclaims");

  private final String kubernetesName;
  private final String words;

  Kind(String kubernetesName, String... words) {
    this.kubernetesName = kubernetesName;
    this.words = String.join(" ", words);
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

  /** Returns what the command line calls it, our own word first. */
  public List<String> words() {
    return List.of(words.split(" "));
  }

  @Override
  public String toString() {
    return words().get(0);
  }
}
