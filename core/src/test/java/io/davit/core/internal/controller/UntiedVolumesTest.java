package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.NodeAffinity;
import io.davit.core.internal.objects.NodeSegment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a controller that ran plugins itself has left, with no node or with the wrong one. */
class UntiedVolumesTest extends AgentFixture {
  @Test
  void aVolumeWithNoAffinityIsFoundAndTiedToItsNode() {
    String data = madeByAControllerOn("b", Optional.empty());
    start();

    eventually(
        () -> assertThat(volume(data).accessibleFrom()).containsExactly(NodeSegment.of("b")));
    localSnapshot("nightly", data);
    assertThat(localOn("b")).hasSize(2);
    release("data", data);
    awaitNoObjects();
    assertThat(localOn("b")).hasSize(1);
  }

  @Test
  void aVolumeThatNamesTheWrongNodeIsDeletedWhereItIs() {
    String data = madeByAControllerOn("b", Optional.of("a"));
    start();

    release("data", data);

    awaitNoObjects();
    assertThat(localOn("b")).isEmpty();
  }

  @Test
  void aVolumeThatNoNodeHasIsNotTakenForDeleted() {
    String data = madeByAControllerOn("b", Optional.empty());
    removeNode("b");
    release("data", data);
    start();

    awaitEvent(
        "VolumeFailedDelete: .*no node's agent has found it.*annotate it davit.io/node=NODE");

    addNode("b");
    patch(ApiResource.VOLUME, data, "{'metadata':{'annotations':{'davit.io/node':'b'}}}");
    awaitNoObjects();
    assertThat(localOn("b")).isEmpty();
  }

  @Test
  void anIntentWithNoNodeIsAbandonedOnEachAndBegunAgain() {
    server.refuse("POST persistentvolumes", 500, Integer.MAX_VALUE);
    Supervisor old = startOn("b");
    String data = immediateClaim();
    eventually(() -> assertThat(server.requests("POST persistentvolumes")).isNotEmpty());
    old.close();
    server.heal();
    assertThat(localOn("b")).hasSize(1);
    patch(ApiResource.NODE, "b", "{'spec':{'unschedulable':true}}");

    start();

    provisioned(data);
    assertThat(volume(data).node()).contains("a");
    assertThat(localOn("a")).hasSize(1);
    assertThat(localOn("b")).isEmpty();
  }

  @Test
  void anIntentThatNamesTheWrongNodeIsAbandonedWhereItRan() {
    server.refuse("POST persistentvolumes", 500, Integer.MAX_VALUE);
    Supervisor old = startOn("b");
    claimOn("a", "data", LOCAL, "{}");
    eventually(() -> assertThat(server.requests("POST persistentvolumes")).isNotEmpty());
    old.close();
    admin.delete(ApiResource.CLAIM, "team", "data");
    assertThat(localOn("b")).hasSize(1);

    start();

    awaitNoObjects();
    assertThat(localOn("b")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "b"})
  void anIntentThatIsResumedLeavesOneVolumeOnTheNodeThatItNames(String ranOn) {
    server.refuse("POST persistentvolumes", 500, Integer.MAX_VALUE);
    Supervisor old = startOn(ranOn);
    String data = claimOn("a", "data", LOCAL, "{}");
    eventually(() -> assertThat(server.requests("POST persistentvolumes")).isNotEmpty());
    old.close();
    server.heal();

    start();

    provisioned(data);
    assertThat(localOn("a")).hasSize(1);
    assertThat(localOn("b")).isEmpty();
  }

  @Test
  void aVolumeIsNotTakenForDeletedOnANodeThatWasReinstalled() throws IOException {
    start();
    String data = boundOn("a", "data", LOCAL);
    stopAgent("a");
    Files.move(homes.resolve("a"), homes.resolve("old"));
    // As if a new disk were mounted there.
    Files.createDirectories(homes.resolve("a/plugins/local/volumes"));
    startAgent("a");
    boundOn("a", "new", LOCAL);

    release("data", data);

    awaitEvent("VolumeFailedDelete: .*gone for good, create the folder .*");
  }

  private String madeByAControllerOn(String node, Optional<String> selected) {
    Supervisor old = startOn(node);
    String data = bind("data", immediateClaim());
    old.close();
    ObjectNode object = get(ApiResource.VOLUME, data);
    object.withObjectProperty("spec").remove("nodeAffinity");
    object.withObject("/metadata/annotations").remove(NodeAffinity.NODE_ANNOTATION);
    selected.ifPresent(
        name ->
            NodeAffinity.write(
                object, Volume.builder(LOCAL).handle("any").node(name).build(), name));
    admin.update(ApiResource.VOLUME, object);
    return data;
  }

  private String immediateClaim() {
    storageClass("now", "{'provisioner':'%s'}".formatted(LOCAL));
    return claim(
        "data", "now", claim -> claim.withObject("/metadata/annotations").put(HAND_OFF, LOCAL));
  }

  /** Starts a controller that shares a node's home. */
  private Supervisor startOn(String node) {
    Path own = home;
    home = homes.resolve(node);
    nodeCalls = false;
    Supervisor controller = start();
    home = own;
    nodeCalls = true;
    return controller;
  }
}
