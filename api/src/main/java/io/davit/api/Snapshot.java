package io.davit.api;

import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A volume's content at one point in time, ready to be restored. It stands alone: it records its
 * source, with the attributes and Secret references that lead to the back end, and so can be used
 * after that volume has gone. Its source's plugin and its handle identify it.
 */
public final class Snapshot {
  private final Builder fields;

  private Snapshot(Builder builder) {
    fields = builder.copy();
  }

  /**
   * Starts a snapshot.
   *
   * @param handle unique, at most 128 bytes, starting with a format version, and of a form that no
   *     volume's handle has
   * @param source the volume as it was when the snapshot was taken
   * @param takenAt the point in time, which is the same in every answer about this snapshot
   */
  public static Builder builder(String handle, Volume source, Instant takenAt) {
    return new Builder(handle, source, takenAt);
  }

  public Builder toBuilder() {
    return fields.copy();
  }

  public String handle() {
    return fields.handle;
  }

  /** Returns the name that people know it by; the handle if it has none. */
  public String name() {
    return fields.name.isEmpty() ? fields.handle : fields.name;
  }

  /** Returns the volume that it was taken of, which may be gone. */
  public Volume source() {
    return fields.source;
  }

  public Instant takenAt() {
    return fields.takenAt;
  }

  /** Returns the least size of a volume that is restored from it; 0 if unknown. */
  public long sizeBytes() {
    return fields.sizeBytes;
  }

  /** Returns what its plugin has recorded beyond the source's attributes. */
  public Map<String, String> attributes() {
    return Collections.unmodifiableMap(fields.attributes);
  }

  public Optional<String> attribute(String name) {
    return Optional.ofNullable(fields.attributes.get(name));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Snapshot snapshot && state().equals(snapshot.state());
  }

  @Override
  public int hashCode() {
    return state().hashCode();
  }

  @Override
  public String toString() {
    return name() + " (" + source().driver() + " " + handle() + ")";
  }

  private List<Object> state() {
    return List.of(handle(), name(), source(), takenAt(), sizeBytes(), attributes());
  }

  /** Builds a {@link Snapshot}. */
  public static final class Builder {
    private final String handle;
    private final Instant takenAt;
    private Volume source;
    private String name = "";
    private long sizeBytes;
    private final Map<String, String> attributes = new TreeMap<>();

    private Builder(String handle, Volume source, Instant takenAt) {
      this.handle = handle;
      this.source = source;
      this.takenAt = takenAt;
      sizeBytes = source.sizeBytes();
    }

    public Builder name(String value) {
      name = value;
      return this;
    }

    /** Replaces the record of the source, as when its server has moved. */
    public Builder source(Volume value) {
      source = value;
      return this;
    }

    /** Replaces the default, which is the source's recorded size. */
    public Builder sizeBytes(long value) {
      sizeBytes = value;
      return this;
    }

    /** Records a fact for later calls, and never a secret. */
    public Builder attribute(String key, String value) {
      attributes.put(key, value);
      return this;
    }

    /** Adds to the attributes. */
    public Builder attributes(Map<String, String> values) {
      attributes.putAll(values);
      return this;
    }

    public Snapshot build() {
      Volume.checkHandle("snapshot", handle);
      if (handle.equals(source.handle())) {
        throw ErrorKind.INVALID.error(
            "%s is the handle of volume %s itself, not of a snapshot", handle, source.name());
      }
      return new Snapshot(this);
    }

    private Builder copy() {
      return new Builder(handle, source, takenAt)
          .name(name)
          .sizeBytes(sizeBytes)
          .attributes(attributes);
    }
  }
}
