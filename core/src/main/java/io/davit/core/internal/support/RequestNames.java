package io.davit.core.internal.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;

/** The names under which callers ask for volumes and snapshots, which may be any short text. */
public final class RequestNames {
  private static final int MAX_BYTES = 253;

  private RequestNames() {}

  /** Takes what the name is for, such as "volume". */
  public static void check(String noun, String name) {
    int length = name.getBytes(UTF_8).length;
    if (length == 0 || length > MAX_BYTES) {
      throw ErrorKind.INVALID.error(
          "a %s's name has 1 to %d bytes, not %d", noun, MAX_BYTES, length);
    }
  }
}
