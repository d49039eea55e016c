package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.NodeSegment;
import jakarta.inject.Inject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The node of a node-local volume. Node "a" has 4Gi, and node "b" has 10Gi. */
class NodeChoiceTest extends AgentFixture {
  private static final String DISK = "disk.davit.io";

  private final Disks disks = new Disks();

  /** By node. A node with no size has lost its disk. */
  static final class Disks {
    final Map<String, Long> sizes =
        new ConcurrentHashMap<>(Map.of("a", 4 * Sizes.GIB, "b", 10 * Sizes.GIB));
    final Map<String, Map<String, Long>> volumes = new ConcurrentHashMap<>();

    /** What a node's disk shrinks to when it is next asked for a volume. */
    final Map<String, Long> surprises = new ConcurrentHashMap<>();
  }

  static final class DiskPlugin implements StoragePlugin, Provisioner, CapacityReporter {
    private static final Parameter<String> KIND =
        Parameter.choice("kind", "thick", "thin").withDefault("thick").withHelp("The pool's.");

    private final Disks disks;
    private final String node;
    private final Map<String, Long> volumes;

    @Inject
    DiskPlugin(Disks disks, Host host) {
      this.disks = disks;
      node = host.nodeName();
      volumes = disks.volumes.computeIfAbsent(node, any -> new ConcurrentHashMap<>());
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("disk").nodeLocal(true).parameters(KIND).build();
    }

    @Override
    public synchronized ProvisionResult provision(ProvisionRequest request) {
      disks.sizes.computeIfPresent(node, disks.surprises::getOrDefault);
      if (request.parameters().get(KIND).equals("thick")
          && promised() + request.sizeBytes() > size()) {
        throw ErrorKind.NO_ROOM.error("the disk is full");
      }
      volumes.put(request.name(), request.sizeBytes());
      return ProvisionResult.builder(request.name(), request.sizeBytes()).build();
    }

    @Override
    public void abandon(ProvisionRequest request) {
      volumes.remove(request.name());
    }

    @Override
    public void delete(VolumeRequest request) {
      volumes.remove(request.volume().handle());
    }

    @Override
    public List<Pool> pools(PoolRequest request) {
      boolean thin = request.parameters().get(KIND).equals("thin");
      return List.of(
          Pool.builder("disk")
              .thin(thin)
              .totalBytes(size())
              .freeBytes(thin ? size() : size() - promised())
              .promisedBytes(promised())
              .build());
    }

    private long size() {
      if (!disks.sizes.containsKey(node)) {
        throw ErrorKind.UNAVAILABLE.error("the disk is missing");
      }
      return requireNonNull(disks.sizes.get(node));
    }

    private long promised() {
      return volumes.values().stream().mapToLong(Long::longValue).sum();
    }
  }

  @Override
  DavitBuilder runtime() {
    return withDisks(super.runtime());
  }

  @Override
  DavitBuilder runtimeOn(String node) {
    return withDisks(super.runtimeOn(node));
  }

  @BeforeEach
  void registerDisks() {
    // Long enough that a busy machine's agent never counts as failed.
    firstRetry = Duration.ofMillis(200);
    List.of("a", "b").forEach(this::register);
    storageClass("disks", "{'provisioner':'%s'}".formatted(DISK));
  }

  @Test
  void anImmediateClaimGoesToTheRoomiestNodeAndIsTiedThere() {
    start();

    ObjectNode volume = provisioned(ask("data", "disks", "1Gi"));

    assertThat(volume.at("/spec/nodeAffinity").findValue("matchExpressions"))
        .hasToString(
            "[{\"key\":\"topology.davit.io/node\",\"operator\":\"In\",\"values\":[\"b\"]}]");
    assertThat(disks.volumes.get("b")).hasSize(1);
  }

  @Test
  void aBurstOfClaimsFillsBothNodes() {
    start();

    IntStream.range(0, 7)
        .mapToObj(i -> ask("data-" + i, "disks", "2Gi"))
        .toList()
        .forEach(this::provisioned);

    assertThat(disks.volumes.get("a")).hasSize(2);
    assertThat(disks.volumes.get("b")).hasSize(5);
    assertThat(warnings()).isEmpty();
  }

  @Test
  void whatAThinPoolHasPromisedCountsAgainstIt() {
    storageClass("thin", "{'provisioner':'%s','parameters':{'kind':'thin'}}".formatted(DISK));
    requireNonNull(disks.volumes.computeIfAbsent("b", any -> new ConcurrentHashMap<>()))
        .put("old", 9 * Sizes.GIB);
    start();

    assertThat(nodeOf(ask("small", "thin", "2Gi"))).isEqualTo("a");
    assertThat(nodeOf(ask("large", "thin", "6Gi"))).as("only b could fill it").isEqualTo("b");
  }

  @Test
  void aClaimThatFitsNowhereGetsOneEventAndBindsOnceThereIsRoom() {
    start();
    String volume = ask("huge", "disks", "50Gi");
    awaitEvent("NoRoom: .*");

    disks.sizes.put("b", 30 * Sizes.GIB);
    assertThat(nodeOf(ask("nudge", "disks", "1Gi"))).isEqualTo("b");
    assertThat(intents()).isEmpty();
    disks.sizes.put("b", 60 * Sizes.GIB);
    provisioned(ask("nudge-2", "disks", "1Gi"));

    assertThat(nodeOf(volume)).isEqualTo("b");
    assertThat(warnings())
        .containsExactly(
            "class \"disks\" has no room for 50Gi: the largest room on offer is 10Gi on node b");
  }

  @Test
  void aNodeThatRefusesIsPassedOverWithoutAWarning() {
    disks.surprises.put("b", Sizes.GIB);
    start();

    assertThat(nodeOf(ask("data", "disks", "2Gi"))).isEqualTo("a");
    assertThat(warnings()).isEmpty();
  }

  @Test
  void afterTheLastNodesRefusalTheEventHasAFreshFigure() {
    disks.surprises.put("b", 5 * Sizes.GIB);
    start();
    ask("data", "disks", "8Gi");

    awaitEvent("NoRoom: .* is 5Gi on node b");
    assertThat(warnings()).hasSize(1);
  }

  @Test
  void aNodeThatIsDownCordonedOrTaintedOrHasNoDiskIsPassedOver() {
    Map.of(
            "down", "{'status':{'conditions':[{'type':'Ready','status':'Unknown'}]}}",
            "cordoned", "{'spec':{'unschedulable':true}}",
            "tainted", "{'spec':{'taints':[{'key':'special','effect':'NoSchedule'}]}}")
        .forEach(
            (node, state) -> {
              largeNode(node);
              patch(ApiResource.NODE, node, state);
            });
    disks.sizes.remove("b");
    start();

    assertThat(nodeOf(ask("data", "disks", "1Gi"))).isEqualTo("a");
    assertThat(nodeOf(askOn("tainted", "named", "disks"))).isEqualTo("a");
  }

  @Test
  void withNoDiskAnywhereTheEventSaysSo() {
    disks.sizes.clear();
    start();
    ask("data", "disks", "1Gi");

    awaitEvent("ProvisioningFailed: .*the disk is missing");
    assertThat(intents()).isEmpty();
  }

  @Test
  void theClassOrTheClaimCanNameASmallerNode() {
    storageClass("only-a", "{'provisioner':'%s',%s}".formatted(DISK, allowingOnly("a")));
    start();

    assertThat(nodeOf(ask("by-class", "only-a", "1Gi"))).isEqualTo("a");
    assertThat(nodeOf(askOn("a", "by-claim", "disks"))).isEqualTo("a");
    assertThat(nodeOf(askOn("b", "against-class", "only-a"))).isEqualTo("a");
  }

  @Test
  void aDelayedClaimWhoseNodeLacksTheDiskGoesBackToTheScheduler() {
    storageClass(
        "late", "{'provisioner':'%s','volumeBindingMode':'WaitForFirstConsumer'}".formatted(DISK));
    disks.sizes.clear();
    askOn("b", "early", "late");
    start();
    awaitEvent("ProvisioningFailed: .*the disk is missing");
    assertThat(intents()).isEmpty();

    disks.sizes.put("a", 4 * Sizes.GIB);

    awaitEvent("ProvisioningFailed: .*the disk is missing; the scheduler chooses again");
    assertThat(new ClaimObject(get(ApiResource.CLAIM, "early")).selectedNode()).isEmpty();
    assertThat(intents()).isEmpty();
  }

  @Test
  void aDelayedClaimThatNamesANodeOutsideItsClassGoesBackToTheScheduler() {
    storageClass(
        "only-a",
        "{'provisioner':'%s','volumeBindingMode':'WaitForFirstConsumer',%s}"
            .formatted(DISK, allowingOnly("a")));
    start();

    askOn("b", "outside", "only-a");

    awaitEvent("ProvisioningFailed: .*node b is not among the class's allowedTopologies.*");
    assertThat(new ClaimObject(get(ApiResource.CLAIM, "outside")).selectedNode()).isEmpty();
    assertThat(intents()).isEmpty();
    assertThat(nodeOf(askOn("a", "inside", "only-a"))).isEqualTo("a");
  }

  @Test
  void aNodeWhoseNameIsTooLongForALabelGetsItsVolume() {
    String node = "ip-10-0-0-1." + "long.".repeat(20) + "internal";
    largeNode(node);
    start();

    String name = ask("data", "disks", "20Gi");

    assertThat(nodeOf(name)).isEqualTo(node);
    assertThat(volume(name).accessibleFrom()).containsExactly(NodeSegment.of(node));
  }

  @Test
  void aCopyGoesToItsSourcesNodeWhereverTheSchedulerSentIt() {
    start();
    localSnapshot("before", boundOn("a", "data", LOCAL));

    assertThat(nodeOf(claimOn("b", "clone", LOCAL, fromClaim("data")))).isEqualTo("a");
    assertThat(nodeOf(claimOn("b", "restored", LOCAL, fromSnapshot("before")))).isEqualTo("a");

    assertThat(new ClaimObject(get(ApiResource.CLAIM, "clone")).selectedNode()).contains("a");
    assertThat(localOn("b")).isEmpty();
  }

  @Test
  void aCopyIsRefusedIfItsClassLeavesOutTheSourcesNode() {
    storageClass("only-b", "{'provisioner':'%s',%s}".formatted(LOCAL, allowingOnly("b")));
    start();
    boundOn("a", "data", LOCAL);

    claim(
        "clone",
        "only-b",
        claim -> {
          claim.withObject("/metadata/annotations").put(HAND_OFF, LOCAL);
          claim.withObjectProperty("spec").setAll(json(fromClaim("data")));
        });

    awaitEvent(
        "ProvisioningFailed: .*source's node, a, which is not among the class's allowedTopologies");
    assertThat(intents()).isEmpty();
  }

  private DavitBuilder withDisks(DavitBuilder builder) {
    return GuiceModules.install(
        builder.plugin(DiskPlugin.class), binder -> binder.bind(Disks.class).toInstance(disks));
  }

  private void largeNode(String node) {
    disks.sizes.put(node, 100 * Sizes.GIB);
    addNode(node);
    register(node);
  }

  private void register(String node) {
    ObjectNode object = get(ApiResource.CSI_NODE, node);
    object
        .withArray("/spec/drivers")
        .add(
            json(
                "{'name':'%s','nodeID':'%s','topologyKeys':['%s']}"
                    .formatted(DISK, node, NodeSegment.KEY)));
    admin.patch(ApiResource.CSI_NODE, object, object.deepCopy().retain("spec"));
  }

  private String ask(String name, String className, String size) {
    return claim(
        name,
        className,
        claim -> {
          claim.withObject("/metadata/annotations").put(HAND_OFF, DISK);
          claim.withObject("/spec/resources/requests").put("storage", size);
        });
  }

  private String askOn(String node, String name, String className) {
    return claim(
        name,
        className,
        claim ->
            claim
                .withObject("/metadata/annotations")
                .put(HAND_OFF, DISK)
                .put(ClaimObject.SELECTED_NODE, node));
  }

  private String nodeOf(String name) {
    provisioned(name);
    return volume(name).node().orElseThrow();
  }

  private List<String> warnings() {
    return admin.list(ApiResource.EVENT, "").stream()
        .filter(event -> event.path("type").asText().equals("Warning"))
        .map(event -> event.path("message").asText())
        .toList();
  }

  private static String allowingOnly(String node) {
    return "'allowedTopologies':[{'matchLabelExpressions':[{'key':'%s','values':['%s']}]}]"
        .formatted(NodeSegment.KEY, node);
  }
}
