package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.cluster.WellKnownNames;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test starts with a volume that node {@code a} has attached and uses. */
class FencesTest extends ControllerFixture {
  private static final String UNMOUNTED = "{'status':{'volumesInUse':null}}";
  private static final String RESTARTED = "{'status':{'nodeInfo':{'bootID':'second'}}}";

  private Supervisor controller;
  private String volume;

  @BeforeEach
  void attachToTheFirstNode() {
    controller = start();
    volume = bound("data", "fast");
    for (String node : List.of("a", "b")) {
      readyNode(node);
      create(
          ApiResource.CSI_NODE,
          node,
          "{'spec':{'drivers':[{'name':'scripted.davit.io','nodeID':'%s/iqn.%s'}]}}"
              .formatted(node, node));
    }
    attach("a");
    patch(
        ApiResource.NODE,
        "a",
        "{'status':{'volumesInUse':['kubernetes.io/csi/scripted.davit.io^a/%s']}}"
            .formatted(volume));
  }

  @Test
  void aNodeThatHasUnmountedIsNotFenced() {
    patch(ApiResource.NODE, "a", "{'status':{'volumesInUse':['kubernetes.io/csi/other^a']}}");

    detach("a");

    assertThat(backEnd.admitted).isEmpty();
    assertThat(backEnd.count("fence")).isZero();
    assertThat(fencedAnnotation()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {} | it still lists the volume as in use
          {'status':{'conditions':[{'type':'Ready','status':'Unknown'}]}} | it is not Ready
          {'spec':{'taints':[{'key':'node.kubernetes.io/out-of-service'}]}} | it is out of service
          | it is no longer in the cluster
          """)
  void aNodeThatMayStillWriteIsFenced(String change, String why) {
    if (change == null) {
      admin.delete(ApiResource.NODE, "", "a");
    } else {
      patch(ApiResource.NODE, "a", change);
    }

    detach("a");

    assertThat(backEnd.fenced).containsExactly("a=iqn.a");
    eventually(
        () ->
            assertThat(admin.list(ApiResource.EVENT, ""))
                .filteredOn(event -> event.path("reason").asText().equals("Fenced"))
                .allMatch(event -> event.path("type").asText().equals("Warning"))
                .allMatch(event -> event.path("message").asText().endsWith(why))
                .extracting(event -> event.at("/involvedObject/name").asText())
                .containsExactlyInAnyOrder(volume, "data"));
  }

  @Test
  void noOtherNodeIsAttachedUntilTheFenceHasSucceeded() {
    backEnd.fail("fence", ErrorKind.UNAVAILABLE);
    admin.delete(ApiResource.ATTACHMENT, "", "a");
    awaitStatus("a", "/detachError/message", "scripted failure");

    askToAttach("b");
    awaitStatus("b", "/attachError/message", "has not yet been detached from a");
    assertThat(backEnd.admitted).containsExactly("a=iqn.a");

    backEnd.script.clear();
    awaitStatus("b", "/attached", "true");
    assertThat(backEnd.admitted).containsExactly("b=iqn.b");
    assertThat(backEnd.fenced).containsExactly("a=iqn.a");
  }

  @Test
  void aNodeThatCannotBeReadForNowIsNeitherDetachedNorFenced() {
    server.refuse("GET nodes/a", 400, Integer.MAX_VALUE);
    admin.delete(ApiResource.ATTACHMENT, "", "a");

    awaitStatus("a", "/detachError/message", "cannot read Node a");
    assertThat(backEnd.admitted).containsExactly("a=iqn.a");
  }

  @Test
  void aFencedNodeIsLetInAtOnceIfNoOtherHasWritten() {
    detach("a");

    attach("a");

    assertThat(backEnd.admitted).containsExactly("a=iqn.a");
    assertThat(fencedAnnotation()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {UNMOUNTED, RESTARTED})
  void aFencedNodeStaysOutAfterAnotherHasWrittenUntilItUnmountsOrRestarts(String change) {
    moveToTheSecondNodeAndDetach();

    askToAttach("a");
    awaitStatus("a", "/attachError/message", "may still have it mounted");
    assertThat(backEnd.admitted).isEmpty();

    patch(ApiResource.NODE, "a", change);
    awaitStatus("a", "/attached", "true");
    assertThat(fencedAnnotation()).isEmpty();
  }

  @Test
  void aFencedNodeWhoseNextAttachFailsIsFencedAgain() {
    detach("a");
    backEnd.fail("attached", ErrorKind.UNAVAILABLE);
    askToAttach("a");
    awaitStatus("a", "/attachError/message", "scripted failure");

    detach("a");

    assertThat(backEnd.fenced).containsExactly("a=iqn.a");
    assertThat(fencedAnnotation()).contains("a/iqn.a");
  }

  @Test
  void aFencedNodeStaysListedUntilItsNextAttachmentIsHeld() {
    detach("a");
    server.refuse("PATCH volumeattachments/a", 400, Integer.MAX_VALUE);

    askToAttach("a");

    awaitEvent("AttachFailed: .*");
    assertThat(fencedAnnotation()).contains("a/iqn.a");
  }

  @Test
  void aRestartLiftsTheFenceOnANodeThatHadLeftTheCluster() {
    admin.delete(ApiResource.NODE, "", "a");
    moveToTheSecondNodeAndDetach();
    create(
        ApiResource.NODE,
        "a",
        """
        {'status':{'conditions':[{'type':'Ready','status':'True'}],'nodeInfo':{'bootID':'first'},
          'volumesInUse':['kubernetes.io/csi/scripted.davit.io^a/%s']}}"""
            .formatted(volume));
    askToAttach("a");
    awaitStatus("a", "/attachError/message", "restart the node");

    patch(ApiResource.NODE, "a", RESTARTED);

    awaitStatus("a", "/attached", "true");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOldAnnotationDoesNotCutOffANodeThatIsAttachedAgain(boolean onACopy) {
    detach("a");
    String old = fencedAnnotation();
    patch(ApiResource.NODE, "a", RESTARTED);
    attach("a");
    ObjectNode restored = get(ApiResource.VOLUME, volume);
    if (onACopy) {
      restored.putObject("metadata").put("name", "copy");
      restored = admin.create(ApiResource.VOLUME, restored);
    }
    String name = Meta.name(restored);

    admin.patch(
        ApiResource.VOLUME, restored, new Patch().annotation(WellKnownNames.FENCED, old).json());

    eventually(
        () ->
            assertThat(Meta.annotation(get(ApiResource.VOLUME, name), WellKnownNames.FENCED))
                .isEmpty());
    assertThat(backEnd.admitted).containsExactly("a=iqn.a");
  }

  @Test
  void aFenceIsLiftedWhileTheVolumeCannotBeDeleted() {
    detach("a");
    backEnd.fail("delete", ErrorKind.UNAVAILABLE);
    release("data", volume);
    awaitEvent("VolumeFailedDelete: .*scripted failure");

    patch(ApiResource.NODE, "a", UNMOUNTED);

    eventually(() -> assertThat(backEnd.fenced).isEmpty());
  }

  @Test
  void anOperatorCanVouchForAFencedNode() {
    moveToTheSecondNodeAndDetach();
    patch(ApiResource.VOLUME, volume, "{'metadata':{'annotations':{'davit.io/fenced':null}}}");

    attach("a");

    assertThat(backEnd.admitted).containsExactly("a=iqn.a");
  }

  @Test
  void theNextLeaderLiftsTheFenceWhenTheNodeIsBack() {
    detach("a");
    attach("b");
    controller.close();
    start();

    patch(ApiResource.NODE, "a", UNMOUNTED);

    awaitEvent("Unfenced: node a .*");
    eventually(() -> assertThat(fencedAnnotation()).isEmpty());
    assertThat(backEnd.fenced).isEmpty();
    assertThat(backEnd.admitted).containsExactly("b=iqn.b");
  }

  @Test
  void aNodeThatLeftLongAgoIsDroppedFromTheVolumeButStaysFenced() {
    admin.delete(ApiResource.NODE, "", "a");
    detach("a");
    controller.close();
    patch(
        ApiResource.VOLUME,
        volume,
        "{'metadata':{'annotations':{'davit.io/fenced':'{\\'a/iqn.a\\':{\\'since\\':\\'2020-01-01T00:00:00Z\\'}}'}}}");

    start();

    eventually(() -> assertThat(fencedAnnotation()).isEmpty());
    assertThat(backEnd.fenced).containsExactly("a=iqn.a");
  }

  @Test
  void aDamagedAnnotationIsNamed() {
    patch(ApiResource.VOLUME, volume, "{'metadata':{'annotations':{'davit.io/fenced':'a'}}}");

    awaitEvent("UnfenceFailed: the annotation davit.io/fenced of volume .* is damaged.*");
  }

  @Test
  void aRoleThatCannotReadNodesFencesEveryDetachAndSaysSo() {
    server.refuse("GET nodes/.*", 403, Integer.MAX_VALUE);

    moveToTheSecondNodeAndDetach();
    attach("a");

    assertThat(backEnd.fenced).containsExactly("b=iqn.b");
    awaitEvent("Fenced: node b .*add \"get\" on \"nodes\" to the controller's ClusterRole.*");
  }

  @Test
  void aBackEndThatCannotFenceIsDetachedWithAWarningAndItsNoticesAreEvents() {
    backEnd.fail("fence", ErrorKind.UNSUPPORTED);
    backEnd.notices.add("nothing stops a second node");

    detach("a");
    attach("b");

    awaitEvent("NotFenced: node a may still write .*nothing was fenced: .*scripted failure");
    awaitEvent("VolumeAttach: nothing stops a second node");
    assertThat(events()).noneMatch(event -> event.startsWith("Fenced"));
    assertThat(backEnd.admitted).containsExactly("b=iqn.b");
  }

  private void moveToTheSecondNodeAndDetach() {
    detach("a");
    attach("b");
    detach("b");
  }

  private void askToAttach(String node) {
    create(
        ApiResource.ATTACHMENT,
        node,
        "{'spec':{'attacher':'%s','nodeName':'%s','source':{'persistentVolumeName':'%s'}}}"
            .formatted(ScriptedPlugin.DRIVER, node, volume));
  }

  private void attach(String node) {
    askToAttach(node);
    awaitStatus(node, "/attached", "true");
  }

  private void detach(String node) {
    admin.delete(ApiResource.ATTACHMENT, "", node);
    eventually(() -> assertThat(admin.find(ApiResource.ATTACHMENT, "", node)).isEmpty());
  }

  private void awaitStatus(String node, String pointer, String text) {
    eventually(
        () ->
            assertThat(get(ApiResource.ATTACHMENT, node).at("/status" + pointer).asText())
                .contains(text));
  }

  private String fencedAnnotation() {
    return Meta.annotation(get(ApiResource.VOLUME, volume), WellKnownNames.FENCED);
  }
}
