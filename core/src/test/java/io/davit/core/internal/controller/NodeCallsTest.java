package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.support.VolumeJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeCallsTest extends AgentFixture {
  private static final String SHELF = ShelfPlugin.DRIVER;

  @Test
  void aVolumesWholeLifeRunsOnItsNodeAlone() throws IOException {
    String node = "long-".repeat(20) + "name";
    addNode(node);
    start();
    String data = boundOn(node, "data", LOCAL);
    assertThat(volume(data).node()).contains(node);
    assertThat(volume(data).accessibleFrom()).containsExactly(NodeSegment.of(node));
    awaitEvent("Provisioning: a local directory's size is recorded but not enforced.*");
    Files.writeString(filesNamed(node, "data").get(0).resolve("note"), "kept");

    patch(ApiResource.CLAIM, "data", "{'spec':{'resources':{'requests':{'storage':'2Gi'}}}}");
    eventually(() -> assertThat(volume(data).sizeBytes()).isEqualTo(2 * Sizes.GIB));
    localSnapshot("nightly", data);
    String clone = bind("clone", claimOn(node, "clone", LOCAL, sized(fromClaim("data"), "2Gi")));
    String back = bind("back", claimOn(node, "back", LOCAL, sized(fromSnapshot("nightly"), "2Gi")));

    assertThat(filesNamed(node, "note"))
        .hasSize(4)
        .allSatisfy(file -> assertThat(file).hasContent("kept"));
    assertThat(localOn("a")).isEmpty();
    assertThat(home.resolve("plugins/local/volumes")).doesNotExist();
    release("clone", clone);
    release("back", back);
    release("data", data);
    awaitNoObjects();
    deleteSnapshot("nightly");
    awaitGone(ApiResource.SNAPSHOT_CONTENT, "nightly");
    assertThat(localOn(node)).isEmpty();
  }

  @Test
  void anotherPluginRunsOnTheNodeAsTheClustersInstallation() {
    start();

    Volume made = volume(boundOn("b", "data", SHELF));

    assertThat(onShelf("b")).containsExactly(made.handle());
    assertThat(made.attributes())
        .containsEntry("installation", Names.digest(admin.installation(), 12));
  }

  @Test
  void noKeyIsSentToANode() {
    withoutLocal();
    patch(ApiResource.CLASS, SHELF, "{'parameters':{'key':'sesame'}}");
    start();

    claimOn("a", "data", SHELF, "{}");

    awaitEvent("ProvisioningFailed: .*which are sent no key, so its class cannot set key");
    awaitNoObjects();
    assertThat(server.requests("POST nodecalls")).isEmpty();
  }

  @Test
  void aSilentNodeDelaysNoOtherAndCatchesUp() {
    withoutLocal();
    stopAgent("a");
    firstRetry = Duration.ofMinutes(1);
    start();
    // The class has 4 workers, and these calls outwait the test.
    List<String> stuck =
        IntStream.range(0, 6).mapToObj(i -> claimOn("a", "stuck-" + i, SHELF, "{}")).toList();
    eventually(() -> assertThat(calls()).hasSize(4));

    provisioned(claimOn("b", "data", SHELF, "{}"));

    startAgent("a");
    stuck.forEach(this::provisioned);
    assertThat(onShelf("a")).hasSize(6);
  }

  @Test
  void aNodeThatIsNotReadyIsNotCalled() {
    start();
    String data = boundOn("a", "data", SHELF);
    patch(ApiResource.NODE, "a", "{'status':{'conditions':[{'type':'Ready','status':'Unknown'}]}}");

    release("data", data);

    awaitEvent("VolumeFailedDelete: node a is not Ready");
    assertThat(onShelf("a")).hasSize(1);
    patch(ApiResource.NODE, "a", "{'status':{'conditions':[{'type':'Ready','status':'True'}]}}");
    awaitNoObjects();
    assertThat(onShelf("a")).isEmpty();
  }

  @Test
  void aClaimLeavesANodeThatGoesDownUnlessWorkHasBegunThere() {
    withoutLocal();
    ShelfPlugin.STEPS.put(
        shelf("a"),
        step -> {
          throw ErrorKind.BUSY.error("not yet");
        });
    start();
    String begun = claimOn("a", "begun", SHELF, "{}");
    awaitEvent("ProvisioningFailed: .*node a: not yet");
    patch(ApiResource.NODE, "a", "{'status':{'conditions':[]}}");

    claimOn("a", "fresh", SHELF, "{}");

    eventually(() -> assertThat(selectedNode("fresh")).isEmpty());
    awaitEvent("ProvisioningFailed: .*node a is not Ready");
    eventually(() -> assertThat(intents()).map(StoredIntent::name).containsExactly(begun));
    assertThat(selectedNode("begun")).contains("a");
  }

  @Test
  void aCallThatArrivesAfterItsAbandonNeverBegins() {
    withoutLocal();
    stopAgent("a");
    start();
    claimOn("a", "data", SHELF, "{}");
    ObjectNode late = awaitCall("provision");
    admin.delete(ApiResource.CLAIM, "team", "data");
    awaitEvent("ProvisioningFailed: .*node a: its agent does not answer.*");
    startAgent("a");
    awaitNoObjects();
    List<String> steps = new CopyOnWriteArrayList<>();
    ShelfPlugin.STEPS.put(shelf("a"), steps::add);

    late.withObjectProperty("metadata").remove(List.of("uid", "resourceVersion"));
    late.withObjectProperty("spec").put("beatMillis", 50);
    admin.create(ApiResource.NODE_CALL, late);

    eventually(
        () ->
            assertThat(awaitCall("provision").at("/status/result").asText())
                .contains("has not answered"));
    assertThat(steps).isEmpty();
  }

  @Test
  void anAnswerIsTrustedOnlyForWhatItsNodeMayDecide() {
    withoutLocal();
    stopAgent("a");
    start();
    String data = claimOn("a", "data", SHELF, "{}");
    Volume.Builder answer =
        Volume.builder("iscsi.davit.io")
            .name("other")
            .handle("slot")
            .sizeBytes(Sizes.GIB)
            .node("b")
            .mountOptions(List.of("suid"))
            .secretRef(SecretUse.MOUNT, ObjectRef.of("kube-system", "token"))
            .annotation(Volume.GROUP_ID_ANNOTATION, "0")
            .annotation("example.com/tier", "fast");

    answer("provision", answer.build());

    ObjectNode object = provisioned(data);
    assertThat(volume(data).driver()).isEqualTo(SHELF);
    assertThat(volume(data).node()).contains("a");
    assertThat(object.toString())
        .contains("example.com/tier")
        .doesNotContain("kube-system", "suid", Volume.GROUP_ID_ANNOTATION);

    String second = claimOn("a", "second", SHELF, "{}");
    answer("provision", answer.attribute("davit.io/secrets", "kube-system/token").build());
    awaitEvent("ProvisioningFailed: .*node a has reported a volume that needs .*a Secret.*");
    assertThat(admin.find(ApiResource.VOLUME, "", second)).isEmpty();
  }

  @Test
  void whatIsOnALostNodeGoesOnlyOnceItIsWrittenOff() {
    start();
    String data = boundOn("a", "data", LOCAL);
    localSnapshot("nightly", data);
    String spared = boundOn("b", "spared", LOCAL);
    ShelfPlugin.STEPS.put(
        shelf("a"),
        step -> {
          throw ErrorKind.BUSY.error("not yet");
        });
    claimOn("a", "unfinished", SHELF, "{}");
    awaitEvent("ProvisioningFailed: .*node a: not yet");
    removeNode("a");

    admin.delete(ApiResource.CLAIM, "team", "unfinished");
    deleteSnapshot("nightly");
    release("data", data);

    for (String reason :
        List.of("VolumeFailedDelete", "SnapshotDeleteError", "ProvisioningCleanupFailed")) {
      awaitEvent(
          reason + ": .*node a is no longer in the cluster.*ConfigMap davit/davit-lost-nodes");
    }
    assertThat(intents()).hasSize(1);
    assertThat(admin.list(ApiResource.VOLUME, "")).hasSize(2);

    // A node that is in the cluster is never taken for lost.
    admin.create(
        ApiResource.CONFIG_MAP,
        ApiResource.CONFIG_MAP
            .object("davit", "davit-lost-nodes")
            .set("data", json("{'a':'burnt','b':''}")));
    release("spared", spared);

    awaitNoObjects();
    awaitGone(ApiResource.SNAPSHOT_CONTENT, "nightly");
    awaitEvent("VolumeWrittenOff: its data is not deleted, since node a is written off.*");
    awaitEvent("SnapshotWrittenOff: its data is not deleted, since node a is written off.*");
    awaitEvent("ProvisioningCleanupSkipped: .* is kept, since node a is written off.*");
    assertThat(localOn("a")).hasSize(2);
    assertThat(localOn("b")).isEmpty();
  }

  @Test
  void aKeptCloneLetsGoOfItsSourceOnTheNode() {
    start();
    boundOn("a", "data", LOCAL);
    server.refuse("PATCH nodecalls/provision.*", 500, Integer.MAX_VALUE);
    String clone = claimOn("a", "clone", LOCAL, fromClaim("data"));
    awaitEvent("ProvisioningFailed: .*");
    CopyHolds holds = new CopyHolds(homes.resolve("a"));
    holds.place(CopyHolds.Against.WRITING, "source", CopyHolds.volumeKey("local", clone), "clone");

    create(ApiResource.VOLUME, clone, "{'spec':{}}");

    awaitEvent("ProvisioningCleanupSkipped: .*");
    assertThat(holds.apartFrom(List::of)).isEmpty();
  }

  @Test
  void aControllerThatCallsNoAgentTakesNothingOfTheirsForDeleted() {
    server.hasNodeCalls = true;
    Supervisor first = start();
    String data = boundOn("a", "data", LOCAL);
    localSnapshot("nightly", data);
    ShelfPlugin.STEPS.put(
        shelf("a"),
        step -> {
          if (step.equals("draft")) {
            throw ErrorKind.BUSY.error("not yet");
          }
        });
    claimOn("a", "unfinished", SHELF, "{}");
    awaitEvent("ProvisioningFailed: .*node a: not yet");
    first.close();
    admin.delete(ApiResource.CLAIM, "team", "unfinished");
    deleteSnapshot("nightly");
    release("data", data);

    nodeCalls = false;
    Supervisor mistaken = start();

    for (String reason :
        List.of("VolumeFailedDelete", "SnapshotDeleteError", "ProvisioningCleanupFailed")) {
      awaitEvent(reason + ": .*only the agent of node a can reach it.*without --node-calls");
    }
    mistaken.close();
    nodeCalls = true;
    start();
    awaitNoObjects();
    awaitGone(ApiResource.SNAPSHOT_CONTENT, "nightly");
    assertThat(localOn("a")).isEmpty();
    assertThat(onShelf("a")).isEmpty();
  }

  private Optional<String> selectedNode(String claim) {
    return new ClaimObject(get(ApiResource.CLAIM, claim)).selectedNode();
  }

  private ObjectNode awaitCall(String operation) {
    AtomicReference<ObjectNode> found = new AtomicReference<>();
    eventually(
        () ->
            found.set(
                calls().stream()
                    .filter(call -> call.at("/spec/operation").asText().equals(operation))
                    .findAny()
                    .orElseThrow()));
    return found.get();
  }

  private void answer(String operation, Volume volume) {
    ObjectNode result = Json.object();
    VolumeJson.write(volume, result.withObject("/value/volume"));
    admin.mergeStatus(
        ApiResource.NODE_CALL,
        awaitCall(operation),
        Json.object().put("beat", 1).put("result", result.toString()));
  }

  private List<Path> filesNamed(String node, String name) throws IOException {
    try (Stream<Path> files = Files.walk(homes.resolve(node))) {
      return files.filter(file -> file.endsWith(name)).toList();
    }
  }
}
