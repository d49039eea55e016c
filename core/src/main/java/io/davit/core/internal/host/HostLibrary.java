package io.davit.core.internal.host;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * A library of the host that a plugin may opt in to. Types are named as text, since a host need not
 * have the library.
 */
public enum HostLibrary {
  GUICE("com.google.inject.Module", "com.google.inject", "org.aopalliance"),
  /** With Jackson, whose annotations and trees are part of fabric8's API. */
  KUBERNETES(
      "io.fabric8.kubernetes.client.KubernetesClient", "io.fabric8", "com.fasterxml.jackson"),
  MICROMETER("io.micrometer.core.instrument.MeterRegistry", "io.micrometer");

  /** The host's own instance of a library's main type. */
  public record Offer(Class<?> type, Object instance) {}

  private final String mainType;

  @SuppressWarnings("ImmutableEnumChecker") // It comes from List.of.
  private final List<String> packages;

  HostLibrary(String mainType, String... packages) {
    this.mainType = mainType;
    this.packages = List.of(packages);
  }

  /** Returns the library whose client or registry has this type. */
  public static HostLibrary of(Class<?> type) {
    return Arrays.stream(values())
        .filter(library -> library != GUICE && library.mainType.equals(type.getName()))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "only KubernetesClient and MeterRegistry can be offered, not "
                        + type.getName()
                        + ": bind other types with GuiceModules"));
  }

  public String mainType() {
    return mainType;
  }

  public List<String> packages() {
    return packages;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
