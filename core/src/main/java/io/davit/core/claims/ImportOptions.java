package io.davit.core.claims;

import io.davit.api.ErrorKind;
import java.util.OptionalLong;

/**
 * How {@link Archives#importInto} goes about it. Each {@code with} method returns a changed copy.
 */
public final class ImportOptions {
  private final boolean restart;
  private final OptionalLong rawSizeBytes;

  private ImportOptions(boolean restart, OptionalLong rawSizeBytes) {
    this.restart = restart;
    this.rawSizeBytes = rawSizeBytes;
  }

  public static ImportOptions defaults() {
    return new ImportOptions(false, OptionalLong.empty());
  }

  /**
   * Erases the volume first, if the last import into it did not finish. Any other volume that is
   * not empty is still refused. A cluster's claim also needs the annotation that the refusal names,
   * since a pod may have written to it.
   */
  public ImportOptions withRestart(boolean value) {
    return new ImportOptions(value, rawSizeBytes);
  }

  /**
   * Gives the length of a raw volume's stream. By default it must be as long as the volume, and
   * must not look like a tar archive or a compressed file.
   */
  public ImportOptions withRawSizeBytes(long value) {
    if (value <= 0) {
      throw ErrorKind.INVALID.error("a size must be more than zero");
    }
    return new ImportOptions(restart, OptionalLong.of(value));
  }

  public boolean restart() {
    return restart;
  }

  public OptionalLong rawSizeBytes() {
    return rawSizeBytes;
  }
}
