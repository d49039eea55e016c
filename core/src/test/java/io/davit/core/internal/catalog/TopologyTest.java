package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.ZonedPlugin;
import io.davit.core.internal.objects.NodeFacts;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Places on one machine, in the catalog and without it. */
class TopologyTest extends CatalogFixture {
  @Override
  DavitBuilder builder() {
    return super.builder().plugin(ZonedPlugin.class);
  }

  @Test
  void aClassesZonesAreRecordedAndKeepNoClaimFromItsVolume() {
    String volume = bind(allowing("zone", "a, b"), claim("data", "1Gi"));

    assertThat(claims.volume(ref("data")).accessibleFrom()).hasToString("[zone=a, zone=b]");
    assertThat(NodeFacts.named("here").canReach(storedVolume(volume))).isTrue();
  }

  @Test
  void aClassThatLeavesOutThisMachineMakesNothing() {
    assertThatThrownBy(
            () -> apply(allowing("kubernetes.io/hostname", "there"), claim("data", "1Gi")))
        .hasMessageContaining(
            "class fast allows only kubernetes.io/hostname=there, which leaves out this machine (here)");
    assertThat(everything()).isEmpty();

    String volume = bind(allowing("kubernetes.io/hostname", "here, there"), claim("data", "1Gi"));
    assertThat(NodeFacts.named("there").canReach(storedVolume(volume))).isTrue();
    assertThat(NodeFacts.named("elsewhere").canReach(storedVolume(volume))).isFalse();
  }

  @Test
  void aPluginThatKnowsThisMachinesPlaceMakesTheVolumeThere() {
    String zoned = "provisioner: zoned";
    assertThat(
            problem(
                allowing("zone", "a").replace("provisioner: memory", zoned), claim("data", "1Gi")))
        .hasMessageContaining("allows only zone=a, which leaves out this machine (zone=b)");

    bind(allowing("zone", "a, b").replace("provisioner: memory", zoned), claim("data", "1Gi"));

    assertThat(claims.volume(ref("data")).accessibleFrom()).hasToString("[zone=b]");
  }

  @Test
  void placesThatAreNoLabelsOrAdmitNoNodeAreRefusedByTheirField() {
    assertThatThrownBy(() -> apply(allowing("zone", "east 1")))
        .hasMessageContaining("allowedTopologies: \"zone=east 1\" is not a label");
    assertThatThrownBy(() -> apply(allowing("zone", "")))
        .hasMessageContaining("allowedTopologies: no node can meet it");
  }

  @Test
  void aRepeatedDirectRequestGetsTheFirstOnesVolumeOrIsRefused() {
    Davit davit = claims.runtime();
    Volume volume = davit.provision(direct("a", "b"));
    assertThat(volume.accessibleFrom()).hasToString("[zone=a]");

    assertThat(davit.provision(direct("b", "a"))).isEqualTo(volume);
    assertThat(davit.provision(direct())).isEqualTo(volume);
    assertThatThrownBy(() -> davit.provision(direct("b")))
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.kind()).isEqualTo(ErrorKind.ALREADY_EXISTS))
        .hasMessageContaining("zone=a");
  }

  private static VolumeSpec direct(String... zones) {
    List<Topology> places = Stream.of(zones).map(zone -> Topology.of("zone", zone)).toList();
    return VolumeSpec.builder("direct", "zoned")
        .requisiteTopologies(places)
        .preferredTopologies(places)
        .build();
  }

  private static String allowing(String key, String values) {
    return storageClass(
        "fast",
        "allowedTopologies: [{matchLabelExpressions: [{key: %s, values: [%s]}]}]"
            .formatted(key, values));
  }
}
