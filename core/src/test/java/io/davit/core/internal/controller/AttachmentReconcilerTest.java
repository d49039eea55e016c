package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import org.junit.jupiter.api.Test;

class AttachmentReconcilerTest extends ControllerFixture {
  private void attachment(String volume, String driver) {
    create(
        ApiResource.ATTACHMENT,
        "va",
        "{'spec':{'attacher':'%s','nodeName':'node1','source':{'persistentVolumeName':'%s'}}}"
            .formatted(driver, volume));
  }

  private void node(String id) {
    admin.delete(ApiResource.CSI_NODE, "", "node1");
    create(
        ApiResource.CSI_NODE,
        "node1",
        "{'spec':{'drivers':[{'name':'scripted.davit.io','nodeID':'%s'}]}}".formatted(id));
  }

  private void awaitStatus(String pointer, String text) {
    eventually(
        () ->
            assertThat(get(ApiResource.ATTACHMENT, "va").at("/status" + pointer).asText())
                .contains(text));
  }

  @Test
  void aVolumeIsDetachedBeforeItIsDeletedEvenIfItsNodeHasGone() {
    start();
    String volume = bound("data", "fast");
    attachment(volume, ScriptedPlugin.DRIVER);
    awaitStatus("/attachError/message", "is Davit's node agent running there?");
    node("impostor/iqn.a");
    awaitStatus("/attached", "true");
    assertThat(get(ApiResource.ATTACHMENT, "va").path("status"))
        .isEqualTo(json("{'attached':true,'attachmentMetadata':{'lun':'7'}}"));
    assertThat(backEnd.admitted).containsExactly("node1=iqn.a");

    release("data", volume);
    awaitEvent("VolumeDelete: waiting.*");
    backEnd.fail("fence", ErrorKind.UNAVAILABLE);
    admin.delete(ApiResource.CSI_NODE, "", "node1");
    admin.delete(ApiResource.ATTACHMENT, "", "va");
    awaitStatus("/detachError/message", "scripted failure");
    assertThat(backEnd.count("delete")).isZero();
    backEnd.script.clear();
    awaitNothingLeft();
    assertThat(backEnd.admitted).isEmpty();
    assertThat(admin.list(ApiResource.ATTACHMENT, "")).isEmpty();
  }

  @Test
  void anAttachWithNoAnswerIsUndoneWhenTheNodeChangesItsIdentity() {
    start();
    node("node1/iqn.old");
    backEnd.fail("attached", ErrorKind.OUTCOME_UNKNOWN);
    attachment(bound("data", "fast"), ScriptedPlugin.DRIVER);
    awaitCalls("attached", 1);
    node("node1/iqn.new");
    eventually(() -> assertThat(backEnd.admitted).containsExactly("node1=iqn.new"));
    admin.delete(ApiResource.ATTACHMENT, "", "va");
    eventually(() -> assertThat(admin.list(ApiResource.ATTACHMENT, "")).isEmpty());
    assertThat(backEnd.admitted).isEmpty();
  }

  @Test
  void onlyOurDriversAreServedAndOneWithNoAttachStepAtOnce() {
    start();
    attachment("any", "other.example.com");
    remains(() -> assertThat(server.requests("\\w+ volumeattachments/.*")).isEmpty());
    admin.delete(ApiResource.ATTACHMENT, "", "va");
    attachment("any", "local.davit.io");
    awaitStatus("/attached", "true");
    assertThat(Meta.finalizers(get(ApiResource.ATTACHMENT, "va"))).isEmpty();
  }

  @Test
  void aVolumeThatListsReadersBesideAWriterIsAttachedToOneNodeAtATime() {
    start();
    node("node1/iqn.a");
    create(
        ApiResource.CSI_NODE,
        "node2",
        "{'spec':{'drivers':[{'name':'scripted.davit.io','nodeID':'node2/iqn.b'}]}}");
    String volume = bound("data", "fast");
    patch(ApiResource.VOLUME, volume, "{'spec':{'accessModes':['ReadOnlyMany','ReadWriteOnce']}}");
    create(
        ApiResource.ATTACHMENT,
        "first",
        "{'spec':{'attacher':'%s','nodeName':'node2','source':{'persistentVolumeName':'%s'}}}"
            .formatted(ScriptedPlugin.DRIVER, volume));
    awaitCalls("attached", 1);

    attachment(volume, ScriptedPlugin.DRIVER);
    awaitStatus("/attachError/message", "may be written on node2");
    assertThat(backEnd.admitted).containsExactly("node2=iqn.b");

    patch(ApiResource.VOLUME, volume, "{'spec':{'accessModes':['ReadOnlyMany']}}");
    int reads = server.requests("GET volumeattachments/first").size();
    eventually(
        () ->
            assertThat(server.requests("GET volumeattachments/first"))
                .hasSizeGreaterThan(reads + 1));
    assertThat(backEnd.admitted).as("while the writer stays").containsExactly("node2=iqn.b");

    admin.delete(ApiResource.ATTACHMENT, "", "first");
    awaitStatus("/attached", "true");
    assertThat(backEnd.admitted).containsExactly("node1=iqn.a");
  }
}
