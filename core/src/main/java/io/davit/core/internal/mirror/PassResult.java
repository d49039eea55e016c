package io.davit.core.internal.mirror;

import io.davit.api.Sizes;
import java.time.Duration;

/**
 * What a pass that succeeded has found and done.
 *
 * @param incremental whether passes can copy while the source is in use
 * @param usedBytes the data in the source, without its holes
 * @param files the source's entries of every kind; 0 for a raw volume
 */
public record PassResult(
    boolean incremental, long usedBytes, long files, long copiedBytes, Duration took) {

  /** Returns how much it has copied, rounded up for people. */
  public String amount() {
    return copiedBytes == 0
        ? "no data"
        : Sizes.format(Sizes.roundUp(copiedBytes, copiedBytes < Sizes.MIB ? 1024 : Sizes.MIB));
  }
}
