package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.support.Topologies;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The places with which a direct request began, kept among its intent's choices. */
final class AskedPlaces {
  private static final String REQUISITE = "davit.io/requisite-topologies";
  private static final String PREFERRED = "davit.io/preferred-topologies";

  private AskedPlaces() {}

  static void store(VolumeSpec spec, Map<String, String> choices) {
    store(choices, REQUISITE, spec.requisiteTopologies());
    store(choices, PREFERRED, spec.preferredTopologies());
  }

  /** Returns the request with the first one's places, so that each try leads to the same volume. */
  static VolumeSpec restore(VolumeSpec spec, Map<String, String> choices) {
    return spec.toBuilder()
        .requisiteTopologies(read(choices, REQUISITE))
        .preferredTopologies(read(choices, PREFERRED))
        .build();
  }

  /** Refuses a repeated request that the first one's volume does not meet, or may not. */
  static void require(VolumeSpec spec, Map<String, String> choices, Optional<Volume> made) {
    List<Topology> wanted = spec.requisiteTopologies();
    List<Topology> known =
        made.map(Volume::accessibleFrom).orElseGet(() -> read(choices, REQUISITE));
    boolean meets =
        made.isPresent()
            ? Topologies.overlap(known, wanted)
            : wanted.isEmpty() || (!known.isEmpty() && wanted.containsAll(known));
    if (!meets) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s was asked for in %s: choose another name, or %s it first",
          spec.name(), Topologies.describe(known), made.isPresent() ? "delete" : "abandon");
    }
  }

  /** No label holds a space, a comma or an equals sign. */
  private static void store(Map<String, String> choices, String key, List<Topology> places) {
    if (!places.isEmpty()) {
      choices.put(key, places.stream().map(Topology::toString).collect(Collectors.joining(" ")));
    }
  }

  private static List<Topology> read(Map<String, String> choices, String key) {
    return Stream.ofNullable(choices.get(key))
        .flatMap(text -> Stream.of(text.split(" ")))
        .map(AskedPlaces::parse)
        .toList();
  }

  private static Topology parse(String place) {
    return Topology.of(
        Stream.of(place.split(","))
            .map(segment -> segment.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
  }
}
