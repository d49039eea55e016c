package io.davit.core.moves;

import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.OptionalLong;
import java.util.Set;

/** Where a claim is to go, and how. A repeated move may change all but the class and the size. */
public final class MoveRequest {
  static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(30);
  private static final long MIN_BYTES_PER_SECOND = 1024;

  private final String className;
  private final OptionalLong sizeBytes;
  private final boolean evict;
  private final boolean verify;
  private final OptionalLong bytesPerSecond;
  private final Set<FileFeature> allowedLosses;
  private final boolean allowsFewerAccessModes;
  private final Duration timeout;

  private MoveRequest(Builder builder) {
    className = builder.className;
    sizeBytes = builder.sizeBytes;
    evict = builder.evict;
    verify = builder.verify;
    bytesPerSecond = builder.bytesPerSecond;
    allowedLosses = Collections.unmodifiableSet(EnumSet.copyOf(builder.allowedLosses));
    allowsFewerAccessModes = builder.allowsFewerAccessModes;
    timeout = builder.timeout;
  }

  /** Starts a request for a volume of this class. */
  public static Builder to(String className) {
    if (className.isBlank()) {
      throw ErrorKind.INVALID.error("a move needs the name of a class");
    }
    return new Builder(className);
  }

  public String className() {
    return className;
  }

  public OptionalLong sizeBytes() {
    return sizeBytes;
  }

  public boolean evict() {
    return evict;
  }

  public boolean verify() {
    return verify;
  }

  public OptionalLong bytesPerSecond() {
    return bytesPerSecond;
  }

  public Set<FileFeature> allowedLosses() {
    return allowedLosses;
  }

  public boolean allowsFewerAccessModes() {
    return allowsFewerAccessModes;
  }

  public Duration timeout() {
    return timeout;
  }

  static Duration checkedTimeout(Duration value) {
    if (value.isNegative() || value.isZero()) {
      throw ErrorKind.INVALID.error("a timeout must be more than zero");
    }
    return value;
  }

  /** Builds a {@link MoveRequest}. A bad value is {@link ErrorKind#INVALID} at the call. */
  public static final class Builder {
    private final String className;
    private OptionalLong sizeBytes = OptionalLong.empty();
    private boolean evict;
    private boolean verify;
    private OptionalLong bytesPerSecond = OptionalLong.empty();
    private final EnumSet<FileFeature> allowedLosses = EnumSet.noneOf(FileFeature.class);
    private boolean allowsFewerAccessModes;
    private Duration timeout = DEFAULT_TIMEOUT;

    private Builder(String className) {
      this.className = className;
    }

    /** Sets the new volume's size, which by default is the old one's. */
    public Builder sizeBytes(long value) {
      if (value <= 0) {
        throw ErrorKind.INVALID.error("a size must be more than zero");
      }
      sizeBytes = OptionalLong.of(value);
      return this;
    }

    /** Evicts the claim's pods, as their disruption budgets allow. A catalog refuses this. */
    public Builder evict(boolean value) {
      evict = value;
      return this;
    }

    /** Compares checksums of both volumes before the swap, while the application is stopped. */
    public Builder verify(boolean value) {
      verify = value;
      return this;
    }

    /** Limits the speed of the copy. */
    public Builder bytesPerSecond(long limit) {
      if (limit < MIN_BYTES_PER_SECOND) {
        throw ErrorKind.INVALID.error("a bandwidth limit must be at least 1Ki bytes a second");
      }
      bytesPerSecond = OptionalLong.of(limit);
      return this;
    }

    /** Goes on although the new volume cannot keep these. */
    public Builder allowLossOf(Collection<FileFeature> features) {
      allowedLosses.addAll(features);
      return this;
    }

    /** Goes on although the new volume lacks one of the claim's access modes. */
    public Builder allowFewerAccessModes(boolean value) {
      allowsFewerAccessModes = value;
      return this;
    }

    /**
     * Sets how long any one wait may last: for a volume, for the claim's users to stop, or for a
     * copy that makes no progress. The default is 30 minutes.
     */
    public Builder timeout(Duration value) {
      timeout = checkedTimeout(value);
      return this;
    }

    public MoveRequest build() {
      return new MoveRequest(this);
    }
  }
}
