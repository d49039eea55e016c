package io.davit.core.claims;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Which volumes get which overrides. */
public final class OverrideRequest {
  private final Optional<String> className;
  private final List<String> names;
  private final Map<String, Optional<String>> values;
  private final boolean checksBackEnd;

  private OverrideRequest(Builder builder) {
    className = builder.className;
    names = builder.names;
    values = Collections.unmodifiableMap(new LinkedHashMap<>(builder.values));
    checksBackEnd = builder.checksBackEnd;
  }

  public static Builder builder() {
    return new Builder();
  }

  public Optional<String> className() {
    return className;
  }

  public List<String> names() {
    return names;
  }

  /** Returns each key's new value; empty where its override is to go. */
  public Map<String, Optional<String>> values() {
    return values;
  }

  public boolean checksBackEnd() {
    return checksBackEnd;
  }

  /** Builds an {@link OverrideRequest}. It needs a class or names, and at least one key. */
  public static final class Builder {
    private Optional<String> className = Optional.empty();
    private List<String> names = List.of();
    private final Map<String, Optional<String>> values = new LinkedHashMap<>();
    private boolean checksBackEnd = true;

    private Builder() {}

    /** Selects a class's volumes, and the snapshots of those that have gone. */
    public Builder className(String name) {
      if (name.isBlank()) {
        throw ErrorKind.INVALID.error("the name of the class is empty");
      }
      className = Optional.of(name);
      return this;
    }

    /** Selects volumes by name, and snapshots as {@code snapshot/NAMESPACE/NAME}. */
    public Builder names(List<String> volumes) {
      names = volumes.stream().distinct().toList();
      return this;
    }

    /**
     * Sets an attribute. The key may instead be a server's address: the value then replaces it in
     * every attribute that {@linkplain io.davit.api.VolumeAttribute#holdingAddresses names
     * servers}.
     */
    public Builder set(String key, String value) {
      return put(key, Optional.of(value));
    }

    /** Removes an override, so that the recorded value holds again. */
    public Builder reset(String key) {
      return put(key, Optional.empty());
    }

    /** Sets whether the back end is asked for a volume with the new values; by default it is. */
    public Builder checkBackEnd(boolean value) {
      checksBackEnd = value;
      return this;
    }

    public OverrideRequest build() {
      if (className.isPresent() == !names.isEmpty()) {
        throw ErrorKind.INVALID.error("give either a class or the names of volumes");
      }
      if (values.isEmpty()) {
        throw ErrorKind.INVALID.error("give at least one KEY=VALUE");
      }
      return new OverrideRequest(this);
    }

    private Builder put(String key, Optional<String> value) {
      String name =
          key.startsWith(Volume.OVERRIDE_PREFIX)
              ? key.substring(Volume.OVERRIDE_PREFIX.length())
              : key;
      if (name.isEmpty()) {
        throw ErrorKind.INVALID.error("a key is empty");
      }
      if (values.putIfAbsent(name, value) != null) {
        throw ErrorKind.INVALID.error("%s is given twice", name);
      }
      return this;
    }
  }
}
