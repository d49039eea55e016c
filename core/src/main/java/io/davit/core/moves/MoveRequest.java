package io.davit.core.moves;

import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Where a claim is to go, and how. A repeated move may change all but the class, the size and the
 * nodes.
 */
public final class MoveRequest {
  static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(30);
  private static final long MIN_BYTES_PER_SECOND = 1024;

  private final Optional<String> className;
  private final Optional<String> fromNode;
  private final Optional<String> toNode;
  private final OptionalLong sizeBytes;
  private final boolean evict;
  private final boolean verify;
  private final OptionalLong bytesPerSecond;
  private final Set<FileFeature> allowedLosses;
  private final boolean allowsFewerAccessModes;
  private final Duration timeout;

  private MoveRequest(Builder builder) {
    className = builder.className;
    fromNode = builder.fromNode;
    toNode = builder.toNode;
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
    return new Builder(Optional.of(className));
  }

  /** Starts a request that keeps the volume's class, and so must name a node. */
  public static Builder inSameClass() {
    return new Builder(Optional.empty());
  }

  /** Returns the new volume's class; empty if that is the old one's. */
  public Optional<String> className() {
    return className;
  }

  public Optional<String> fromNode() {
    return fromNode;
  }

  public Optional<String> toNode() {
    return toNode;
  }

  /** Returns whether it names a node, which only a cluster can serve. */
  public boolean namesNode() {
    return fromNode.isPresent() || toNode.isPresent();
  }

  /** Returns the new volume's size; empty if that is the old one's. */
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
    private final Optional<String> className;
    private Optional<String> fromNode = Optional.empty();
    private Optional<String> toNode = Optional.empty();
    private OptionalLong sizeBytes = OptionalLong.empty();
    private boolean evict;
    private boolean verify;
    private OptionalLong bytesPerSecond = OptionalLong.empty();
    private final EnumSet<FileFeature> allowedLosses = EnumSet.noneOf(FileFeature.class);
    private boolean allowsFewerAccessModes;
    private Duration timeout = DEFAULT_TIMEOUT;

    private Builder(Optional<String> className) {
      this.className = className;
    }

    /** Takes the volume off this node. A claim whose volume does not live there is left alone. */
    public Builder fromNode(String name) {
      fromNode = checkedNode(name);
      return this;
    }

    /** Makes the new volume on this node. With only {@link #fromNode}, Davit chooses one. */
    public Builder toNode(String name) {
      toNode = checkedNode(name);
      return this;
    }

    private static Optional<String> checkedNode(String name) {
      if (!name.matches("[a-z0-9]([-.a-z0-9]*[a-z0-9])?")) {
        throw ErrorKind.INVALID.error("\"%s\" is not the name of a node", name);
      }
      return Optional.of(name);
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

    /** Refuses a request that would lead nowhere. */
    public MoveRequest build() {
      if (className.isEmpty() && fromNode.isEmpty() && toNode.isEmpty()) {
        throw ErrorKind.INVALID.error("a move needs a class or a node");
      }
      if (fromNode.isPresent() && fromNode.equals(toNode)) {
        throw ErrorKind.INVALID.error("a move cannot go from node %s to itself", fromNode.get());
      }
      return new MoveRequest(this);
    }
  }
}
