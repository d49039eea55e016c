package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.VolumeSpec;
import java.util.List;
import java.util.Optional;

/** The contract's tests of where a node and its volumes are. */
record PlaceChecks(ContractFixture test) {
  void aNodeKeepsItsPlace() {
    Optional<Topology> first = here();
    test.restart();

    assertThat(first.isPresent())
        .as("whether the node has a place")
        .isEqualTo(test.can(Capability.LOCATE_NODE) || test.plugin().info().isNodeLocal());
    assertThat(here()).as("the node's place after a restart").isEqualTo(first);
  }

  void aVolumeForThisNodeIsWithinItsReach() {
    if (test.refusesToProvision() || !test.can(Capability.LOCATE_NODE)) {
      return;
    }
    Topology here = here().orElseThrow();
    VolumeSpec spec =
        test.request("here").toBuilder()
            .requisiteTopologies(List.of(here))
            .preferredTopologies(List.of(here))
            .build();

    Volume volume = test.provision(spec);

    // Nodes get only the locator's labels, so any other segment would admit no node.
    assertThat(volume.accessibleFrom())
        .as("the places of a volume for a node in %s", here)
        .allMatch(place -> place.includes(here.segments()));
  }

  private Optional<Topology> here() {
    return test.davit().node().topology(test.plugin().id());
  }
}
