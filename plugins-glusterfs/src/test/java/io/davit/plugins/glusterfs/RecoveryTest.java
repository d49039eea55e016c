package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Lost answers and crashes never double a volume, grow it twice or leak it. */
class RecoveryTest extends Rig {
  @BeforeEach
  void twoClusters() {
    use(HeketiStandIn.builder().cluster(A, 99, "g1").cluster(B, 99, "g2"));
  }

  static Stream<Fault> faultsOfACreate() {
    return Stream.of(
        Fault.loseRequest(CREATE),
        Fault.loseAnswer(CREATE),
        Fault.answer(CREATE, 504, "gateway timeout"),
        Fault.loseAnswer(POLL).times(2),
        Fault.answer(POLL, 404, "Id not found"),
        Fault.answer(POLL, 502, "bad gateway").times(4),
        Fault.answer(POLL, 401, "Invalid JWT token"),
        Fault.answer(DESCRIBE, 404, "Id not found"));
  }

  @ParameterizedTest
  @MethodSource("faultsOfACreate")
  void oneCallHealsALostAnswerWithoutATwin(Fault fault) {
    heketi.inject(fault);
    Volume volume = provision("v");
    assertThat(heketi.volumes())
        .singleElement()
        .satisfies(made -> assertThat(volume.handle()).isEqualTo("v1:heketi:" + made.id()));
  }

  @Test
  void aRetryWaitsForTheHiddenVolumeOfACrashedTry() throws Exception {
    crashDuring(() -> provision("v"));
    Volume volume = whileJobIsHeld(() -> provision("v"));
    assertThat(heketi.volumes())
        .extracting(made -> made.name())
        .containsExactly(volume.requiredAttribute("path"));
  }

  @Test
  void aRetryGoesBackToItsClusterThoughAnEarlierOneHasRoomAgain() throws Exception {
    Volume filler = davit.provision(spec("filler").size("99Gi").build());
    crashDuring(() -> provision("v"));
    heketi.jobs().release();
    davit.delete(filler);
    provision("v");
    assertThat(heketi.volumes()).extracting(made -> made.cluster()).containsExactly(B);
  }

  @Test
  void abandonWaitsForTheHiddenVolumeAndRemovesOnlyIt() throws Exception {
    Volume other = provision("other");
    crashDuring(() -> provision("v"));
    whileJobIsHeld(Executors.callable(() -> davit.abandon(spec("v").build())));
    assertThat(heketi.volumes())
        .extracting(made -> made.name())
        .containsExactly(other.requiredAttribute("path"));
    assertThat(heketi.count(CREATE)).isZero();
  }

  @Test
  void abandonNeedsNoHeketiWhenNothingWasStarted() {
    heketi.maintenance(true);
    fails(ErrorKind.UNAVAILABLE, "maintenance", () -> provision("refused"));
    heketi.maintenance(false);
    fails(ErrorKind.NO_ROOM, "", () -> davit.provision(spec("huge").size("1Ti").build()));
    heketi.close();
    fails(ErrorKind.UNAVAILABLE, "", () -> provision("unseen"));
    Stream.of("refused", "huge", "unseen").forEach(name -> davit.abandon(spec(name).build()));
  }

  @Test
  void aJobThatHeketisRestartCutShortIsNamedAndThenHealed() {
    crashDuring(() -> provision("v"));
    heketi.jobs().crash();
    heketi.jobs().release();
    fails(ErrorKind.BUSY, "operations cleanup", () -> provision("v"));
    heketi.jobs().cleanUp();
    provision("v");
    assertThat(heketi.volumes()).singleElement().matches(made -> !made.pending());
  }

  @Test
  void growthIsRoundedUpAndCountedFromHeketisOwnSize() {
    Volume volume = provision("v");
    assertThat(davit.expand(volume, Sizes.parse("2500M")).sizeBytes()).isEqualTo(3 * Sizes.GIB);
    heketi.resize(heketi.volumes().get(0).id(), 7);
    Volume recorded = volume.toBuilder().sizeBytes(4 * Sizes.GIB).build();
    assertThat(davit.expand(recorded, 5 * Sizes.GIB).sizeBytes()).isEqualTo(7 * Sizes.GIB);
    Expansion grown = davit.expand(recorded, 8 * Sizes.GIB);
    assertThat(grown.sizeBytes()).isEqualTo(8 * Sizes.GIB);
    assertThat(grown.nodeStepNeeded()).isFalse();
    assertThat(bodies(EXPAND)).containsExactly("{\"expand_size\":2}", "{\"expand_size\":1}");
  }

  @Test
  void aDispersedVolumeGrowsByWholeBricks() {
    Volume volume = davit.provision(spec("v").parameter("volumetype", "disperse:4:2").build());
    assertThat(davit.expand(volume, 5 * Sizes.GIB).sizeBytes()).isEqualTo(8 * Sizes.GIB);
  }

  @Test
  void growthWhoseAnswerIsLostHappensOnce() throws Exception {
    Volume volume = provision("v");
    heketi.jobs().hold();
    heketi.inject(Fault.loseAnswer(EXPAND));
    assertThat(whileJobIsHeld(() -> davit.expand(volume, 3 * Sizes.GIB)).sizeBytes())
        .isEqualTo(3 * Sizes.GIB);
    assertThat(heketi.count(EXPAND)).isOne();
  }

  @Test
  void growthRepeatedWhileItsJobRunsHappensOnce() throws Exception {
    Volume volume = provision("v");
    crashDuring(() -> davit.expand(volume, 3 * Sizes.GIB));
    whileJobIsHeld(() -> davit.expand(volume, 3 * Sizes.GIB));
    assertThat(heketi.count(EXPAND)).isZero();
    assertThat(heketi.volumes().get(0).sizeGib()).isEqualTo(3);
  }

  @Test
  void growthWhoseRequestIsLostIsLeftToTheNextCall() {
    Volume volume = provision("v");
    heketi.inject(Fault.loseRequest(EXPAND));
    fails(ErrorKind.OUTCOME_UNKNOWN, "", () -> davit.expand(volume, 2 * Sizes.GIB));
    assertThat(davit.expand(volume, 2 * Sizes.GIB).sizeBytes()).isEqualTo(2 * Sizes.GIB);
  }

  @Test
  void growthThatHeketisRestartCutShortIsNotRepeatedBeforeTheCleanUp() {
    Volume volume = provision("v");
    crashDuring(() -> davit.expand(volume, 3 * Sizes.GIB));
    heketi.jobs().crash();
    heketi.jobs().release();
    fails(ErrorKind.BUSY, "operations cleanup", () -> davit.expand(volume, 3 * Sizes.GIB));
    heketi.jobs().cleanUp();
    assertThat(davit.expand(volume, 3 * Sizes.GIB).sizeBytes()).isEqualTo(3 * Sizes.GIB);
  }

  @Test
  void aProxysErrorsNeitherLeakAVolumeNorHideAJob() {
    heketi.inject(Fault.answer(POLL, 500, "upstream error"));
    fails(ErrorKind.FAILED, "", () -> provision("leaked"));
    davit.abandon(spec("leaked").build());
    assertThat(heketi.volumes()).isEmpty();

    Volume volume = provision("v");
    heketi.inject(Fault.answer(POLL, 500, "upstream error"));
    assertThat(davit.expand(volume, 2 * Sizes.GIB).sizeBytes()).isEqualTo(2 * Sizes.GIB);
    heketi.inject(Fault.answer("GET /operations/pending", 404, "default backend - 404"));
    fails(ErrorKind.UNAVAILABLE, "HTTP 404", () -> davit.expand(volume, 3 * Sizes.GIB));
  }

  @Test
  void growthSaysWhyItCannotHappen() {
    Volume volume = provision("v");
    fails(ErrorKind.NO_ROOM, "no space", () -> davit.expand(volume, Sizes.parse("10Pi")));
    davit.delete(volume);
    fails(ErrorKind.NOT_FOUND, "no volume", () -> davit.expand(volume, 2 * Sizes.GIB));
  }

  @Test
  void aHeketiThatCannotListJobsStillGrowsVolumes() {
    Volume volume = provision("v");
    heketi.inject(Fault.answer("GET /(operations|db).*", 404, "Invalid path or request").times(99));
    assertThat(davit.expand(volume, 2 * Sizes.GIB).sizeBytes()).isEqualTo(2 * Sizes.GIB);
    assertThat(notices).anyMatch(notice -> notice.contains("too old"));
  }

  @Test
  void aRepeatedDeleteWaitsForTheFirstAndFinishesWhatItFailedToDo() throws Exception {
    Volume volume = provision("v");
    heketi.jobs().failNext("peer is down");
    crashDuring(() -> davit.delete(volume));
    assertThat(davit.exists(volume)).as("hidden, but not gone").isTrue();
    heketi.clearRequests();
    whileJobIsHeld(Executors.callable(() -> davit.delete(volume)));
    assertThat(heketi.volumes()).isEmpty();
    assertThat(davit.exists(volume)).isFalse();
  }

  @Test
  void deleteNeedsOnlyTheVolumeAndHealsALostAnswer(@TempDir Path otherHome) {
    Volume volume = provision("v");
    restart(builder().home(otherHome));
    heketi.inject(Fault.loseAnswer(DELETE));
    davit.delete(volume);
    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void onlyHeketisOwnNotFoundCountsAsDeleted() {
    Volume volume = provision("v");
    heketi.inject(Fault.answer(DELETE, 404, "default backend - 404"));
    fails(ErrorKind.UNAVAILABLE, "HTTP 404", () -> davit.delete(volume));
    heketi.snapshots(heketi.volumes().get(0).id(), 2);
    fails(ErrorKind.IN_USE, "snapshots", () -> davit.delete(volume));
    assertThat(heketi.volumes()).hasSize(1);
    heketi.close();
    fails(ErrorKind.UNAVAILABLE, "", () -> davit.exists(volume));
  }

  @Test
  void anAnnotationFollowsAHeketiThatHasMoved() {
    Volume volume = provision("v");
    davit.delete(
        volume.toBuilder()
            .attribute("resturl", "http://127.0.0.1:1")
            .annotation("davit.io/set.resturl", heketi.url() + "/")
            .build());
    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void aSilentServerMeetsTheDeadlineAndDelaysNoOtherVolume() {
    heketi.inject(Fault.hang(CREATE));
    Future<Volume> hung = threads.submit(() -> provision("hung"));
    until(() -> heketi.count(CREATE) == 1);
    provision("other");
    assertThat(hung).isNotDone();
    heketi.inject(Fault.hang(CREATE));
    fails(
        ErrorKind.OUTCOME_UNKNOWN,
        "",
        () -> davit.withTimeout(Duration.ofSeconds(1)).provision(spec("late").build()));
  }
}
