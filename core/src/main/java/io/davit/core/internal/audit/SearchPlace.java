package io.davit.core.internal.audit;

import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.volumes.StandardKeys;
import java.util.List;
import java.util.stream.Stream;

/**
 * A back end to list.
 *
 * @param former whether nothing points at it any more
 * @param mustAnswer whether its silence may hide data of this installation
 * @param node whose agent is asked; empty if this machine asks
 */
record SearchPlace(
    VolumeSpec request, String label, boolean former, boolean mustAnswer, String node) {
  static List<SearchPlace> allOf(Inventory inventory, Davit runtime) {
    return Stream.concat(
            inventory.places().stream()
                .map(
                    request ->
                        new SearchPlace(
                            request,
                            request.className().map("class "::concat).orElse(request.name()),
                            false,
                            !mayBeAnothers(request, inventory, runtime),
                            "")),
            // A deleted class may have had a typing mistake, and never a volume.
            inventory.formerPlaces().stream()
                .map(
                    place ->
                        new SearchPlace(
                            place.request(), "place " + place.name(), true, place.holdsData(), "")))
        .toList();
  }

  /** A node that the class leaves out need not have the class's disk. */
  SearchPlace onNode(String name, boolean allowed) {
    return new SearchPlace(
        request.toBuilder().selectedNode(name).build(),
        label + " on node " + name,
        former,
        mustAnswer && allowed,
        name);
  }

  boolean hasSecretPerClaim() {
    return request.claim().isEmpty()
        && StandardKeys.of(request.parameters()).hasProvisionerSecretPerVolume();
  }

  /** A class with a plugin's alias and none of our volumes may be served by another driver. */
  private static boolean mayBeAnothers(VolumeSpec place, Inventory inventory, Davit runtime) {
    return runtime
            .findPlugin(place.provisioner())
            .filter(plugin -> plugin.info().aliases().contains(place.provisioner()))
            .isPresent()
        && inventory.volumes().stream()
            .noneMatch(entry -> place.className().filter(entry.className()::equals).isPresent());
  }
}
