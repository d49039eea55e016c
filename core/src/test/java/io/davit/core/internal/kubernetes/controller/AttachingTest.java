package io.davit.core.internal.kubernetes.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.core.internal.kubernetes.Meta;
import org.junit.jupiter.api.Test;

class AttachingTest extends ControllerFixture {
  private void attachment(String volume, String driver) {
    create(
        Kind.ATTACHMENT,
        "va",
        "{'spec':{'attacher':'%s','nodeName':'node1','source':{'persistentVolumeName':'%s'}}}"
            .formatted(driver, volume));
  }

  private void node(String id) {
    admin.delete(Kind.CSI_NODE, "", "node1");
    create(
        Kind.CSI_NODE,
        "node1",
        "{'spec':{'drivers':[{'name':'scripted.davit.io','nodeID':'%s'}]}}".formatted(id));
  }

  private void awaitStatus(String pointer, String text) {
    eventually(
        () ->
            assertThat(get(Kind.ATTACHMENT, "va").at("/status" + pointer).asText()).contains(text));
  }

  @Test
  void aVolumeIsDetachedBeforeItIsDeletedEvenIfItsNodeHasGone() {
    start();
    String volume = bound("data", "fast");
    attachment(volume, ScriptedPlugin.DRIVER);
    awaitStatus("/attachError/message", "is Davit's node agent running there?");
    node("impostor/iqn.a");
    awaitStatus("/attached", "true");
    assertThat(get(Kind.ATTACHMENT, "va").path("status"))
        .isEqualTo(json("{'attached':true,'attachmentMetadata':{'lun':'7'}}"));
    assertThat(backEnd.admitted).containsExactly("node1=iqn.a");

    release("data", volume);
    awaitEvent("VolumeDelete: waiting.*");
    backEnd.fail("detach", ErrorKind.UNAVAILABLE);
    admin.delete(Kind.CSI_NODE, "", "node1");
    admin.delete(Kind.ATTACHMENT, "", "va");
    awaitStatus("/detachError/message", "scripted failure");
    assertThat(backEnd.count("delete")).isZero();
    backEnd.script.clear();
    awaitNothingLeft();
    assertThat(backEnd.admitted).isEmpty();
    assertThat(admin.list(Kind.ATTACHMENT, "")).isEmpty();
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
    admin.delete(Kind.ATTACHMENT, "", "va");
    eventually(() -> assertThat(admin.list(Kind.ATTACHMENT, "")).isEmpty());
    assertThat(backEnd.admitted).isEmpty();
  }

  @Test
  void onlyOurDriversAreServedAndOneWithNoAttachStepAtOnce() {
    start();
    attachment("any", "other.example.com");
    remains(() -> assertThat(server.requests("\\w+ volumeattachments/.*")).isEmpty());
    admin.delete(Kind.ATTACHMENT, "", "va");
    attachment("any", "local.davit.io");
    awaitStatus("/attached", "true");
    assertThat(Meta.finalizers(get(Kind.ATTACHMENT, "va"))).isEmpty();
  }

  @Test
  void aVolumeThatListsReadersBesideAWriterIsAttachedToOneNodeAtATime() {
    start();
    node("node1/iqn.a");
    create(
        Kind.CSI_NODE,
        "node2",
        "{'spec':{'drivers':[{'name':'scripted.davit.io','nodeID':'node2/iqn.b'}]}}");
    String volume = bound("data", "fast");
    patch(Kind.VOLUME, volume, "{'spec':{'accessModes':['ReadOnlyMany','ReadWriteOnce']}}");
    create(
        Kind.ATTACHMENT,
        "first",
        "{'spec':{'attacher':'%s','nodeName':'node2','source':{'persistentVolumeName':'%s'}}}"
            .formatted(ScriptedPlugin.DRIVER, volume));
    awaitCalls("attached", 1);

    attachment(volume, ScriptedPlugin.DRIVER);
    awaitStatus("/attachError/message", "may be written on node2");
    assertThat(backEnd.admitted).containsExactly("node2=iqn.b");

    patch(Kind.VOLUME, volume, "{'spec':{'accessModes':['ReadOnlyMany']}}");
    int reads = server.requests("GET volumeattachments/first").size();
    eventually(
        () ->
            assertThat(server.requests("GET volumeattachments/first"))
                .hasSizeGreaterThan(reads + 1));
    assertThat(backEnd.admitted).as("while the writer stays").containsExactly("node2=iqn.b");

    admin.delete(Kind.ATTACHMENT, "", "first");
    awaitStatus("/attached", "true");
    assertThat(backEnd.admitted).containsExactly("node1=iqn.a");
  }
}
