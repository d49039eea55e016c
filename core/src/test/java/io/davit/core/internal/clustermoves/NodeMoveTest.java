package io.davit.core.internal.clustermoves;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A claim leaves the node "worker" for "a" or "b", and keeps its class. */
class NodeMoveTest extends MovingClaim {
  private static final String SOURCE = MemoryNode.NAME;

  @BeforeEach
  void beginOnNodes() {
    beginWith(spec -> {});
  }

  private void beginWith(Consumer<ObjectNode> claimSpec) {
    begin(claimSpec, fast -> {});
    spreadOverNodes("a", "b");
    request = leaving().build();
  }

  private static MoveRequest.Builder leaving() {
    return MoveRequest.inSameClass().fromNode(SOURCE).evict(true).timeout(Duration.ofMinutes(1));
  }

  private MovePlan plan() {
    return mover().plan(CLAIM, request);
  }

  private void editNode(String name, String fields) {
    cluster.edit(ApiResource.NODE, name, node -> node.setAll(json(fields)));
  }

  private void editPod(String fields) {
    cluster.node.template = pod -> pod.withObjectProperty("spec").setAll(json(fields));
    cluster.edit(ApiResource.POD, "shop/db-0", cluster.node.template);
  }

  private void offer(String node, String fields) {
    ObjectNode capacity = ApiResource.CAPACITY.object(OWN, node).put("storageClassName", "slow");
    capacity.withObject("/nodeTopology/matchLabels").put("example.com/host", "id-" + node);
    cluster.add(ApiResource.CAPACITY, capacity.setAll(json(fields)));
  }

  private void assertEndedOnNode(String node) {
    assertEndedOn("slow");
    assertThat(ClusterNodes.of(cluster).homeOf(volume())).contains(node);
    assertThat(cluster.get(ApiResource.POD, "shop/db-0").flatMap(ClaimPods::nodeOf)).contains(node);
  }

  private Optional<ObjectNode> runningPod(String nameHas) {
    return cluster.all(ApiResource.POD).stream()
        .filter(pod -> Meta.name(pod).matches(nameHas))
        .filter(pod -> pod.at("/status/phase").asText().equals("Running"))
        .findFirst();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Immediate", "WaitForFirstConsumer"})
  void aClaimLeavesACordonedNodeForTheRoomiest(String binding) {
    cluster.edit(ApiResource.CLASS, "slow", slow -> slow.put("volumeBindingMode", binding));
    editNode(SOURCE, "{'spec': {'unschedulable': true}}");
    offer(SOURCE, "{'capacity': '9Gi'}");
    offer("a", "{'capacity': '2Gi'}");
    offer("b", "{'capacity': '3Gi'}");
    assertThat(mover().select(ClaimSelection.all().onNode(SOURCE))).containsExactly(CLAIM);
    assertThat(mover().select(ClaimSelection.all().onNode("b"))).isEmpty();
    assertThat(plan().method().orElseThrow()).contains("crosses the network", "encrypted");
    assertThat(plan().notes()).anyMatch(note -> note.contains("until you uncordon it"));

    MoveInfo move = apply();

    assertThat(move.describe()).contains("has moved to class slow on node b");
    assertThat(move.fromNode()).contains(SOURCE);
    assertThat(plan().status()).isEqualTo(MovePlan.Status.MOVED);
    finish();
    assertEndedOnNode("b");
    assertThat(plan().status()).isEqualTo(MovePlan.Status.NOT_NEEDED);
  }

  @Test
  void onlyTheRelaysHaveKeysAndEachPodHasOneVolume() {
    settings = new MoverSettings(OWN, Optional.of("rsync:1"), Optional.empty(), false);
    List<JsonNode> secrets = new ArrayList<>();
    List<JsonNode> others = new ArrayList<>();
    cluster.admission = (kind, one) -> (kind == ApiResource.SECRET ? secrets : others).add(one);

    apply();

    List<String> keys =
        secrets.stream()
            .flatMap(one -> one.path("data").valueStream())
            .map(JsonNode::asText)
            .toList();
    assertThat(keys).hasSize(8).doesNotHaveDuplicates();
    assertThat(others.toString() + lines + steps).doesNotContain(keys);
    List<JsonNode> pods =
        others.stream()
            .map(one -> one.at("/spec/template/spec"))
            .filter(JsonNode::isObject)
            .toList();
    assertThat(pods).hasSize(4);
    for (JsonNode pod : pods) {
      boolean serves = pod.at("/containers/0/command/4").asText().equals("purpose=serve");
      assertThat(pod.findValuesAsText("image")).containsExactly("rsync:1", "davit:test");
      assertThat(pod.findValuesAsText("claimName")).hasSize(1);
      assertThat(pod.at("/containers/0").findValuesAsText("mountPath"))
          .containsExactly("/tmp", serves ? CopyPod.SOURCE : CopyPod.TARGET, CopyRelay.LINK);
      assertThat(pod.at("/containers/0/volumeMounts/1/readOnly").asBoolean()).isEqualTo(serves);
      assertThat(pod.at("/containers/1").findValuesAsText("mountPath"))
          .containsExactly(CopyRelay.LINK, "/davit/keys");
      assertThat(pod.path("volumes").findValuesAsText("key"))
          .filteredOn(name -> name.endsWith(".key"))
          .containsExactly(serves ? "source.key" : "target.key");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"Filesystem", "Block"})
  void aBlockedNetworkIsNamedBeforeTheApplicationStops(String mode) {
    beginWith(spec -> spec.put("volumeMode", mode));
    cluster.node.connected = false;

    assertThatThrownBy(this::apply)
        .hasMessageContainingAll("NetworkPolicy", "davit.io/move", "TCP port 7447", "rolled back");

    assertThat(cluster.writes).noneMatch(write -> write.startsWith("evict"));
    assertEndedOnNode(SOURCE);

    cluster.node.connected = true;
    apply();
    finish();
    assertEndedOnNode("a");
  }

  @Test
  void aBlockedNetworkIsNamedUnderATimeoutShorterThanTheRelaysPatience() {
    request = leaving().timeout(Duration.ofSeconds(20)).build();
    cluster.node.connected = false;
    cluster.node.relayKeepsTrying = true;

    assertThatThrownBy(this::apply).hasMessageContainingAll("for 20 s", "NetworkPolicy");

    assertEndedOnNode(SOURCE);
  }

  @ParameterizedTest
  @CsvSource({".*-from-.*,true", ".*-from-.*,false", "davit-move-\\w+-\\d+-pod,true"})
  void aLastPassIsRepeatedIfEitherPodIsLost(String victim, boolean killed) {
    cluster.node.faults.put("last", "");
    cluster.onSleep =
        () -> {
          if (cluster.node.passes.contains("last")) {
            cluster.onSleep = () -> cluster.node.faults.clear();
            ObjectNode pod = runningPod(victim).orElseThrow();
            if (killed) {
              cluster.node.kill(pod);
            } else {
              cluster.remove(ApiResource.POD, pod);
            }
          }
        };

    apply();
    finish();

    assertThat(cluster.node.passes).containsExactly("live", "last", "last");
    assertEndedOnNode("a");
  }

  @Test
  void aRelayThatCannotRunIsNamed() {
    cluster.node.copyPodStatus =
        Optional.of(
            json(
                """
                {'containerStatuses': [{'name': 'copy', 'state': {'running': {}}}, {'name': 'relay',
                  'state': {'terminated': {'exitCode': 128, 'message': 'no java'}}}]}"""));

    assertThatThrownBy(this::apply).hasMessageContainingAll("image davit:test", "--relay-image");

    assertEndedOnNode(SOURCE);
  }

  @Test
  void aVolumeThatIsMadeElsewhereIsGivenUp() {
    cluster.controllers.quirks.put("slow", volume -> MemoryControllers.tie(volume, SOURCE));

    assertThatThrownBy(this::apply).hasMessageContaining("which node a cannot reach");

    assertEndedOnNode(SOURCE);
  }

  @Test
  void anOpenMoveKeepsItsNode() {
    cluster.killAfter(3, this::apply);
    offer("b", "{'capacity': '3Gi'}");

    assertThat(mover().plan(CLAIM, leaving().toNode("b").build()).reasons())
        .singleElement()
        .asString()
        .contains("--to slow --to-node a --apply");
    request = to("slow").toNode("a").build();
    assertThat(apply().phase()).isEqualTo(MovePhase.MOVED);
    rollBack();
    assertRunsOn("slow");
    assertThat(volume().spec()).isEqualTo(original.path("spec"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          node     | {'spec': {'unschedulable': true}}                              | is cordoned
          node     | {'status': {}}                                                 | is not ready
          node     | {'spec': {'taints': [{'key': 'gpu', 'effect': 'NoSchedule'}]}} | has the taint gpu
          pod      | {'nodeSelector': {'example.com/host': 'id-b'}}                 | does not match the node selector
          capacity | {'capacity': '9Gi', 'maximumVolumeSize': '512Mi'}              | has room for 512Mi
          capacity | {'capacity': '0'}                                              | has no room
          driver   | {'spec': {'drivers': [{'name': 'slow.example.com'}]}}          | does not run the driver
          class    | {'allowedTopologies': [{'matchLabelExpressions': [{'key': 'example.com/host', 'values': ['id-b']}]}]} | is outside the allowedTopologies
          pod      | {'affinity': {'podAntiAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': [{'topologyKey': 'example.com/host', 'labelSelector': {}}]}}} | is ruled out by the anti-affinity to pod db-1
          """)
  void aNodeThatWillNotDoIsPassedOverOrRefused(String what, String fields, String reason) {
    ObjectNode replica = ApiResource.POD.object("shop", "db-1");
    replica.putObject("spec").put("nodeName", "a");
    cluster.add(ApiResource.POD, replica);
    assertThat(plan().toNode()).contains("a");
    switch (what) {
      case "node" -> editNode("a", fields);
      case "pod" -> editPod(fields);
      case "class" -> cluster.edit(ApiResource.CLASS, "slow", slow -> slow.setAll(json(fields)));
      case "driver" ->
          cluster.add(
              ApiResource.CSI_NODE, ApiResource.CSI_NODE.object("", "b").setAll(json(fields)));
      default -> {
        offer("a", fields);
        offer("b", "{'capacity': '1Gi'}");
      }
    }

    assertThat(plan().toNode()).contains("b");
    assertThat(mover().plan(CLAIM, leaving().toNode("a").build()).reasons())
        .singleElement()
        .asString()
        .startsWith("no node can take it: a " + reason);
  }

  @Test
  void aToleratedTaintIsNoObstacle() {
    editNode("a", "{'spec': {'taints': [{'key': 'db', 'value': 'x', 'effect': 'NoSchedule'}]}}");
    editPod("{'tolerations': [{'key': 'db', 'value': 'x'}]}");

    assertThat(plan().toNode()).contains("a");
  }

  @Test
  void theClaimsOfOnePodGoToOneNode() {
    ObjectNode log = ApiResource.CLAIM.object("shop", "log");
    cluster.add(
        ApiResource.CLAIM,
        log.set("spec", claim().spec().<ObjectNode>deepCopy().without("volumeName")));
    cluster.settle();
    editPod(
        """
        {'volumes': [{'persistentVolumeClaim': {'claimName': 'data'}},
                     {'persistentVolumeClaim': {'claimName': 'log'}}]}""");
    request = leaving().toNode("b").build();
    assertThat(plan().notes())
        .anyMatch(note -> note.contains("also uses claim log on node worker"));

    apply();
    MoveInfo second =
        mover().apply(ObjectRef.of("shop", "log"), leaving().build(), listener).orElseThrow();

    assertThat(second.toNode()).contains("b");
    cluster.settle();
    assertThat(cluster.harm).isEmpty();
    assertThat(runningPod("db-0").flatMap(ClaimPods::nodeOf)).contains("b");
    assertNoWriteIsLost();
  }

  @Test
  void anEphemeralVolumeIsLeftToItsPod() {
    cluster.edit(
        ApiResource.CLAIM,
        "shop/data",
        claim -> claim.withArray("/metadata/ownerReferences").addObject().put("kind", "Pod"));

    assertThat(mover().select(ClaimSelection.all().onNode(SOURCE))).isEmpty();
  }

  @Test
  void whatIsMissingIsNamed() {
    assertThatThrownBy(() -> mover().select(ClaimSelection.all().onNode("wroker")))
        .hasMessageContaining("worker");
    assertThat(mover().plan(CLAIM, leaving().toNode("c").build()).reasons().toString())
        .contains("unknown node");
    cluster.forbidden = "create Secret"::equals;
    assertThat(plan().reasons()).containsExactly("you may not create secrets in shop");
    editVolume(volume -> volume.withObjectProperty("spec").remove("storageClassName"));
    assertThat(plan().reasons().toString()).contains("give --to");
  }
}
