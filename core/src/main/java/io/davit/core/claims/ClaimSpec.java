package io.davit.core.claims;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A claim for {@link Claims#create}. Only the name and a size or a source are required. What is
 * left out takes its default in a new claim, and stays as it is in one that exists.
 *
 * <pre>{@code
 * ClaimSpec.builder(ObjectRef.of("tenants", "acme")).size("10Gi").className("fast").build()
 * }</pre>
 */
public final class ClaimSpec {
  private final ObjectRef claim;
  private final long sizeBytes;
  private final @Nullable String className;
  private final Set<AccessMode> accessModes;
  private final @Nullable VolumeMode volumeMode;
  private final Map<String, String> labels;
  private final @Nullable ObjectRef sourceClaim;
  private final @Nullable ObjectRef sourceSnapshot;
  private final Set<FileFeature> allowedLosses;

  private ClaimSpec(Builder builder) {
    claim = builder.claim;
    sizeBytes = builder.sizeBytes;
    className = builder.className;
    accessModes = builder.accessModes;
    volumeMode = builder.volumeMode;
    labels = builder.labels;
    sourceClaim = builder.sourceClaim;
    sourceSnapshot = builder.sourceSnapshot;
    allowedLosses = builder.allowedLosses;
  }

  public static Builder builder(ObjectRef claim) {
    return new Builder(claim);
  }

  public ObjectRef claim() {
    return claim;
  }

  /** Returns the size; 0 if it is left to the source. */
  public long sizeBytes() {
    return sizeBytes;
  }

  public Optional<String> className() {
    return Optional.ofNullable(className);
  }

  /** Returns the access modes; none if they were left out. */
  public Set<AccessMode> accessModes() {
    return accessModes;
  }

  public Optional<VolumeMode> volumeMode() {
    return Optional.ofNullable(volumeMode);
  }

  public Map<String, String> labels() {
    return labels;
  }

  public Optional<ObjectRef> sourceClaim() {
    return Optional.ofNullable(sourceClaim);
  }

  public Optional<ObjectRef> sourceSnapshot() {
    return Optional.ofNullable(sourceSnapshot);
  }

  public Set<FileFeature> allowedLosses() {
    return allowedLosses;
  }

  @Override
  public String toString() {
    return "claim " + claim + (sizeBytes > 0 ? " of " + Sizes.format(sizeBytes) : "");
  }

  /** Collects a claim's fields. A bad size or class name fails at the call that gives it. */
  public static final class Builder {
    private final ObjectRef claim;
    private long sizeBytes;
    private @Nullable String className;
    private Set<AccessMode> accessModes = Set.of();
    private @Nullable VolumeMode volumeMode;
    private Map<String, String> labels = Map.of();
    private @Nullable ObjectRef sourceClaim;
    private @Nullable ObjectRef sourceSnapshot;
    private Set<FileFeature> allowedLosses = Set.of();

    private Builder(ObjectRef claim) {
      this.claim = Objects.requireNonNull(claim, "claim");
    }

    /**
     * Sets the size from a quantity such as {@code 10Gi}. It refuses {@code 100m}, which Kubernetes
     * reads as a tenth of a byte.
     */
    public Builder size(String quantity) {
      long bytes = Sizes.parse(quantity);
      String text = quantity.strip();
      if (text.endsWith("m")) {
        throw ErrorKind.INVALID.error(
            "\"%1$sm\" counts thousandths of a byte: write %1$sMi or %1$sM",
            text.substring(0, text.length() - 1));
      }
      return sizeBytes(bytes);
    }

    public Builder sizeBytes(long value) {
      if (value <= 0) {
        throw ErrorKind.INVALID.error("a size must be more than zero");
      }
      sizeBytes = value;
      return this;
    }

    /** Sets the class. By default it is the default class or, with none, a local directory. */
    public Builder className(String value) {
      // A class is named by the same rule as a claim.
      className = ObjectRef.of(claim.namespace(), value).name();
      return this;
    }

    /** Sets the modes. By default it is ReadWriteOnce, or another if the plugin lacks that. */
    public Builder accessModes(AccessMode... values) {
      accessModes = Set.copyOf(Arrays.asList(values));
      return this;
    }

    /** Asks for a file system, which is the default, or for a raw device. */
    public Builder volumeMode(VolumeMode value) {
      volumeMode = Objects.requireNonNull(value, "volumeMode");
      return this;
    }

    /** Sets labels, under Kubernetes' rules. Others that the claim has are kept. */
    public Builder labels(Map<String, String> values) {
      labels = Map.copyOf(values);
      return this;
    }

    /**
     * Asks for a clone of a claim in the same namespace, in place of any other source. The size,
     * the class and the modes then default to the source's. If the class's back end cannot make the
     * copy, this machine does, and nothing may write to the source meanwhile.
     */
    public Builder fromClaim(String name) {
      sourceClaim = ObjectRef.of(claim.namespace(), name);
      sourceSnapshot = null;
      return this;
    }

    /** Asks for a snapshot's content, under the rules of {@link #fromClaim}. */
    public Builder fromSnapshot(String name) {
      sourceSnapshot = ObjectRef.of(claim.namespace(), name);
      sourceClaim = null;
      return this;
    }

    /** Lets a copy on another back end go without what that cannot keep. */
    public Builder allowLossOf(Collection<FileFeature> features) {
      allowedLosses = Set.copyOf(features);
      return this;
    }

    /** Fails if neither a size nor a source was given. */
    public ClaimSpec build() {
      if (sizeBytes == 0 && sourceClaim == null && sourceSnapshot == null) {
        throw ErrorKind.INVALID.error("claim %s needs a size", claim);
      }
      return new ClaimSpec(this);
    }
  }
}
