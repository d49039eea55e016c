package io.davit.api;

/** A Secret that the runtime creates or updates for a volume. */
public final class PublishedSecret {
  private final ObjectRef ref;
  private final SecretData data;
  private final boolean shared;

  private PublishedSecret(ObjectRef ref, SecretData data, boolean shared) {
    this.ref = ref;
    this.data = data;
    this.shared = shared;
  }

  /** A Secret of this volume alone, which is removed with it. */
  public static PublishedSecret of(ObjectRef ref, SecretData data) {
    return new PublishedSecret(ref, data, false);
  }

  /** A Secret that other volumes use too, which stays when this one goes. */
  public static PublishedSecret shared(ObjectRef ref, SecretData data) {
    return new PublishedSecret(ref, data, true);
  }

  public ObjectRef ref() {
    return ref;
  }

  public SecretData data() {
    return data;
  }

  public boolean isShared() {
    return shared;
  }
}
