package io.davit.api.internal;

import io.davit.api.Secret;
import java.util.Collection;
import java.util.Comparator;

/** Takes known secrets out of text. */
public final class Masking {
  private Masking() {}

  /** Masks the longest first, so that a secret that contains another leaves no remainder. */
  public static String mask(String text, Collection<Secret> secrets) {
    String masked = text;
    for (String value :
        secrets.stream()
            .map(secret -> secret.reveal().strip())
            .filter(value -> !value.isEmpty())
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList()) {
      masked = masked.replace(value, Secret.MASK);
    }
    return masked;
  }
}
