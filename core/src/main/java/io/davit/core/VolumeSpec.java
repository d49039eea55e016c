package io.davit.core;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.internal.support.RequestNames;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A volume to create: what a claim and its class ask for together. */
public final class VolumeSpec {
  private final Builder fields;

  private VolumeSpec(Builder builder) {
    fields = builder.copy();
  }

  /**
   * Starts a request.
   *
   * @param name the volume's key: asking again with it returns the same volume
   * @param provisioner a plugin's id, driver name or alias
   */
  public static Builder builder(String name, String provisioner) {
    RequestNames.check("volume", name);
    return new Builder(name, provisioner);
  }

  public Builder toBuilder() {
    return fields.copy();
  }

  public String name() {
    return fields.name;
  }

  public String provisioner() {
    return fields.provisioner;
  }

  public long sizeBytes() {
    return fields.sizeBytes;
  }

  public OptionalLong limitBytes() {
    return fields.limitBytes;
  }

  public Map<String, String> parameters() {
    return Collections.unmodifiableMap(fields.parameters);
  }

  public Set<AccessMode> accessModes() {
    return Collections.unmodifiableSet(fields.accessModes);
  }

  public VolumeMode volumeMode() {
    return fields.volumeMode;
  }

  public Optional<String> fsType() {
    return Optional.ofNullable(fields.fsType);
  }

  public List<String> mountOptions() {
    return fields.mountOptions;
  }

  public Optional<String> className() {
    return Optional.ofNullable(fields.className);
  }

  public Optional<ObjectRef> claim() {
    return Optional.ofNullable(fields.claim);
  }

  public Optional<String> claimUid() {
    return Optional.ofNullable(fields.claimUid);
  }

  public OptionalInt groupId() {
    return fields.groupId;
  }

  public Optional<String> selectedNode() {
    return Optional.ofNullable(fields.selectedNode);
  }

  public List<Topology> requisiteTopologies() {
    return fields.requisiteTopologies;
  }

  public List<Topology> preferredTopologies() {
    return fields.preferredTopologies;
  }

  public Optional<ObjectRef> secretRef(SecretUse use) {
    return Optional.ofNullable(fields.secretRefs.get(use));
  }

  /** Returns the snapshot that the volume is to be restored from. */
  public Optional<Snapshot> sourceSnapshot() {
    return Optional.ofNullable(fields.sourceSnapshot);
  }

  /** Returns the volume that it is to be a clone of. */
  public Optional<Volume> sourceVolume() {
    return Optional.ofNullable(fields.sourceVolume);
  }

  /** Leaves out the parameters, which may hold a key. */
  @Override
  public String toString() {
    return name() + " (" + provisioner() + ", " + Sizes.format(sizeBytes()) + ")";
  }

  /** Builds a {@link VolumeSpec}. */
  public static final class Builder {
    private final String name;
    private final String provisioner;
    private long sizeBytes = Sizes.GIB;
    private OptionalLong limitBytes = OptionalLong.empty();
    private final Map<String, String> parameters = new TreeMap<>();
    private final Set<AccessMode> accessModes = EnumSet.noneOf(AccessMode.class);
    private VolumeMode volumeMode = VolumeMode.FILESYSTEM;
    private @Nullable String fsType;
    private List<String> mountOptions = List.of();
    private @Nullable String className;
    private @Nullable ObjectRef claim;
    private @Nullable String claimUid;
    private OptionalInt groupId = OptionalInt.empty();
    private @Nullable String selectedNode;
    private List<Topology> requisiteTopologies = List.of();
    private List<Topology> preferredTopologies = List.of();
    private @Nullable Snapshot sourceSnapshot;
    private @Nullable Volume sourceVolume;
    private final Map<SecretUse, ObjectRef> secretRefs = new EnumMap<>(SecretUse.class);

    private Builder(String name, String provisioner) {
      this.name = name;
      this.provisioner = provisioner;
    }

    /** Sets the least size, as a quantity such as {@code 5Gi}; the default is {@code 1Gi}. */
    public Builder size(String quantity) {
      return sizeBytes(Sizes.parse(quantity));
    }

    public Builder sizeBytes(long bytes) {
      if (bytes <= 0) {
        throw ErrorKind.INVALID.error("a volume's size must be more than zero");
      }
      sizeBytes = bytes;
      return this;
    }

    /** Sets the largest size that will do. */
    public Builder limitBytes(long bytes) {
      limitBytes = OptionalLong.of(bytes);
      return this;
    }

    /** Sets a parameter of the plugin, or one of the standard {@code csi.storage.k8s.io/} keys. */
    public Builder parameter(String key, String value) {
      parameters.put(key, value);
      return this;
    }

    /** Adds to the parameters. */
    public Builder parameters(Map<String, String> values) {
      parameters.putAll(values);
      return this;
    }

    /** Sets the modes; with none, the volume gets all that the plugin has. */
    public Builder accessModes(Collection<AccessMode> modes) {
      accessModes.clear();
      accessModes.addAll(modes);
      return this;
    }

    public Builder volumeMode(VolumeMode mode) {
      volumeMode = mode;
      return this;
    }

    public Builder fsType(String type) {
      fsType = type;
      return this;
    }

    public Builder mountOptions(List<String> options) {
      mountOptions = List.copyOf(options);
      return this;
    }

    public Builder className(String value) {
      className = value;
      return this;
    }

    public Builder claim(ObjectRef ref) {
      claim = ref;
      return this;
    }

    public Builder claimUid(String uid) {
      claimUid = uid;
      return this;
    }

    /** Sets the id that the caller has reserved from {@link Volumes#groupIds}. */
    public Builder groupId(int id) {
      groupId = OptionalInt.of(id);
      return this;
    }

    public Builder selectedNode(String node) {
      selectedNode = node;
      return this;
    }

    /** Sets the places of which at least one must reach the volume. */
    public Builder requisiteTopologies(List<Topology> places) {
      requisiteTopologies = List.copyOf(places);
      return this;
    }

    /** Sets the places to try first, in order. */
    public Builder preferredTopologies(List<Topology> places) {
      preferredTopologies = List.copyOf(places);
      return this;
    }

    /** Names a Secret, in place of the one that the standard keys name for this use. */
    public Builder secretRef(SecretUse use, ObjectRef secret) {
      secretRefs.put(use, secret);
      return this;
    }

    /**
     * Asks for a snapshot's content, in place of any other source. The volume needs the snapshot's
     * plugin and volume mode, and at least its size.
     */
    public Builder fromSnapshot(Snapshot snapshot) {
      sourceSnapshot = snapshot;
      sourceVolume = null;
      return this;
    }

    /** Asks for a clone of a volume, under the rules of {@link #fromSnapshot}. */
    public Builder fromVolume(Volume volume) {
      sourceVolume = volume;
      sourceSnapshot = null;
      return this;
    }

    public VolumeSpec build() {
      return new VolumeSpec(this);
    }

    private Builder copy() {
      Builder copy = new Builder(name, provisioner).parameters(parameters).accessModes(accessModes);
      copy.sizeBytes = sizeBytes;
      copy.limitBytes = limitBytes;
      copy.volumeMode = volumeMode;
      copy.fsType = fsType;
      copy.mountOptions = mountOptions;
      copy.className = className;
      copy.claim = claim;
      copy.claimUid = claimUid;
      copy.groupId = groupId;
      copy.selectedNode = selectedNode;
      copy.requisiteTopologies = requisiteTopologies;
      copy.preferredTopologies = preferredTopologies;
      copy.sourceSnapshot = sourceSnapshot;
      copy.sourceVolume = sourceVolume;
      copy.secretRefs.putAll(secretRefs);
      return copy;
    }
  }
}
