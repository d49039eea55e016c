package io.davit.core.internal.controller;

import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotImportTest extends SnapshotFixture {
  private static Consumer<ObjectNode> withRecord(String text) {
    return content ->
        content.withObject("/metadata/annotations").put(SnapshotContentObject.RECORD, text);
  }

  private String recordOf(String name) {
    return content(name).annotation(SnapshotContentObject.RECORD).orElseThrow();
  }

  @Test
  void aHandleIsFoundThroughTheClassThatLeadsToItThoughAnotherIsDown() {
    backEnd.texts.put("b/lost@1", "old");
    storageClass("a-down", "{'provisioner':'%s','parameters':{'pool':'down'}}".formatted(DRIVER));
    start();

    importSnapshot("backup", "b/lost@1", content -> {});
    awaitError("backup", "cannot look for the snapshot with class \"a-down\": the pool is down");
    storageClass("other", "{'provisioner':'%s','parameters':{'pool':'b'}}".formatted(DRIVER));

    ready("backup");
    assertThat(textOf(bind("copy", request("copy", fromSnapshot("backup"))))).isEqualTo("old");
    deleteSnapshot("backup");
    awaitGone(SNAPSHOT_CONTENT, "backup");
    assertThat(snapshotsOnBackEnd()).isEmpty();
  }

  @Test
  void ofTwoContentsWithOneHandleOnlyTheLastDeletesIt() {
    start();
    snapshot("nightly", source());
    String handle = ready("nightly");
    admin.delete(ApiResource.CLASS, "", "copying");

    importSnapshot("twin", handle, content -> {});
    ready("twin");
    deleteSnapshot("nightly");

    awaitGone(SNAPSHOT_CONTENT, "nightly");
    awaitEvent("SnapshotKept: .* with the VolumeSnapshotContent twin");
    assertThat(snapshotsOnBackEnd()).containsExactly(handle);
    deleteSnapshot("twin");
    awaitGone(SNAPSHOT_CONTENT, "twin");
    assertThat(snapshotsOnBackEnd()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSnapshotIsNotLeftToAnImportThatIsNotReady(boolean becomesReady) {
    start();
    snapshot("nightly", source());
    String handle = ready("nightly");
    admin.delete(ApiResource.CLASS, "", "copying");
    importSnapshot("twin", handle, withRecord("{\"version\":2}"));
    awaitError("twin", ".*a newer Davit wrote it.*");

    deleteSnapshot("nightly");

    awaitEvent("Snapshot(Kept|DeletePending): .* the VolumeSnapshotContent twin.*");
    assertThat(snapshotsOnBackEnd()).containsExactly(handle);
    if (becomesReady) {
      patch(SNAPSHOT_CONTENT, "twin", "{'metadata':{'annotations':null}}");
      // A change of a class brings the retry.
      storageClass("unrelated", "{}");
      ready("twin");
      awaitGone(SNAPSHOT_CONTENT, "nightly");
      assertThat(snapshotsOnBackEnd()).containsExactly(handle);
    } else {
      // A content with a newer release's record goes only by force.
      patch(SNAPSHOT_CONTENT, "twin", "{'metadata':{'finalizers':[]}}");
    }
    deleteSnapshot("twin");
    eventually(() -> assertThat(admin.list(SNAPSHOT_CONTENT, "")).isEmpty());
    assertThat(snapshotsOnBackEnd()).isEmpty();
  }

  @Test
  void twoContentsThatGoTogetherDoNotLeaveTheDataToEachOther() {
    Supervisor first = start();
    snapshot("nightly", source());
    importSnapshot("twin", ready("nightly"), content -> {});
    ready("twin");
    first.close();

    deleteSnapshot("nightly");
    deleteSnapshot("twin");
    start();

    eventually(() -> assertThat(admin.list(SNAPSHOT_CONTENT, "")).isEmpty());
    assertThat(snapshotsOnBackEnd()).isEmpty();
  }

  @Test
  void whatIsNoSnapshotGetsAnErrorAndDeletesNothing() {
    start();
    String volume = source();
    snapshot("nightly", volume);
    ready("nightly");
    backEnd.texts.put("a/retained", "no object has it");
    Map<String, String> before = Map.copyOf(backEnd.texts);

    importSnapshot("volume", "a/" + volume, content -> {});
    importSnapshot("retained", "a/retained", content -> {});
    importSnapshot("borrowed", "a/none@1", withRecord(recordOf("nightly")));
    importSnapshot("damaged", "a/none@2", withRecord("{"));

    awaitError("volume", ".* is the handle of volume " + volume + ", not of a snapshot");
    for (String name : List.of("retained", "borrowed", "damaged")) {
      awaitError(name, "no StorageClass .* leads to a snapshot with the handle .*");
    }
    for (String name : List.of("volume", "retained", "borrowed", "damaged")) {
      deleteSnapshot(name);
      awaitGone(SNAPSHOT_CONTENT, name);
    }
    assertThat(backEnd.texts).isEqualTo(before);
    assertThat(backEnd.count("delete snapshot")).isZero();
  }

  @Test
  void aCopiedRecordIsNotTakenOnTrust() {
    start();
    String volume = source();
    snapshot("nightly", volume);
    String handle = ready("nightly");
    String record = recordOf("nightly");

    content("copy", "{'volumeHandle':'a/%s'}".formatted(volume), withRecord(record));
    importSnapshot("driver", handle, withRecord(record.replace(DRIVER, ScriptedPlugin.DRIVER)));

    assertThat(ready("copy")).isNotEqualTo(handle);
    ready("driver");
    assertThat(recordOf("driver")).doesNotContain(ScriptedPlugin.DRIVER);
    backEnd.texts.remove(handle);
    importSnapshot("gone", handle, withRecord(record));
    awaitError("gone", "no StorageClass .*");
  }

  @Test
  void aNewerReleasesRecordIsRefusedAndKept() {
    start();
    importSnapshot("newer", "a/some@1", withRecord("{\"version\":2}"));

    awaitError("newer", ".*a newer Davit wrote it.*");
    assertThat(recordOf("newer")).isEqualTo("{\"version\":2}");
  }

  /** The snapshot-controller sets its annotation by replacing all with those in its cache. */
  @Test
  void aSnapshotIsDeletedThoughAStaleWriteHasTakenItsRecord() {
    Supervisor first = start();
    snapshot("nightly", source());
    ready("nightly");
    first.close();
    patch(SNAPSHOT_CONTENT, "nightly", "{'metadata':{'annotations':null}}");

    deleteSnapshot("nightly");
    start();

    awaitGone(SNAPSHOT_CONTENT, "nightly");
    assertThat(snapshotsOnBackEnd()).isEmpty();
  }
}
