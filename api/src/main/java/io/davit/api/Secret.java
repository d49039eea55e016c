package io.davit.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A value that prints masked, so that reading it takes a deliberate call. */
public final class Secret {
  /** What stands for a secret in any text. */
  public static final String MASK = "[hidden]";

  private final byte[] value;

  private Secret(byte[] value) {
    this.value = value;
  }

  public static Secret of(String text) {
    return new Secret(text.getBytes(UTF_8));
  }

  public static Secret of(byte[] bytes) {
    return new Secret(bytes.clone());
  }

  /** Returns the value as UTF-8 text. */
  public String reveal() {
    return new String(value, UTF_8);
  }

  public byte[] revealBytes() {
    return value.clone();
  }

  public boolean isEmpty() {
    return value.length == 0;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Secret secret && MessageDigest.isEqual(value, secret.value);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(value);
  }

  @Override
  public String toString() {
    return MASK;
  }
}
