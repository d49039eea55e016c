package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Heketi 6 to 8 list no jobs, and call a taken name "No space". Later ones differ in less. */
class HeketiVersionsTest extends Rig {
  private void version(int major) {
    use(HeketiStandIn.builder().version(major).cluster(A, 99, "g1").cluster(B, 99, "g2"));
  }

  @ParameterizedTest
  @ValueSource(ints = {6, 7, 8, 9})
  void aLostAnswerMakesNoTwinInTheNextCluster(int major) {
    version(major);
    heketi.inject(Fault.loseAnswer(CREATE));

    Volume volume = provision("v");

    assertThat(heketi.volumes())
        .singleElement()
        .satisfies(made -> assertThat(volume.handle()).isEqualTo("v1:heketi:" + made.id()));
  }

  @ParameterizedTest
  @ValueSource(ints = {6, 8})
  void aRetryWaitsForTheHiddenVolumeOfACrashedTry(int major) throws Exception {
    version(major);
    crashDuring(() -> provision("v"));

    whileJobIsHeld(() -> provision("v"));

    assertThat(heketi.volumes()).extracting(made -> made.cluster()).containsExactly(A);
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 10})
  void aNamesakeInAnotherClusterIsNotAdopted(int major) throws Exception {
    version(major);
    VolumeSpec inB = spec("v").parameter("clusterid", B).build();
    crashDuring(() -> davit.provision(inB));
    String ours = heketi.volumes().get(0).id();
    heketi.addVolume(heketi.volumes().get(0).name(), 1);

    Volume volume = whileJobIsHeld(() -> davit.provision(inB));

    assertThat(volume.handle()).isEqualTo("v1:heketi:" + ours);
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 10})
  void aNamesakeInAnotherClusterSurvivesAnAbandon(int major) throws Exception {
    version(major);
    VolumeSpec inB = spec("v").parameter("clusterid", B).build();
    crashDuring(() -> davit.provision(inB));
    String theirs = heketi.addVolume(heketi.volumes().get(0).name(), 1).id();

    whileJobIsHeld(Executors.callable(() -> davit.abandon(inB)));

    assertThat(heketi.volumes()).extracting(left -> left.id()).containsExactly(theirs);
  }

  @ParameterizedTest
  @CsvSource({"8, GET /db/.*", "10, GET /operations.*"})
  void aProxyThatHidesTheJobsStopsNoDelete(int major, String blocked) {
    version(major);
    Volume volume = provision("v");
    heketi.inject(Fault.answer(blocked, 403, "Forbidden").times(99));

    davit.delete(volume);

    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void aGrowthNamesTheDumpThatAProxyBlocks() {
    version(8);
    Volume volume = provision("v");
    heketi.inject(Fault.answer("GET /db/.*", 403, "Forbidden").times(99));

    fails(ErrorKind.DENIED, "/db/dump", () -> davit.expand(volume, 2 * Sizes.GIB));

    assertThat(heketi.count(EXPAND)).isZero();
  }

  @Test
  void aClusterThatIsReallyFullIsPassedOver() {
    version(7);
    davit.provision(spec("filler").size("99Gi").build());

    provision("v");
    fails(ErrorKind.NO_ROOM, "no space", () -> davit.provision(spec("big").size("99Gi").build()));

    assertThat(heketi.volumes()).extracting(made -> made.cluster()).containsExactly(A, B);
  }

  /** Release 0.1.0 believed "No space", and stored that its try had made nothing. */
  @Test
  void anIntentThatForgotItsClusterStillFindsItsVolume() {
    version(8);
    heketi.inject(Fault.answer(CREATE, 500, "Failed to allocate new volume: No space").times(2));
    fails(ErrorKind.NO_ROOM, "no space", () -> provision("v"));
    String name = bodies(CREATE).get(0).replaceFirst(".*\"name\":\"([^\"]+)\".*", "$1");
    String id = heketi.addVolume(name, 1).id();
    restart();

    assertThat(provision("v").handle()).isEqualTo("v1:heketi:" + id);
    assertThat(heketi.volumes()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {6, 8})
  void abandonWaitsForTheHiddenVolume(int major) throws Exception {
    version(major);
    crashDuring(() -> provision("v"));

    whileJobIsHeld(Executors.callable(() -> davit.abandon(spec("v").build())));

    assertThat(heketi.volumes()).isEmpty();
  }

  /** Version 7 keeps such a job for ever, and does not mark it. */
  @Test
  void anotherVolumesStaleJobHoldsUpNoAbandon() throws Exception {
    version(7);
    crashDuring(() -> provision("other"));
    heketi.jobs().crash();
    crashDuring(() -> provision("v"));

    whileJobIsHeld(Executors.callable(() -> davit.abandon(spec("v").build())));

    assertThat(heketi.volumes()).singleElement().matches(left -> left.name().endsWith("_other"));
  }

  @Test
  void aJobThatARestartCutShortIsNamed() {
    version(8);
    crashDuring(() -> provision("v"));
    heketi.jobs().crash();

    fails(ErrorKind.BUSY, "delete-pending-entries", () -> provision("v"));

    assertThat(heketi.volumes()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {6, 8})
  void growthRepeatedWhileItsJobRunsHappensOnce(int major) throws Exception {
    version(major);
    Volume volume = provision("v");
    crashDuring(() -> davit.expand(volume, 3 * Sizes.GIB));

    whileJobIsHeld(() -> davit.expand(volume, 3 * Sizes.GIB));

    assertThat(heketi.count(EXPAND)).isZero();
    assertThat(heketi.volumes().get(0).sizeGib()).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {6, 8})
  void aRepeatedDeleteStartsNoSecondJobBesideTheFirst(int major) throws Exception {
    version(major);
    Volume volume = provision("v");
    crashDuring(() -> davit.delete(volume));

    whileJobIsHeld(Executors.callable(() -> davit.delete(volume)));

    assertThat(heketi.requests()).noneMatch(exchange -> exchange.status() == 202);
    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void aVolumeThatIsBeingDeletedIsNotTakenForANewOne() throws Exception {
    version(8);
    restart(builder().installation("shared"));
    Volume old = provision("v");
    crashDuring(() -> davit.delete(old));
    // Someone else's delete leaves no trace in this runtime's home.
    restart(builder().home(home.resolve("other")).installation("shared"));

    Volume fresh = whileJobIsHeld(() -> provision("v"));

    assertThat(fresh.handle()).isNotEqualTo(old.handle());
    assertThat(davit.exists(fresh)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "8, IN_USE, the volume has Gluster snapshots: delete them first",
    "9, FAILED, 'may have left it stopped'",
    "10, IN_USE, 'snapshots: delete them first. Heketi has stopped the volume'"
  })
  void aVolumeWithSnapshotsIsKept(int major, ErrorKind kind, String message) {
    version(major);
    Volume volume = provision("v");
    String id = heketi.volumes().get(0).id();
    heketi.snapshots(id, 2);

    fails(kind, message, () -> davit.delete(volume));
    assertThat(davit.exists(volume)).isTrue();

    heketi.snapshots(id, 0);
    davit.delete(volume);
    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void oneCopyIsAVolumeWithNoReplication() {
    Volume volume = davit.provision(spec("v").parameter("volumetype", "replicate:1").build());

    assertThat(heketi.volumes()).extracting(made -> made.durability()).containsExactly("none");
    assertThat(davit.expand(volume, 2 * Sizes.GIB).sizeBytes()).isEqualTo(2 * Sizes.GIB);
  }

  @Test
  void theLimitOnBricksIsNamed() {
    Volume volume = davit.provision(spec("v").parameter("volumetype", "disperse:8:3").build());
    davit.expand(volume, 16 * Sizes.GIB);

    fails(ErrorKind.NO_ROOM, "max_bricks_per_volume", () -> davit.expand(volume, 24 * Sizes.GIB));
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 10})
  void aJobThatEndedWithNoStatusIsNotWaitedFor(int major) {
    version(major);
    Volume volume = provision("v");
    crashDuring(() -> davit.expand(volume, 3 * Sizes.GIB));
    heketi.jobs().loseLastWrite();

    fails(ErrorKind.BUSY, "an unfinished job", () -> davit.expand(volume, 3 * Sizes.GIB));
  }

  @Test
  void devicesCanBeChosenByATagThatTheyLack() {
    String option = "user.heketi.device-tag-match tier!=slow";

    davit.provision(spec("v").parameter("volumeoptions", option).build());

    assertThat(heketi.volumes().get(0).options()).containsExactly(option);
  }
}
