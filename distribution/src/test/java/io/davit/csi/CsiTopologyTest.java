package io.davit.csi;

import static io.davit.csi.Served.code;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Mounter;
import io.davit.api.NodeLocator;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.Topology;
import io.davit.api.VolumeRequest;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.Claims;
import io.davit.csi.wire.CreateVolumeRequest;
import io.davit.csi.wire.CsiTopology;
import io.davit.csi.wire.ListVolumesRequest;
import io.davit.csi.wire.NodeGetInfoResponse;
import io.davit.csi.wire.Nothing;
import io.davit.csi.wire.TopologyRequirement;
import io.davit.lab.support.CsiClient;
import io.grpc.Status.Code;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CsiTopologyTest {
  private static final Nothing NOTHING = Nothing.getDefaultInstance();
  private static final String NODE = "topology.davit.io/node";
  private static final CsiTopology A = place("zone", "a");
  private static final CsiTopology B = place("zone", "b");
  private static final CsiTopology C = place("zone", "c");

  @TempDir private Path folder;

  /** Makes each volume in the preferred zone, but in zone a if that is zone c. */
  public static final class ZonedPlugin
      implements StoragePlugin, Provisioner, Mounter, NodeLocator {
    static final Set<String> DISKS = ConcurrentHashMap.newKeySet();

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("zoned").build();
    }

    @Override
    public Topology locateNode(Request request) {
      return Topology.of("zone", "a");
    }

    @Override
    public boolean isNameTaken(ProvisionRequest request) {
      return DISKS.contains(request.name());
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      DISKS.add(request.name());
      Topology zone =
          request.preferredTopologies().stream()
              .filter(place -> !place.equals(Topology.of("zone", "c")))
              .findFirst()
              .orElse(Topology.of("zone", "a"));
      return ProvisionResult.builder(request.name(), request.sizeBytes())
          .accessibleFrom(List.of(zone))
          .build();
    }

    @Override
    public void abandon(ProvisionRequest request) {
      DISKS.remove(request.name());
    }

    @Override
    public void delete(VolumeRequest request) {
      DISKS.remove(request.volume().handle());
    }

    @Override
    public Staged stage(StageRequest request) {
      throw new AssertionError("nothing is mounted here");
    }
  }

  @Test
  void aDriverWithNoPlacesOffersNoneAndPassesOverARequirement() {
    try (Served served = serve("share", Map.of())) {
      assertThat(offersTopology(served)).isFalse();
      assertThat(info(served).hasAccessibleTopology()).isFalse();
      assertThat(create(served, "one", List.of(A), List.of())).isEmpty();
      assertThat(create(served, "one", List.of(B), List.of())).isEmpty();
    }
  }

  @Test
  void withTheNodesSegmentsAnyVolumeIsTiedToTheRequisitePlaces() {
    try (Served served = serve("share", Map.of("zone", "a"))) {
      assertThat(offersTopology(served)).isTrue();
      assertThat(info(served).getAccessibleTopology()).isEqualTo(A);

      assertThat(create(served, "one", List.of(A, B), List.of(B))).containsExactly(A, B);
      assertThat(create(served, "one", List.of(B, C), List.of())).containsExactly(A, B);
      assertThat(code(() -> create(served, "one", List.of(C), List.of())))
          .isEqualTo(Code.ALREADY_EXISTS);
      assertThat(create(served, "two", List.of(), List.of(B))).isEmpty();

      assertThat(listed(served)).containsExactly(List.of(A, B), List.of());
    }
  }

  @Test
  void aMalformedRequirementIsRefused() {
    try (Served served = serve("share", Map.of("zone", "a"))) {
      assertThat(
              Stream.<Runnable>of(
                  () -> create(served, "one", List.of(A), List.of(B)),
                  () -> create(served, "one", List.of(CsiTopology.getDefaultInstance()), List.of()),
                  () -> create(served, "one", List.of(place("zone", "no label")), List.of())))
          .map(Served::code)
          .containsOnly(Code.INVALID_ARGUMENT);
      assertThat(listed(served)).isEmpty();
    }
  }

  @Test
  void aPluginChoosesAmongThePlacesAndWhatItPutsElsewhereIsRemoved() {
    try (Served served = serve("zoned", Map.of())) {
      assertThat(info(served).getAccessibleTopology()).isEqualTo(A);
      assertThat(create(served, "one", List.of(A, B), List.of(B, A))).containsExactly(B);

      assertThat(code(() -> create(served, "two", List.of(C), List.of(C))))
          .isEqualTo(Code.RESOURCE_EXHAUSTED);

      assertThat(ZonedPlugin.DISKS).containsExactly("one");
      assertThat(served.unfinishedWork()).isEmpty();
    }
  }

  @Test
  void segmentsThatContradictThePluginsAreRefusedAtTheStart() {
    try (Claims claims = Claims.open(runtime("n1"))) {
      assertThatThrownBy(
              () -> CsiServer.start(claims, "zoned", folder.resolve("s"), Map.of("zone", "b")))
          .hasMessage("--topology says zone=b, but plugin zoned says a");
    }
  }

  @Test
  void aNodeLocalVolumeIsOnThisNodeOrIsNotMade() {
    try (Served served = serve("local", Map.of("zone", "a"))) {
      CsiTopology here = A.toBuilder().putSegments(NODE, "n1").build();
      CsiTopology there = A.toBuilder().putSegments(NODE, "n2").build();
      assertThat(info(served).getAccessibleTopology()).isEqualTo(here);

      assertThat(create(served, "one", List.of(there, here), List.of(there))).containsExactly(here);
      assertThat(create(served, "one", List.of(A), List.of())).containsExactly(here);
      assertThat(create(served, "one", List.of(), List.of())).containsExactly(here);
      assertThat(code(() -> create(served, "one", List.of(there), List.of())))
          .isEqualTo(Code.ALREADY_EXISTS);
      assertThat(code(() -> create(served, "two", List.of(there), List.of())))
          .isEqualTo(Code.RESOURCE_EXHAUSTED);

      assertThat(listed(served)).containsExactly(List.of(here));
    }
  }

  @Test
  void longNodeNamesThatDifferOnlyAtTheEndGiveTwoLabels() {
    assertThat(Stream.of("1", "2"))
        .map(
            end -> {
              DavitBuilder runtime = runtime("long.".repeat(40) + end);
              try (Served served = Served.start(runtime, "local", folder.resolve("csi.sock"))) {
                return info(served).getAccessibleTopology().getSegmentsOrThrow(NODE);
              }
            })
        .doesNotHaveDuplicates()
        .allMatch(label -> label.matches("long-[-a-z0-9]{1,58}"));
  }

  private Served serve(String plugin, Map<String, String> segments) {
    return Served.start(runtime("n1"), plugin, folder.resolve("csi.sock"), segments);
  }

  private DavitBuilder runtime(String node) {
    return Davit.builder()
        .home(folder.resolve("home"))
        .nodeName(node)
        .privileged(false)
        .plugin(SharePlugin.class)
        .plugin(ZonedPlugin.class);
  }

  private static List<CsiTopology> create(
      Served served, String name, List<CsiTopology> requisite, List<CsiTopology> preferred) {
    return served
        .client()
        .controller()
        .createVolume(
            CreateVolumeRequest.newBuilder()
                .setName(name)
                .addVolumeCapabilities(CsiClient.fileSystem(""))
                .setAccessibilityRequirements(
                    TopologyRequirement.newBuilder()
                        .addAllRequisite(requisite)
                        .addAllPreferred(preferred))
                .build())
        .getVolume()
        .getAccessibleTopologyList();
  }

  private static List<List<CsiTopology>> listed(Served served) {
    return served
        .client()
        .controller()
        .listVolumes(ListVolumesRequest.getDefaultInstance())
        .getEntriesList()
        .stream()
        .map(entry -> entry.getVolume().getAccessibleTopologyList())
        .toList();
  }

  private static NodeGetInfoResponse info(Served served) {
    return served.client().node().nodeGetInfo(NOTHING);
  }

  private static boolean offersTopology(Served served) {
    return served.client().identity().getPluginCapabilities(NOTHING).getCapabilitiesList().stream()
        .anyMatch(each -> each.getService().getTypeValue() == 2);
  }

  private static CsiTopology place(String key, String value) {
    return CsiTopology.newBuilder().putSegments(key, value).build();
  }
}
