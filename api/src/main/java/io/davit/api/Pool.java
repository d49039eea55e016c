package io.davit.api;

import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The space that some volumes share, such as a disk or a storage account. A figure that the back
 * end cannot tell is left out, and never guessed.
 */
public final class Pool {
  private final String name;
  private final boolean thin;
  private final OptionalLong totalBytes;
  private final OptionalLong freeBytes;
  private final OptionalLong promisedBytes;
  private final OptionalLong largestVolumeBytes;

  private Pool(Builder builder) {
    name = builder.name;
    thin = builder.thin;
    totalBytes = builder.totalBytes;
    freeBytes = builder.freeBytes;
    promisedBytes = builder.promisedBytes;
    largestVolumeBytes = builder.largestVolumeBytes;
  }

  /**
   * Starts a pool.
   *
   * @param name for people, and the same for every class and volume of this plugin that shares the
   *     space, such as {@code san1:/srv/pool}
   */
  public static Builder builder(String name) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("a pool needs a name");
    }
    return new Builder(name);
  }

  public String name() {
    return name;
  }

  /** Returns whether a volume takes space only as it is written, so that more can be promised. */
  public boolean isThin() {
    return thin;
  }

  public OptionalLong totalBytes() {
    return totalBytes;
  }

  /** Returns how much more can be written to a thin pool, or given to volumes in any other. */
  public OptionalLong freeBytes() {
    return freeBytes;
  }

  /** Returns the sum of its volumes' sizes. */
  public OptionalLong promisedBytes() {
    return promisedBytes;
  }

  /** Returns the size past which the back end refuses a single new volume. */
  public OptionalLong largestVolumeBytes() {
    return largestVolumeBytes;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Pool pool && state().equals(pool.state());
  }

  @Override
  public int hashCode() {
    return state().hashCode();
  }

  @Override
  public String toString() {
    return name;
  }

  private List<Object> state() {
    return List.of(name, thin, totalBytes, freeBytes, promisedBytes, largestVolumeBytes);
  }

  /** Builds a {@link Pool}. A negative figure fails at the call. */
  public static final class Builder {
    private final String name;
    private boolean thin;
    private OptionalLong totalBytes = OptionalLong.empty();
    private OptionalLong freeBytes = OptionalLong.empty();
    private OptionalLong promisedBytes = OptionalLong.empty();
    private OptionalLong largestVolumeBytes = OptionalLong.empty();

    private Builder(String name) {
      this.name = name;
    }

    public Builder thin(boolean value) {
      thin = value;
      return this;
    }

    public Builder totalBytes(long bytes) {
      totalBytes = figure(bytes);
      return this;
    }

    public Builder freeBytes(long bytes) {
      freeBytes = figure(bytes);
      return this;
    }

    /** Counts unfinished volumes and copies too, and those of other installations. */
    public Builder promisedBytes(long bytes) {
      promisedBytes = figure(bytes);
      return this;
    }

    public Builder largestVolumeBytes(long bytes) {
      largestVolumeBytes = figure(bytes);
      return this;
    }

    public Pool build() {
      return new Pool(this);
    }

    private OptionalLong figure(long bytes) {
      if (bytes < 0) {
        throw new IllegalArgumentException("pool " + name + " cannot have " + bytes + " bytes");
      }
      return OptionalLong.of(bytes);
    }
  }
}
