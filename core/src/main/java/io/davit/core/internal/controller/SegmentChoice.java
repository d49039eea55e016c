package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.Topology;
import io.davit.core.internal.controller.NodeWatches.DriverNode;
import io.davit.core.internal.support.Topologies;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The places that a plugin with a locator is offered, as Kubernetes' own provisioner has them. */
final class SegmentChoice {
  private static final Pattern OF_STATEFUL_SET = Pattern.compile("(?:.*-)?([^-]+)-(\\d{1,9})");

  private final String driver;
  private final List<Topology> places;

  /** Fails if there is no place to offer. */
  SegmentChoice(String driver, List<Topology> allowed, List<DriverNode> nodes) {
    this.driver = driver;
    Stream<Topology> found =
        allowed.isEmpty()
            ? nodes.stream().flatMap(node -> node.place().stream())
            : allowed.stream().flatMap(place -> withDriversKeys(place, nodes));
    places = found.distinct().sorted(Comparator.comparing(Topology::toString)).toList();
    if (places.isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error(
          "no node that the class allows has registered the driver %s with its place", driver);
    }
  }

  List<Topology> all() {
    return places;
  }

  List<Topology> startingAt(DriverNode node) {
    return rotated(
        IntStream.range(0, places.size())
            .filter(index -> places.get(index).includes(node.labels()))
            .findFirst()
            .orElseThrow(
                () ->
                    ErrorKind.UNAVAILABLE.error(
                        "node %s is in none of the places that the class allows for the driver %s: %s",
                        node.name(), driver, Topologies.describe(places))));
  }

  /** A StatefulSet's pods take the places in turn, and the claims of one pod share theirs. */
  List<Topology> spreadBy(String claimName) {
    Matcher parts = OF_STATEFUL_SET.matcher(claimName);
    long turn =
        parts.matches()
            ? parts.group(1).hashCode() + Long.parseLong(parts.group(2))
            : claimName.hashCode();
    return rotated(Math.floorMod(turn, places.size()));
  }

  /** A class may name labels that mean nothing to the plugin, which then needs its own as well. */
  private static Stream<Topology> withDriversKeys(Topology allowed, List<DriverNode> nodes) {
    if (nodes.stream()
        .allMatch(node -> allowed.segments().keySet().containsAll(node.topologyKeys()))) {
      return Stream.of(allowed);
    }
    return nodes.stream()
        .filter(node -> allowed.includes(node.labels()))
        .flatMap(node -> node.place().stream())
        .map(place -> Topologies.within(allowed, place));
  }

  private List<Topology> rotated(int first) {
    List<Topology> order = new ArrayList<>(places);
    Collections.rotate(order, -first);
    return order;
  }
}
