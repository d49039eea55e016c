package io.davit.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A volume that stands alone: it records all that mount, expand and delete need, with references to
 * secrets and never their values. Its driver and handle identify it.
 */
public final class Volume {
  /** An annotation with this prefix overrides the attribute that the rest of its name names. */
  public static final String OVERRIDE_PREFIX = "davit.io/set.";

  /** The annotation that holds the volume's group id. */
  public static final String GROUP_ID_ANNOTATION = "pv.beta.kubernetes.io/gid";

  private static final int MAX_HANDLE_BYTES = 128;

  /** Other CSI drivers, for which a plugin may stand in, write longer handles than CSI allows. */
  private static final int MAX_FOREIGN_HANDLE_BYTES = 512;

  private final Builder fields;

  private Volume(Builder builder) {
    fields = builder.copy();
  }

  /** Starts a volume of the plugin with this driver name, id or alias. */
  public static Builder builder(String driver) {
    return new Builder(driver);
  }

  public Builder toBuilder() {
    return fields.copy();
  }

  /** Returns the plugin that attaches and mounts it. */
  public String driver() {
    return fields.driver;
  }

  public String handle() {
    return fields.handle;
  }

  /** Returns the name that people know it by; the handle if it has none. */
  public String name() {
    return fields.name.isEmpty() ? fields.handle : fields.name;
  }

  /** Returns the size last recorded; 0 if unknown. */
  public long sizeBytes() {
    return fields.sizeBytes;
  }

  /** Returns the attributes as recorded, without overrides. */
  public Map<String, String> attributes() {
    return Collections.unmodifiableMap(fields.attributes);
  }

  /** Returns an attribute, or its override. */
  public Optional<String> attribute(String name) {
    return Optional.ofNullable(
        fields.annotations.getOrDefault(OVERRIDE_PREFIX + name, fields.attributes.get(name)));
  }

  /** Returns an attribute or its override, which must be present and not empty. */
  public String requiredAttribute(String name) {
    return attribute(name)
        .filter(value -> !value.isEmpty())
        .orElseThrow(
            () -> ErrorKind.INVALID.error("volume %s has no attribute \"%s\"", name(), name));
  }

  public Map<String, String> annotations() {
    return Collections.unmodifiableMap(fields.annotations);
  }

  /** Returns how it may be shared; empty if that is not known. */
  public Set<AccessMode> accessModes() {
    return Collections.unmodifiableSet(fields.accessModes);
  }

  public VolumeMode volumeMode() {
    return fields.volumeMode;
  }

  public Optional<String> fsType() {
    return Optional.of(fields.fsType).filter(type -> !type.isEmpty());
  }

  public boolean readOnly() {
    return fields.readOnly;
  }

  public List<String> mountOptions() {
    return fields.mountOptions;
  }

  public Optional<ObjectRef> secretRef(SecretUse use) {
    return Optional.ofNullable(fields.secretRefs.get(use));
  }

  /** Returns the only node that can reach it. */
  public Optional<String> node() {
    return Optional.of(fields.node).filter(name -> !name.isEmpty());
  }

  /** Returns the places whose nodes can reach it; empty if it is tied to none. */
  public List<Topology> accessibleFrom() {
    return fields.accessibleFrom;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Volume volume && state().equals(volume.state());
  }

  @Override
  public int hashCode() {
    return state().hashCode();
  }

  @Override
  public String toString() {
    return name() + " (" + driver() + " " + handle() + ")";
  }

  private List<Object> state() {
    return List.of(
        driver(),
        handle(),
        name(),
        sizeBytes(),
        attributes(),
        annotations(),
        accessModes(),
        volumeMode(),
        fsType(),
        readOnly(),
        mountOptions(),
        fields.secretRefs,
        node(),
        accessibleFrom());
  }

  static String checkHandle(String owner, String handle) {
    return checkHandle(owner, handle, MAX_HANDLE_BYTES);
  }

  private static String checkHandle(String owner, String handle, int maxBytes) {
    int length = handle.getBytes(UTF_8).length;
    if (length == 0 || length > maxBytes) {
      throw ErrorKind.INVALID.error(
          "a %s's handle has 1 to %d bytes, not %d", owner, maxBytes, length);
    }
    return handle;
  }

  /** Builds a {@link Volume}. Only the handle is required; empty text means "not set". */
  public static final class Builder {
    private String driver;
    private String handle = "";
    private String name = "";
    private long sizeBytes;
    private final Map<String, String> attributes = new TreeMap<>();
    private final Map<String, String> annotations = new TreeMap<>();
    private final Set<AccessMode> accessModes = EnumSet.noneOf(AccessMode.class);
    private VolumeMode volumeMode = VolumeMode.FILESYSTEM;
    private String fsType = "";
    private boolean readOnly;
    private List<String> mountOptions = List.of();
    private final Map<SecretUse, ObjectRef> secretRefs = new EnumMap<>(SecretUse.class);
    private String node = "";
    private List<Topology> accessibleFrom = List.of();

    private Builder(String driver) {
      this.driver = driver;
    }

    public Builder driver(String value) {
      driver = value;
      return this;
    }

    /**
     * Sets the handle, of at most 128 bytes. A volume of a driver outside {@code davit.io} may have
     * 512, so that a plugin can read what another CSI driver has made. No plugin can make one.
     */
    public Builder handle(String value) {
      handle = value;
      return this;
    }

    public Builder name(String value) {
      name = value;
      return this;
    }

    public Builder sizeBytes(long value) {
      sizeBytes = value;
      return this;
    }

    public Builder attribute(String key, String value) {
      attributes.put(key, value);
      return this;
    }

    /** Adds to the attributes. */
    public Builder attributes(Map<String, String> values) {
      attributes.putAll(values);
      return this;
    }

    public Builder annotation(String key, String value) {
      annotations.put(key, value);
      return this;
    }

    /** Adds to the annotations. */
    public Builder annotations(Map<String, String> values) {
      annotations.putAll(values);
      return this;
    }

    public Builder accessModes(Collection<AccessMode> values) {
      accessModes.clear();
      accessModes.addAll(values);
      return this;
    }

    public Builder volumeMode(VolumeMode value) {
      volumeMode = value;
      return this;
    }

    public Builder fsType(String value) {
      fsType = value;
      return this;
    }

    public Builder readOnly(boolean value) {
      readOnly = value;
      return this;
    }

    public Builder mountOptions(List<String> values) {
      mountOptions = List.copyOf(values);
      return this;
    }

    public Builder secretRef(SecretUse use, ObjectRef secret) {
      secretRefs.put(use, secret);
      return this;
    }

    public Builder node(String value) {
      node = value;
      return this;
    }

    /** Says that only nodes in these places can reach the volume. */
    public Builder accessibleFrom(List<Topology> places) {
      accessibleFrom = List.copyOf(places);
      return this;
    }

    public Volume build() {
      boolean foreign = driver.contains(".") && !driver.endsWith(".davit.io");
      checkHandle("volume", handle, foreign ? MAX_FOREIGN_HANDLE_BYTES : MAX_HANDLE_BYTES);
      return new Volume(this);
    }

    private Builder copy() {
      Builder copy =
          new Builder(driver)
              .handle(handle)
              .name(name)
              .sizeBytes(sizeBytes)
              .attributes(attributes)
              .annotations(annotations)
              .accessModes(accessModes)
              .volumeMode(volumeMode)
              .fsType(fsType)
              .readOnly(readOnly)
              .mountOptions(mountOptions)
              .node(node)
              .accessibleFrom(accessibleFrom);
      copy.secretRefs.putAll(secretRefs);
      return copy;
    }
  }
}
