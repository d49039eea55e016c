package io.davit.api;

import java.util.OptionalLong;

/**
 * Says that a snapshot, restore or clone is going well and has not ended. Its kind is {@link
 * ErrorKind#BUSY}, so the request is kept. Davit shows the figures as progress, and soon repeats
 * the call.
 */
public final class CopyInProgressException extends StorageException {
  private static final long serialVersionUID = 1L;

  private final long doneBytes;
  private final long totalBytes;

  /**
   * Reports how far the copy has come.
   *
   * @param totalBytes 0 if it is not known
   */
  public CopyInProgressException(long doneBytes, long totalBytes) {
    super(
        ErrorKind.BUSY,
        "still copying: %s%s so far"
            .formatted(
                Sizes.format(Math.max(0, doneBytes)),
                totalBytes > 0 ? " of " + Sizes.format(totalBytes) : ""));
    this.doneBytes = Math.max(0, doneBytes);
    this.totalBytes = totalBytes;
  }

  public long doneBytes() {
    return doneBytes;
  }

  /** Returns how much there is to copy in all, if that is known. */
  public OptionalLong totalBytes() {
    return totalBytes > 0 ? OptionalLong.of(totalBytes) : OptionalLong.empty();
  }
}
