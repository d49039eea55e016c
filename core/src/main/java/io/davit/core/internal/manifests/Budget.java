package io.davit.core.internal.manifests;

import io.davit.api.ErrorKind;

/** The limits on one command's input, and how much of them is used. They fit a 256 MB heap. */
final class Budget {
  static final int MAX_BYTES = 16 << 20;
  static final int MAX_VALUES = 1_000_000;
  static final int MAX_DEPTH = 64;
  static final int MAX_YAML_LINE = 2 << 20;

  private long bytes;
  private int values;

  int bytesLeft() {
    return (int) Math.max(0, MAX_BYTES - bytes);
  }

  boolean isSpent() {
    return bytes > MAX_BYTES || values > MAX_VALUES;
  }

  void spendBytes(int count) {
    bytes += count;
    if (bytes > MAX_BYTES) {
      throw ErrorKind.INVALID.error(
          "the input is larger than %d MiB, counting what aliases stand for; apply it in parts",
          MAX_BYTES >> 20);
    }
  }

  void spendValue(int depth) {
    if (depth > MAX_DEPTH) {
      throw ErrorKind.INVALID.error("the input is nested more than %d levels deep", MAX_DEPTH);
    }
    if (++values > MAX_VALUES) {
      throw ErrorKind.INVALID.error(
          "the input has more than %,d keys and values, counting what aliases stand for; apply it in parts",
          MAX_VALUES);
    }
  }
}
