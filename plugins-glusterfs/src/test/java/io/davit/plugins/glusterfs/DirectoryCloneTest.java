package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.Commands;
import io.davit.core.DavitBuilder;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.standin.gluster.FakeGlusterServers;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DirectoryCloneTest extends Rig {
  private final FakeGlusterServers pool = new FakeGlusterServers();
  private final Intent intent = Intent.inMemory();
  private Volume source;

  @Override
  DavitBuilder builder() {
    store.secret("storage/ssh", Map.of("ssh-privatekey", "canary-ssh-key"));
    return super.builder().decorate(Commands.class, pool::around);
  }

  @BeforeEach
  void makeSource() {
    source = davit.provision(plain("source").groupId(2005).build());
  }

  private static VolumeSpec.Builder plain(String name) {
    return VolumeSpec.builder(name, "glusterfs")
        .size("10Mi")
        .groupId(2006)
        .parameters(FakeGlusterServers.PARAMETERS);
  }

  private VolumeSpec copy() {
    return plain("copy").size("20Mi").fromVolume(source).build();
  }

  private String directory(String name) {
    return "davit_" + runtime.installationId() + "_" + name;
  }

  private CopyInProgressException unfinishedTry() {
    return (CopyInProgressException)
        fails(ErrorKind.BUSY, "still copying", () -> davit.provision(copy(), intent));
  }

  private long starts() {
    return pool.log.stream().filter(line -> line.startsWith("copy start")).count();
  }

  private void assertOnlyTheSourceIsLeft() {
    assertThat(pool.directories()).containsExactly(directory("source"));
    assertThat(pool.limits).containsOnlyKeys(directory("source"));
  }

  @Test
  void aCloneIsPolledAndThenGetsItsOwnQuotaAndGroup() {
    unfinishedTry();
    CopyInProgressException progress = unfinishedTry();
    assertThat(progress.doneBytes()).isEqualTo(1_024_000);
    assertThat(progress.totalBytes()).hasValue(2_048_000);
    assertThat(pool.limits).doesNotContainKey(directory("copy"));
    assertThat(davit.list(plain("any").build()))
        .extracting(ListedVolume::name)
        .noneMatch(name -> name.endsWith(".copy"));

    restart();
    Volume clone = davit.provision(copy(), intent);

    assertThat(clone.attribute("path")).contains("/pool/" + directory("copy"));
    assertThat(pool.limits).containsEntry(directory("copy"), 20 * Sizes.MIB);
    assertThat(pool.groupsByDirectory).containsEntry(directory("copy"), "+2006");
    assertThat(pool.copies).isEmpty();
    assertThat(starts()).isOne();
  }

  @Test
  void aWholeCloneIsFoundAgainWithoutItsSource() {
    pool.copyLooks = 0;
    unfinishedTry();
    Volume clone = davit.provision(copy(), intent);
    davit.delete(source);

    assertThat(davit.provision(copy(), intent)).isEqualTo(clone);
    assertThat(starts()).isOne();
  }

  @Test
  void aRebootStartsTheCopyAgainButNotForEver() {
    for (int tries = 0; tries < 11; tries++) {
      unfinishedTry();
      pool.reboot();
    }
    assertThat(starts()).isEqualTo(11);
    assertThat(notices).anyMatch(notice -> notice.contains("starts again"));
    fails(ErrorKind.FAILED, "cut short 11 times", () -> davit.provision(copy(), intent));
  }

  @Test
  void anotherServerFollowsTheCopy() {
    unfinishedTry();
    pool.unreachable.add("g1");
    unfinishedTry();
    davit.provision(copy(), intent);
    assertThat(starts()).isOne();
  }

  @Test
  void abandoningStopsTheJobAndLeavesNothing() {
    unfinishedTry();
    davit.abandon(copy(), intent);
    assertOnlyTheSourceIsLeft();
  }

  @Test
  void aHalfMadeCloneIsTakenNeitherForAnEmptyVolumeNorForAnotherClone() {
    unfinishedTry();
    fails(ErrorKind.ALREADY_EXISTS, "never finished", () -> davit.provision(plain("copy").build()));
    fails(ErrorKind.ALREADY_EXISTS, "exists", () -> davit.provision(copy(), Intent.inMemory()));
    assertThat(pool.limits).containsOnlyKeys(directory("source"));
  }

  @ParameterizedTest
  @CsvSource({
    "changed,,IN_USE,was changed while",
    "full,,NO_ROOM,has no room",
    "error,tar: ./a: Cannot write: No space left on device,NO_ROOM,has no room",
    "deep,,UNSUPPORTED,cannot list safely",
    "different,,FAILED,differs from its source",
    "error,tar: ./a: Read error: Input/output error,FAILED,the copy failed"
  })
  void aFailedCopyNamesItsCauseAndLeavesNothing(
      String cause, String output, ErrorKind kind, String message) {
    pool.copyLooks = 0;
    pool.copyOutcome = "failed " + cause + (output == null ? "" : "\n" + output);
    fails(kind, message, () -> davit.provision(copy()));
    assertOnlyTheSourceIsLeft();
  }

  @Test
  void aCopyThatLostItsBricksIsTriedAgain() {
    pool.copyOutcome = "failed error\ntar: ./a: Cannot open: Transport endpoint is not connected";
    fails(ErrorKind.UNAVAILABLE, "could not reach", () -> davit.provision(copy()));
    pool.copyOutcome = "done";
    assertThat(davit.provision(copy()).sizeBytes()).isEqualTo(20 * Sizes.MIB);
  }

  @Test
  void aLostSourceIsNotClonedAsAnEmptyVolume() {
    pool.groupsByDirectory.clear();
    fails(ErrorKind.NOT_FOUND, directory("source"), () -> davit.provision(copy()));
    assertThat(pool.directories()).isEmpty();
  }

  @Test
  void nothingIsCopiedWhileAPeerIsDown() {
    pool.peerDown = true;
    assertThatThrownBy(() -> davit.provision(copy())).hasMessageContaining("peer g3 is down");
    assertOnlyTheSourceIsLeft();
  }

  @Test
  void heketiAndOtherPoolsAreRefusedBeforeAnythingIsMade() {
    Volume whole = provision("whole");
    fails(
        ErrorKind.UNSUPPORTED,
        "as Heketi makes them",
        () -> davit.provision(spec("a").sizeBytes(whole.sizeBytes()).fromVolume(whole).build()));
    fails(
        ErrorKind.UNSUPPORTED,
        "uses Heketi",
        () -> davit.provision(spec("b").size("1Gi").fromVolume(source).build()));
    fails(
        ErrorKind.UNSUPPORTED,
        "must be there too",
        () -> davit.provision(plain("c").parameter("servers", "g7").fromVolume(source).build()));
    assertThat(heketi.volumes()).hasSize(1);
    assertOnlyTheSourceIsLeft();
  }
}
