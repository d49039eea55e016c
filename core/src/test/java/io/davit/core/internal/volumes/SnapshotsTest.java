package io.davit.core.internal.volumes;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.DavitListener;
import io.davit.core.Intent;
import io.davit.core.MountOptions;
import io.davit.core.OperationEvent;
import io.davit.core.PuppetPlugin;
import io.davit.core.ShelfPlugin;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.objects.VolumeSpecs;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the runtime adds to any plugin's snapshots, restores and clones. */
class SnapshotsTest {
  @TempDir Path folder;
  private final ShelfPlugin.Shelf shelf = new ShelfPlugin.Shelf(ShelfPlugin.Flaw.NONE);
  private final FakeNode node = new FakeNode();
  private volatile Thread caller;
  private Davit davit;
  private Volume source;

  @BeforeEach
  void start() {
    restart();
    source = davit.provision(spec("source").fsType("xfs").build());
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  @Test
  void aSnapshotIsKnownByItsNameUntilItIsDeleted() {
    Snapshot first = davit.snapshots().take(source, "Nightly / 1");
    restart();

    assertThat(davit.snapshots().take(source, "Nightly / 1")).isEqualTo(first);
    assertThat(davit.snapshots().find("Nightly / 1")).contains(first);
    davit.snapshots().abandon("Nightly / 1");
    assertThat(davit.snapshots().list()).containsExactly(first);
    Volume other = davit.provision(spec("other").build());
    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.snapshots().take(other, "Nightly / 1"))
        .hasMessageContaining("is of volume source");

    davit.snapshots().delete(first);
    Snapshot second = davit.snapshots().take(source, "Nightly / 1");
    davit.snapshots().delete(first);

    assertThat(second.handle()).isNotEqualTo(first.handle());
    assertThat(davit.snapshots().list()).containsExactly(second);
  }

  @Test
  void aCopyThatCannotMatchItsSourceIsRefusedBeforeAnythingIsMade() {
    Snapshot snapshot = davit.snapshots().take(source, "s");

    assertFails(
            ErrorKind.OUT_OF_RANGE,
            () -> davit.provision(spec("a").size("1Mi").fromSnapshot(snapshot).build()))
        .hasMessageContaining("snapshot s has 2Mi");
    assertFails(
            ErrorKind.INVALID,
            () ->
                davit.provision(spec("a").volumeMode(VolumeMode.BLOCK).fromVolume(source).build()))
        .hasMessageContaining("volumeMode Filesystem");
    assertFails(
            ErrorKind.INVALID,
            () -> davit.provision(spec("a").fsType("ext4").fromVolume(source).build()))
        .hasMessageContaining("holds xfs");
    assertFails(ErrorKind.INVALID, () -> davit.provision(spec("source").fromVolume(source).build()))
        .hasMessageContaining("itself");
    assertFails(
            ErrorKind.UNSUPPORTED,
            () ->
                davit.provision(VolumeSpec.builder("a", "scripted").fromSnapshot(snapshot).build()))
        .hasMessageContaining("plugin scripted cannot restore");
    Volume foreign = davit.provision(VolumeSpec.builder("foreign", "scripted").size("1Mi").build());
    assertFails(ErrorKind.UNSUPPORTED, () -> davit.provision(spec("a").fromVolume(foreign).build()))
        .hasMessageContaining("belongs to plugin scripted");
    assertFails(
        ErrorKind.INVALID, () -> Snapshot.builder(source.handle(), source, Instant.EPOCH).build());

    assertThat(shelf.sizes).containsOnlyKeys(source.handle(), snapshot.handle());
    assertThat(davit.provisioned().find("a")).isEmpty();
  }

  @Test
  void aSourceThatNamesNoFileSystemIsCopiedOnlyAsTheDefaultOne() {
    Volume plain = davit.provision(spec("plain").build());
    Snapshot snapshot = davit.snapshots().take(plain, "s");
    VolumeSpec.Builder xfs = spec("a").parameter("csi.storage.k8s.io/fstype", "xfs");

    assertFails(ErrorKind.INVALID, () -> davit.provision(xfs.fromVolume(plain).build()))
        .hasMessageContaining("cannot hold xfs");
    assertFails(ErrorKind.INVALID, () -> davit.validate(xfs.fromSnapshot(snapshot).build()));

    assertThat(davit.provision(spec("a").fsType("ext4").fromVolume(plain).build()).fsType())
        .contains("ext4");
    Volume raw = davit.provision(spec("raw").volumeMode(VolumeMode.BLOCK).build());
    davit.validate(xfs.volumeMode(VolumeMode.BLOCK).fromVolume(raw).build());
  }

  @Test
  void aCopyIsAbandonedWithTheSourceThatItBeganWith() {
    Snapshot snapshot = davit.snapshots().take(source, "s");
    Volume other = davit.provision(spec("other").build());
    leaveUnfinished(view -> view.provision(spec("clone").fromVolume(source).build()));
    leaveUnfinished(view -> view.provision(spec("restored").fromSnapshot(snapshot).build()));

    davit.abandon(spec("clone").build());
    davit.abandon(spec("restored").fromVolume(other).build());

    assertThat(shelf.releasedSources).containsExactly(source.handle(), snapshot.handle());
  }

  @Test
  void aNameThatHoldsAVolumeNeverPassesForACopy() {
    davit.provision(spec("empty").build());
    Volume unrecorded = davit.provision(spec("elsewhere").build(), Intent.inMemory());
    Volume clone = davit.provision(spec("clone").fromVolume(source).build());

    assertFails(
        ErrorKind.ALREADY_EXISTS, () -> davit.provision(spec("empty").fromVolume(source).build()));
    assertFails(
        ErrorKind.ALREADY_EXISTS,
        () -> davit.provision(spec("elsewhere").fromVolume(source).build()));
    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.provision(spec("clone").build()));
    assertFails(
        ErrorKind.ALREADY_EXISTS,
        () -> davit.provision(spec("clone").fromVolume(unrecorded).build()));

    assertThat(shelf.sizes).hasSize(4);
    assertThat(clone.fsType()).contains("xfs");
    davit.delete(source);
    assertThat(davit.provision(spec("clone").fromVolume(source).build())).isEqualTo(clone);
  }

  @Test
  void aSlowCopyIsRefusedBesideAWriterAndThenKeepsWritersOut() {
    Path target = folder.resolve("target");
    davit.mount(source, target);
    assertFails(ErrorKind.IN_USE, () -> davit.snapshots().take(source, "s"))
        .hasMessageContaining("mounted at " + target);
    assertThat(davit.snapshots().unfinished()).isEmpty();
    davit.unmount(target);

    leaveUnfinished(view -> view.snapshots().take(source, "s"));

    assertThat(davit.snapshots().unfinished()).containsExactly("s");
    assertFails(ErrorKind.BUSY, () -> davit.mount(source, target))
        .hasMessageContaining("copied to snapshot s");
    assertFails(ErrorKind.IN_USE, () -> davit.delete(source))
        .hasMessageContaining("needed by snapshot s");
    davit.mount(source, target, MountOptions.defaults().withReadOnly(true));
    shelf.triesInProgress.set(2);
    davit.snapshots().take(source, "s");
    davit.mount(source, folder.resolve("writer"));
  }

  @Test
  void aSlowCopyKeepsAClientsWritersOutAtEachStep() throws IOException {
    Path staging = Files.createDirectory(folder.resolve("staging"));
    MountOptions writable = MountOptions.defaults();
    davit.node().stage(source, staging, writable);
    leaveUnfinished(view -> view.snapshots().take(source, "s"));
    Path target = folder.resolve("target");

    assertFails(ErrorKind.BUSY, () -> davit.node().stage(source, staging, writable));
    assertFails(ErrorKind.BUSY, () -> davit.node().publish(source, staging, target, writable));
    davit.node().publish(source, staging, target, writable.withReadOnly(true));
  }

  @Test
  void abandoningACopyFreesItsSource() {
    Snapshot snapshot = davit.snapshots().take(source, "kept");
    VolumeSpec restore = spec("restored").fromSnapshot(snapshot).build();
    VolumeSpec clone = spec("clone").fromVolume(source).build();
    leaveUnfinished(view -> view.provision(restore));
    leaveUnfinished(view -> view.provision(clone));
    leaveUnfinished(view -> view.snapshots().take(source, "unfinished"));
    assertFails(ErrorKind.IN_USE, () -> davit.snapshots().delete(snapshot))
        .hasMessageContaining("volume restored");

    davit.abandon(restore);
    davit.abandon(spec("clone").build());
    davit.snapshots().abandon("unfinished");

    davit.snapshots().delete(snapshot);
    davit.delete(source);
    assertThat(shelf.sizes).isEmpty();
    assertThat(folder.resolve("home/copies")).isEmptyDirectory();
  }

  @Test
  void aVolumeWhoseKeyItsSnapshotsUseWaitsForThem() {
    Volume keyed = davit.provision(spec("keyed").parameter("key", "sesame").build());
    Snapshot snapshot = davit.snapshots().take(keyed, "s");

    assertFails(ErrorKind.IN_USE, () -> davit.delete(keyed))
        .hasMessageContaining("snapshot s, which uses its key");
    davit.snapshots().delete(snapshot);
    davit.delete(keyed);

    assertThat(shelf.sizes).containsOnlyKeys(source.handle());
  }

  @Test
  void whatMayBePartlyDeletedIsNotCopied() {
    Snapshot snapshot = davit.snapshots().take(source, "s");
    shelf.cutsRemovalsShort.set(true);
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.snapshots().delete(snapshot));
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(source));
    shelf.cutsRemovalsShort.set(false);

    assertFails(
            ErrorKind.NOT_FOUND, () -> davit.provision(spec("a").fromSnapshot(snapshot).build()))
        .hasMessageContaining("a delete of snapshot s did not finish");
    assertFails(ErrorKind.NOT_FOUND, () -> davit.provision(spec("a").fromVolume(source).build()))
        .hasMessageContaining("a delete of volume source did not finish");
    assertFails(ErrorKind.NOT_FOUND, () -> davit.snapshots().take(source, "t"))
        .hasMessageContaining("a delete of volume source did not finish");

    davit.snapshots().delete(snapshot);
    davit.delete(source);
    assertThat(shelf.sizes).isEmpty();
  }

  @Test
  void aStoredRequestKeepsItsSource() {
    Snapshot snapshot = davit.snapshots().take(source, "s");

    assertThat(
            VolumeSpecs.read(VolumeSpecs.write(spec("a").fromSnapshot(snapshot).build()))
                .sourceSnapshot())
        .contains(snapshot);
    assertThat(
            VolumeSpecs.read(VolumeSpecs.write(spec("a").fromVolume(source).build()))
                .sourceVolume())
        .contains(source);
  }

  /** An interrupt between two tries ends the waiting, as Ctrl-C would. */
  private void leaveUnfinished(Consumer<Volumes> copy) {
    shelf.triesInProgress.set(1);
    caller = Thread.currentThread();
    assertFails(ErrorKind.OUTCOME_UNKNOWN, () -> copy.accept(davit));
    assertThat(Thread.interrupted()).isTrue();
    caller = null;
    restart();
  }

  private void restart() {
    if (davit != null) {
      davit.close();
    }
    DavitBuilder builder =
        Davit.builder()
            .home(folder.resolve("home"))
            .listener(
                new DavitListener() {
                  @Override
                  public void operationEnded(OperationEvent event) {
                    if (caller != null
                        && event.error().orElse(null) instanceof CopyInProgressException) {
                      caller.interrupt();
                    }
                  }
                });
    davit = new PuppetPlugin.Script().install(shelf.install(node.install(builder))).build();
  }

  private static VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "shelf").size("2Mi");
  }
}
