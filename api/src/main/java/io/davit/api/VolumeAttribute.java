package io.davit.api;

import java.util.Optional;

/**
 * An attribute of a plugin's volumes that an administrator may {@linkplain Volume#OVERRIDE_PREFIX
 * override}, as {@code davit set volumes} does.
 */
public final class VolumeAttribute {
  private final String name;
  private final Optional<String> parameter;
  private final boolean holdsAddresses;
  private final boolean identifiesData;

  private VolumeAttribute(
      String name, Optional<String> parameter, boolean holdsAddresses, boolean identifiesData) {
    this.name = name;
    this.parameter = parameter;
    this.holdsAddresses = holdsAddresses;
    this.identifiesData = identifiesData;
  }

  /** Declares one that no class sets, such as a volume's own path. */
  public static VolumeAttribute named(String name) {
    return new VolumeAttribute(name, Optional.empty(), false, false);
  }

  /** Declares one that records a class's parameter under the same name. */
  public static VolumeAttribute of(Parameter<?> parameter) {
    return named(parameter.name()).from(parameter.name());
  }

  /**
   * Names the class's parameter that it records. Where several attributes share one, that is their
   * values in the order of their declaration, joined by commas.
   */
  public VolumeAttribute from(String parameterName) {
    return new VolumeAttribute(name, Optional.of(parameterName), holdsAddresses, identifiesData);
  }

  /** Says that it names servers: a comma list of {@code HOST}, {@code HOST:PORT} or URLs. */
  public VolumeAttribute holdingAddresses() {
    return new VolumeAttribute(name, parameter, true, identifiesData);
  }

  /** Says that its value alone tells a server's volumes apart, so none may be given another's. */
  public VolumeAttribute identifyingData() {
    return new VolumeAttribute(name, parameter, holdsAddresses, true);
  }

  public String name() {
    return name;
  }

  /** Returns the name of the class's parameter that it records, if any. */
  public Optional<String> parameter() {
    return parameter;
  }

  public boolean holdsAddresses() {
    return holdsAddresses;
  }

  public boolean identifiesData() {
    return identifiesData;
  }
}
