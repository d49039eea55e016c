package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ListedVolume;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.kubernetes.KubernetesCluster;
import io.davit.core.kubernetes.NodeCallService;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Adds the nodes "a" and "b", each with an agent and a home, with the test as the scheduler. */
abstract class AgentFixture extends SnapshotFixture {
  static final String LOCAL = "local.davit.io";

  private final Map<String, NodeCallService> agents = new HashMap<>();
  KubernetesClient agentClient;
  @TempDir Path homes;

  @BeforeEach
  void addNodes() {
    nodeCalls = true;
    agentClient = server.client("agent");
    toClose.add(0, agentClient);
    toClose.add(0, () -> agents.values().forEach(NodeCallService::close));
    for (String driver : List.of(LOCAL, ShelfPlugin.DRIVER)) {
      storageClass(
          driver,
          "{'provisioner':'%s','volumeBindingMode':'WaitForFirstConsumer'}".formatted(driver));
    }
    create(ApiResource.SNAPSHOT_CLASS, "on-nodes", "{'driver':'%s'}".formatted(LOCAL));
    addNode("a");
    addNode("b");
  }

  @Override
  DavitBuilder runtime() {
    return super.runtime().plugin(ShelfPlugin.class);
  }

  /** Adds a node whose hostname label is not its name, with what kubelet has registered there. */
  void addNode(String name) {
    readyNode(name);
    Patch labels =
        new Patch().label(NodeFacts.HOSTNAME_LABEL, "host-" + name.length() + name.charAt(0));
    NodeSegment.of(name).segments().forEach(labels::label);
    admin.patch(ApiResource.NODE, ApiResource.NODE.object("", name), labels.json());
    String driver =
        "{'name':'%s','nodeID':'" + name + "','topologyKeys':['" + NodeSegment.KEY + "']}";
    create(
        ApiResource.CSI_NODE,
        name,
        "{'spec':{'drivers':[%s,%s]}}"
            .formatted(driver.formatted(LOCAL), driver.formatted(ShelfPlugin.DRIVER)));
    startAgent(name);
  }

  /** Leaves no class whose room is polled, so that each call is one for a claim. */
  void withoutLocal() {
    admin.delete(ApiResource.CLASS, "", LOCAL);
  }

  void removeNode(String name) {
    stopAgent(name);
    admin.delete(ApiResource.NODE, "", name);
    admin.delete(ApiResource.CSI_NODE, "", name);
  }

  DavitBuilder runtimeOn(String node) {
    return Davit.builder().home(homes.resolve(node)).plugin(ShelfPlugin.class);
  }

  void startAgent(String node) {
    agents.put(
        node,
        KubernetesCluster.of(agentClient)
            .withDavitNamespace("davit")
            .node(node)
            .serveCalls(runtimeOn(node)));
  }

  void stopAgent(String node) {
    agents.remove(node).close();
  }

  /** Makes a claim that the scheduler has sent to a node, and returns its volume's name. */
  String claimOn(String node, String name, String driver, String spec) {
    return claim(
        name,
        driver,
        claim -> {
          claim
              .withObject("/metadata/annotations")
              .put(HAND_OFF, driver)
              .put(ClaimObject.SELECTED_NODE, node);
          claim.withObjectProperty("spec").setAll(json(spec));
        });
  }

  String boundOn(String node, String name, String driver) {
    return bind(name, claimOn(node, name, driver, "{}"));
  }

  Volume volume(String name) {
    return PersistentVolumes.readCsi(get(ApiResource.VOLUME, name));
  }

  /** Takes a snapshot of a volume of {@code local}, and returns its handle. */
  String localSnapshot(String name, String volume) {
    content(
        name,
        "{'volumeHandle':'%s'}".formatted(volume(volume).handle()),
        content ->
            content
                .withObjectProperty("spec")
                .put("driver", LOCAL)
                .put("volumeSnapshotClassName", "on-nodes"));
    return ready(name);
  }

  Path shelf(String node) {
    return homes.resolve(node).resolve("plugins/shelf");
  }

  List<String> onShelf(String node) {
    return List.of(Objects.requireNonNullElse(shelf(node).toFile().list(), new String[0]));
  }

  /** Returns the handles of the volumes and snapshots that {@code local} has on a node. */
  List<String> localOn(String node) {
    try (Davit davit = runtimeOn(node).build()) {
      VolumeSpec place = VolumeSpec.builder("any", LOCAL).sizeBytes(1).build();
      return Stream.concat(
              davit.list(place).stream(), davit.snapshots().listOnBackEnd(place).stream())
          .map(ListedVolume::handle)
          .toList();
    }
  }

  List<ObjectNode> calls() {
    return admin.list(ApiResource.NODE_CALL, "davit");
  }

  void awaitNoObjects() {
    eventually(
        () -> {
          assertThat(intents()).as("%s", events()).isEmpty();
          assertThat(admin.list(ApiResource.VOLUME, "")).as("%s", events()).isEmpty();
          assertThat(calls()).isEmpty();
        });
  }
}
