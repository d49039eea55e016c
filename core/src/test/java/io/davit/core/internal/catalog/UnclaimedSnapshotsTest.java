package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.UnclaimedSnapshots;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class UnclaimedSnapshotsTest extends CopyFixture {
  private UnclaimedSnapshots snapshots() {
    return claims.unclaimed().snapshots();
  }

  private Volume provision(String name, UnaryOperator<VolumeSpec.Builder> more) {
    return claims.unclaimed().provision(more.apply(VolumeSpec.builder(name, "copying")).build());
  }

  @Test
  void aNameStandsForOneSnapshotOfOneVolume() {
    Volume source = claims.volume(DB);
    store.slowTries.set(1);
    assertThatThrownBy(() -> snapshots().take(source, "Any / name"))
        .isInstanceOf(CopyInProgressException.class);
    assertThat(snapshots().list("copying", "", 9)).isEmpty();
    Snapshot taken = snapshots().take(source, "Any / name");

    assertThat(taken.name()).isEqualTo("Any / name");
    assertThat(snapshots().take(source, "Any / name")).isEqualTo(taken);
    assertThat(snapshots().find("copying.davit.io", taken.handle())).contains(taken);
    assertThat(snapshots().find("memory", taken.handle())).isEmpty();
    Volume other = provision("other", spec -> spec);
    fails(ErrorKind.ALREADY_EXISTS, "another name", () -> snapshots().take(other, "Any / name"));
    snapshots().delete("copying", taken.handle());
    snapshots().delete("copying", taken.handle());
    assertThat(store.snapshots).isEmpty();
    assertThat(snapshotNames()).isEmpty();
  }

  @Test
  void anUnfinishedOrFailedOneLeavesNothing() {
    String before = state();
    cutShort("snapshot", () -> snapshots().take(claims.volume(DB), "s"));
    snapshots().deleteByName("copying", "s");
    assertThat(state()).isEqualTo(before);
    store.fail("snapshot", ErrorKind.NO_ROOM);
    fails(ErrorKind.NO_ROOM, "planted", () -> snapshots().take(claims.volume(DB), "s"));
    assertThat(state()).isEqualTo(before);
  }

  @Test
  void pagesFollowHandlesAndAClaimsSnapshotIsListedButNotDeleted() {
    Volume other = provision("other", spec -> spec);
    Snapshot ofOther = snapshots().take(other, "a");
    snapshots().take(claims.volume(DB), "b");
    claims.snapshots().take(DB, "c");
    List<Snapshot> all = snapshots().list("copying", "", 9);

    assertThat(all).extracting(Snapshot::handle).hasSize(3).isSorted();
    assertThat(snapshots().list("copying", all.get(0).handle(), 1)).containsExactly(all.get(1));
    assertThat(snapshots().listOf("copying", other.handle(), "", 9)).containsExactly(ofOther);
    String handle = claims.snapshots().snapshot(ref("c")).handle();
    fails(ErrorKind.IN_USE, "snapshot default/c", () -> snapshots().delete("copying", handle));
  }

  @Test
  void aVolumesNameStandsForOneSource() {
    Volume source = claims.volume(DB);
    Snapshot taken = snapshots().take(source, "s");
    store.slowTries.set(1);
    assertThatThrownBy(() -> provision("copy", spec -> spec.fromSnapshot(taken)))
        .isInstanceOf(CopyInProgressException.class);
    Volume copy = provision("copy", spec -> spec.fromSnapshot(taken));

    assertThat(store.volumes).containsEntry(copy.handle(), "one");
    assertThat(provision("copy", spec -> spec.fromSnapshot(taken))).isEqualTo(copy);
    fails(ErrorKind.ALREADY_EXISTS, "source", () -> provision("copy", spec -> spec));
    fails(
        ErrorKind.ALREADY_EXISTS,
        "source",
        () -> provision("copy", spec -> spec.fromVolume(source)));
  }

  @Test
  void aSourceThatIsGoingIsRefused() {
    Volume source = provision("source", spec -> spec);
    Snapshot taken = snapshots().take(source, "s");
    cutShort("delete", () -> claims.unclaimed().delete("source"));
    cutShort("deleteSnapshot", () -> snapshots().delete("copying", taken.handle()));

    fails(ErrorKind.NOT_FOUND, "being deleted", () -> snapshots().take(source, "t"));
    fails(
        ErrorKind.NOT_FOUND,
        "being deleted",
        () -> provision("c", spec -> spec.fromVolume(source)));
    fails(
        ErrorKind.NOT_FOUND,
        "being deleted",
        () -> provision("c", spec -> spec.fromSnapshot(taken)));
    assertThat(catalog.unfinished()).isEmpty();
  }

  @Test
  void aClientIsToldThatItsBackEndKeepsASource() {
    store.keepsSources = true;
    snapshots().take(provision("source", spec -> spec), "s");
    fails(ErrorKind.IN_USE, "live inside it", () -> claims.unclaimed().delete("source"));
    assertThat(storedVolume("source").isBeingDeleted()).isFalse();
  }
}
