package io.davit.api;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A created volume: everything that mount, expand and delete will need, and no secret value. */
public final class ProvisionResult {
  private final String handle;
  private final long sizeBytes;
  private final Map<String, String> attributes;
  private final Map<String, String> annotations;
  private final Map<SecretUse, ObjectRef> secretRefs;
  private final List<PublishedSecret> secrets;
  private final List<PublishedAddresses> addresses;
  private final @Nullable String fsType;
  private final @Nullable String node;
  private final List<Topology> accessibleFrom;
  private final @Nullable String mountedBy;
  private final boolean neverWritten;

  private ProvisionResult(Builder builder) {
    handle = builder.handle;
    sizeBytes = builder.sizeBytes;
    attributes = Map.copyOf(builder.attributes);
    annotations = Map.copyOf(builder.annotations);
    secretRefs = Map.copyOf(builder.secretRefs);
    secrets = List.copyOf(builder.secrets);
    addresses = List.copyOf(builder.addresses);
    fsType = builder.fsType;
    node = builder.node;
    accessibleFrom = builder.accessibleFrom;
    mountedBy = builder.mountedBy;
    neverWritten = builder.neverWritten;
  }

  /**
   * Starts a result.
   *
   * @param handle unique, at most 128 bytes, and starting with a format version such as {@code v1:}
   * @param sizeBytes the real size
   */
  public static Builder builder(String handle, long sizeBytes) {
    return new Builder(handle, sizeBytes);
  }

  public String handle() {
    return handle;
  }

  public long sizeBytes() {
    return sizeBytes;
  }

  public Map<String, String> attributes() {
    return attributes;
  }

  public Map<String, String> annotations() {
    return annotations;
  }

  public Map<SecretUse, ObjectRef> secretRefs() {
    return secretRefs;
  }

  public List<PublishedSecret> secrets() {
    return secrets;
  }

  public List<PublishedAddresses> addresses() {
    return addresses;
  }

  public Optional<String> fsType() {
    return Optional.ofNullable(fsType);
  }

  public Optional<String> node() {
    return Optional.ofNullable(node);
  }

  public List<Topology> accessibleFrom() {
    return accessibleFrom;
  }

  public Optional<String> mountedBy() {
    return Optional.ofNullable(mountedBy);
  }

  public boolean isNeverWritten() {
    return neverWritten;
  }

  /** Builds a {@link ProvisionResult}. */
  public static final class Builder {
    private final String handle;
    private final long sizeBytes;
    private final Map<String, String> attributes = new HashMap<>();
    private final Map<String, String> annotations = new HashMap<>();
    private final Map<SecretUse, ObjectRef> secretRefs = new EnumMap<>(SecretUse.class);
    private final List<PublishedSecret> secrets = new ArrayList<>();
    private final List<PublishedAddresses> addresses = new ArrayList<>();
    private @Nullable String fsType;
    private @Nullable String node;
    private List<Topology> accessibleFrom = List.of();
    private @Nullable String mountedBy;
    private boolean neverWritten;

    private Builder(String handle, long sizeBytes) {
      this.handle = Volume.checkHandle("volume", handle);
      this.sizeBytes = sizeBytes;
    }

    /**
     * Records a fact for later calls. Names that start with {@code davit.io/} are the runtime's.
     */
    public Builder attribute(String name, String value) {
      attributes.put(name, value);
      return this;
    }

    public Builder attributes(Map<String, String> values) {
      attributes.putAll(values);
      return this;
    }

    /** Adds an annotation for people and other tools. Nodes may not see it. */
    public Builder annotation(String name, String value) {
      annotations.put(name, value);
      return this;
    }

    /** Names the Secret that {@link Request#secret} will hold in such calls. */
    public Builder secretRef(SecretUse use, ObjectRef secret) {
      secretRefs.put(use, secret);
      return this;
    }

    public Builder publish(PublishedSecret secret) {
      secrets.add(secret);
      return this;
    }

    public Builder publish(PublishedAddresses list) {
      addresses.add(list);
      return this;
    }

    /** Sets the file system for a device; the default is the request's, or else ext4. */
    public Builder fsType(String type) {
      fsType = type;
      return this;
    }

    /** Says that only this node can reach the volume. */
    public Builder node(String name) {
      node = name;
      return this;
    }

    /** Says that only nodes in these places can reach the volume. */
    public Builder accessibleFrom(List<Topology> places) {
      accessibleFrom = List.copyOf(places);
      return this;
    }

    /** Has another plugin attach and mount the volume, from the attributes that it documents. */
    public Builder mountedBy(String plugin) {
      mountedBy = plugin;
      return this;
    }

    /**
     * Says of a restored or cloned device that its source had never been written. It may then be
     * formatted like a new one. Any other copy never is, even if it shows no file system.
     */
    public Builder neverWritten(boolean value) {
      neverWritten = value;
      return this;
    }

    public ProvisionResult build() {
      return new ProvisionResult(this);
    }
  }
}
