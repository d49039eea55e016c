package io.davit.core.internal.controller;

import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CLASS;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static io.davit.core.internal.cluster.ApiResource.VOLUME;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

class SnapshotReconcilerTest extends SnapshotFixture {
  @Test
  void aSnapshotIsReportedOutlivesItsVolumeAndGoesWithItsContent() {
    start();
    String volume = source();

    snapshot("nightly", volume);

    String handle = ready("nightly");
    assertThat(get(SNAPSHOT_CONTENT, "nightly").path("status").toString())
        .isEqualTo(
            json("{'snapshotHandle':'%s','readyToUse':true,'creationTime':1893553445000000006,'restoreSize':1073741824}"
                    .formatted(handle))
                .toString());
    assertThat(content("nightly").annotations())
        .containsOnlyKeys(SnapshotContentObject.RECORD, SnapshotContentObject.SOURCE_CLASS)
        .containsEntry("davit.io/source-class", "copying");
    assertThat(snapshotIntents()).isEmpty();
    release("data", volume);
    awaitGone(VOLUME, volume);
    admin.delete(ApiResource.CLASS, "", "copying");
    assertThat(backEnd.texts).containsOnlyKeys(handle);

    deleteSnapshot("nightly");

    awaitGone(SNAPSHOT_CONTENT, "nightly");
    assertThat(backEnd.texts).isEmpty();
    assertThat(backEnd.count("snapshot")).isEqualTo(1);
  }

  @Test
  void dataStaysUnderRetainAndWhileTheVolumeSnapshotExists() {
    start();
    snapshot("nightly", source());
    String handle = ready("nightly");

    admin.delete(SNAPSHOT_CONTENT, "", "nightly");
    remains(() -> assertThat(content("nightly").finalizers()).isNotEmpty());
    patch(
        SNAPSHOT_CONTENT,
        "nightly",
        "{'spec':{'deletionPolicy':'Retain'},'metadata':{'annotations':{'%s':'yes'}}}"
            .formatted(SnapshotContentObject.BEING_DELETED));

    awaitGone(SNAPSHOT_CONTENT, "nightly");
    assertThat(snapshotsOnBackEnd()).containsExactly(handle);
  }

  @Test
  void theClasssSecretReplacesTheProvisioners() {
    start();
    create(ApiResource.SECRET, "snapper", "{'data':{}}");
    content(
        "nightly",
        "{'volumeHandle':'a/%s'}".formatted(source()),
        content ->
            content
                .withObject("/metadata/annotations")
                .put("snapshot.storage.kubernetes.io/deletion-secret-name", "snapper")
                .put("snapshot.storage.kubernetes.io/deletion-secret-namespace", "team"));

    ready("nightly");

    assertThat(backEnd.calls).contains("with team/snapper");
  }

  @Test
  void aLongCopyIsPolledWithFewEventsAndGoesOnUnderTheNextLeader() {
    Supervisor first = start();
    String volume = source();
    keepCopying("snapshot");
    snapshot("nightly", volume);
    awaitCalls("snapshot", 20);
    awaitEvent("CreatingSnapshot: still copying: 1Mi of 500Gi so far");
    assertThat(events().stream().filter(event -> event.contains("still copying")).count())
        .isLessThan(backEnd.count("snapshot") / 2);
    assertThat(events()).noneMatch(event -> event.contains("Failed"));
    assertThat(content("nightly").annotation(SnapshotContentObject.BEING_CREATED)).isPresent();

    first.close();
    release("data", volume);
    start();
    awaitEvent("VolumeDelete: waiting: .* is still needed by snapshot team/nightly.*");
    assertThat(backEnd.count("delete")).isZero();
    backEnd.script.clear();

    String handle = ready("nightly");
    awaitGone(VOLUME, volume);
    assertThat(backEnd.texts).isEqualTo(Map.of(handle, "first"));
    assertThat(backEnd.count("choose")).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anUnfinishedSnapshotIsAbandonedWhenItsContentGoes(boolean byForce) {
    Supervisor first = start();
    keepCopying("snapshot");
    snapshot("nightly", source());
    awaitCalls("snapshot", 2);

    if (byForce) {
      first.close();
      patch(SNAPSHOT_CONTENT, "nightly", "{'metadata':{'finalizers':[]}}");
    }
    deleteSnapshot("nightly");
    if (byForce) {
      start();
    }

    awaitGone(SNAPSHOT_CONTENT, "nightly");
    eventually(() -> assertThat(snapshotIntents()).isEmpty());
    assertThat(snapshotsOnBackEnd()).isEmpty();
  }

  @Test
  void anIntentThatComesBackFromABackupLeavesAnImportedSnapshotAlone() {
    Supervisor first = start();
    keepCopying("snapshot");
    snapshot("nightly", source());
    awaitCalls("snapshot", 1);
    ObjectNode backup = snapshotIntents().get(0);
    backEnd.script.clear();
    String handle = ready("nightly");
    importSnapshot("imported", handle, content -> {});
    ready("imported");
    deleteSnapshot("nightly");
    awaitGone(SNAPSHOT_CONTENT, "nightly");
    first.close();

    admin.create(ApiResource.CONFIG_MAP, backup);
    start();

    awaitEvent("SnapshotCleanupSkipped: .* the VolumeSnapshotContent imported points at it");
    assertThat(snapshotsOnBackEnd()).containsExactly(handle);
    assertThat(snapshotIntents()).isEmpty();
  }

  @Test
  void aSnapshotThatIsKeptLetsItsSourceBeWrittenAgain() {
    start();
    backEnd.copiesOnlyAtRest = true;
    keepCopying("snapshot");
    snapshot("nightly", source());
    awaitCalls("snapshot", 1);
    assertThat(holdsOnSources()).hasSize(1);
    importSnapshot("early", "b/" + content("nightly").nameOnBackEnd(), content -> {});
    awaitError("early", "no StorageClass .*");

    deleteSnapshot("nightly");

    awaitEvent("SnapshotCleanupSkipped: .* the VolumeSnapshotContent early points at it");
    assertThat(holdsOnSources()).isEmpty();
  }

  /** Each request is refused once and loses its answer once, in every order that comes about. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "POST configmaps",
        "PUT configmaps.*",
        "DELETE configmaps.*",
        "PATCH volumesnapshotcontents/nightly",
        "PATCH volumesnapshotcontents/nightly/status"
      })
  void aFailedWriteNeitherDoublesNorLeaksASnapshot(String request) {
    start();
    String volume = source();
    server.refuse(request, 500, 1);
    server.loseAnswer(request);
    server.loseAnswer(request);

    snapshot("nightly", volume);

    String handle = ready("nightly");
    assertThat(snapshotsOnBackEnd()).containsExactly(handle);
    assertThat(snapshotIntents()).isEmpty();
    server.loseAnswer(request);
    deleteSnapshot("nightly");
    awaitGone(SNAPSHOT_CONTENT, "nightly");
    assertThat(snapshotsOnBackEnd()).isEmpty();
  }

  @Test
  void aRefusalLeavesNothingAndItsErrorGoesOnceARetrySucceeds() {
    start();
    backEnd.fail("snapshot", ErrorKind.NO_ROOM);
    snapshot("nightly", source());

    awaitError("nightly", "scripted failure");
    awaitCalls("abandon snapshot", 1);
    backEnd.script.clear();

    String handle = ready("nightly");
    assertThat(content("nightly").error()).isEmpty();
    assertThat(snapshotsOnBackEnd()).containsExactly(handle);
    assertThat(events()).contains("SnapshotCreationFailed: scripted failure");
  }

  @Test
  void badContentsGetTheirCauseAndAnotherDriversAreLeftAlone() {
    start();
    String volume = source();
    String own = "{'volumeHandle':'a/%s'}".formatted(volume);
    create(SNAPSHOT_CLASS, "odd", "{'driver':'%s','parameters':{'tier':'cold'}}".formatted(DRIVER));
    create(SNAPSHOT_CLASS, "plain", "{'driver':'%s'}".formatted(ScriptedPlugin.DRIVER));

    content("theirs", own, spec("{'driver':'file.csi.azure.com'}"));
    content("parameter", own, spec("{'volumeSnapshotClassName':'odd'}"));
    content("no-class", own, spec("{'volumeSnapshotClassName':'late'}"));
    content("wrong-class", own, spec("{'volumeSnapshotClassName':'plain'}"));
    snapshot("no-volume", "absent");
    content(
        "unable",
        "{'volumeHandle':'a/%s'}".formatted(bound("plain", "fast")),
        spec("{'driver':'%s','volumeSnapshotClassName':'plain'}".formatted(ScriptedPlugin.DRIVER)));

    awaitError("parameter", "VolumeSnapshotClass odd: parameter \"tier\" is unknown.*");
    awaitError("no-class", "VolumeSnapshotClass late: it does not exist");
    awaitError("wrong-class", ".*it is for the driver scripted.davit.io.*");
    awaitError("no-volume", "no PersistentVolume .* \"a/absent\"");
    awaitError("unable", ".*scripted.* snapshots.*");
    assertThat(server.requests(".*/theirs.*")).isEmpty();
    assertThat(snapshotsOnBackEnd()).isEmpty();
    assertThat(snapshotIntents()).isEmpty();

    create(SNAPSHOT_CLASS, "late", "{'driver':'%s'}".formatted(DRIVER));
    ready("no-class");
  }

  private static Consumer<ObjectNode> spec(String fields) {
    return content -> content.withObjectProperty("spec").setAll(json(fields));
  }

  @Test
  void aSourceThatItsSnapshotsHoldSaysSoAndGoesSoonAfterTheLast() {
    // Far longer than the test waits, so only the snapshot's end can bring the retry.
    firstRetry = Duration.ofMinutes(4);
    start();
    String volume = source();
    snapshot("nightly", volume);
    ready("nightly");
    backEnd.script.put(
        "delete",
        () -> {
          if (!snapshotsOnBackEnd().isEmpty()) {
            throw ErrorKind.IN_USE.error("the share has snapshots");
          }
        });

    release("data", volume);
    awaitEvent(
        "VolumeFailedDelete: the volume waits for its snapshots \\(team/nightly\\): the share has snapshots");
    deleteSnapshot("nightly");

    awaitGone(VOLUME, volume);
    assertThat(backEnd.texts).isEmpty();
  }

  @Test
  void volumesDoNotWaitForTheKindsOrTheRightsAndSnapshotsBeginWithBoth() {
    server.hasSnapshotKinds = false;
    server.barred = "volumesnapshotcontents";
    start();
    snapshot("nightly", source());
    server.hasSnapshotKinds = true;

    remains(() -> assertThat(server.requests(".* volumesnapshot.*")).isEmpty());
    server.barred = "";

    ready("nightly");
  }

  @Test
  void aListOfSnapshotsThatHangsDelaysNoVolumeAndIsNotCalledServing() {
    List<String> lines = new CopyOnWriteArrayList<>();
    AppenderBase<ILoggingEvent> log =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            lines.add(event.getFormattedMessage());
          }
        };
    log.start();
    Logger watches = (Logger) LoggerFactory.getLogger(SnapshotWatches.class);
    watches.setLevel(Level.INFO);
    watches.addAppender(log);
    toClose.add(() -> watches.detachAppender(log));
    toClose.add(() -> watches.setLevel(null));
    server.held = "GET volumesnapshotcontents";
    start();
    eventually(() -> assertThat(server.requests(server.held)).isNotEmpty());

    snapshot("nightly", source());
    assertThat(lines).doesNotContain("serving snapshots");
    server.heal();

    ready("nightly");
    assertThat(lines).containsOnlyOnce("serving snapshots");
  }
}
