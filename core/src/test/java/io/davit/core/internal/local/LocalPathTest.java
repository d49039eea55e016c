package io.davit.core.internal.local;

import static io.davit.api.Sizes.GIB;
import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Pool;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.Intent;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Classes with a {@code path}. Each "disk" is a directory, which a test can take away. */
class LocalPathTest {
  private Path scratch;
  private Path fast;
  private Path slow;
  private Davit davit;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    scratch = folder.toRealPath();
    fast = pool("disks/fast");
    slow = pool("slow");
    davit = builder("home").build();
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  private DavitBuilder builder(String home) {
    return Davit.builder().home(scratch.resolve(home)).privileged(false);
  }

  private Path pool(String name) throws IOException {
    Path pool = Files.createDirectories(scratch.resolve(name));
    Files.createFile(pool.resolve(".davit-pool"));
    return pool;
  }

  private void allowOnly(Path... roots) {
    davit.close();
    davit = builder("home").localRoots(List.of(roots)).build();
  }

  private static VolumeSpec.Builder on(Path path, String name) {
    return VolumeSpec.builder(name, "local").size("1Gi").parameter("path", path.toString());
  }

  private Path dataOf(Volume volume) throws IOException {
    Path target = scratch.resolve("target");
    davit.mount(volume, target);
    Path data = target.toRealPath();
    davit.unmount(target);
    return data;
  }

  private static Volume movedTo(Path path, Volume volume) {
    return volume.toBuilder().annotation("davit.io/set.path", path.toString()).build();
  }

  @Test
  void oneNameOnTwoPathsAndInTheHomeIsThreeVolumes() throws IOException {
    Volume first = davit.provision(on(fast, "a").build(), Intent.inMemory());
    Volume second = davit.provision(on(slow, "a").build(), Intent.inMemory());
    Volume third = davit.provision(VolumeSpec.builder("a", "local").build(), Intent.inMemory());

    assertThat(List.of(first.handle(), second.handle(), third.handle())).doesNotHaveDuplicates();
    // Release 0.1.0 looks in the home for whatever starts with "v1:".
    assertThat(first.handle()).startsWith("v2:");
    assertThat(dataOf(first)).startsWith(fast);
    davit.delete(first);
    assertThat(davit.exists(first)).isFalse();
    assertThat(dataOf(second)).startsWith(slow);
    assertThat(dataOf(third)).startsWith(scratch.resolve("home"));
  }

  @Test
  void twoHomesOnOnePathShareThePoolAndNoVolume() throws IOException {
    VolumeSpec spec = on(fast, "a").build();
    Volume ours = davit.provision(spec);
    Files.writeString(dataOf(ours).resolve("file"), "ours");
    try (Davit other = builder("other").build()) {
      assertThat(other.list(spec)).isEmpty();
      Volume theirs = other.provision(spec);

      assertThat(dataOf(theirs)).isEmptyDirectory();
      assertThat(other.room(spec).get(0).pool().promisedBytes()).hasValue(2 * GIB);
      other.delete(theirs);
      other.abandon(spec);
    }
    assertThat(dataOf(ours).resolve("file")).hasContent("ours");
  }

  @Test
  void pathsOnOneFileSystemAreOnePool() throws IOException {
    davit.provision(on(fast, "a").build());
    Volume grown = davit.provision(on(slow, "b").build());
    davit.expand(grown, 3 * GIB);
    davit.provision(VolumeSpec.builder("c", "local").size("4Gi").build());
    davit.snapshots().take(grown, "s");
    Path alias = Files.createSymbolicLink(scratch.resolve("alias"), fast);

    Pool pool = davit.room(on(alias, "any").build()).get(0).pool();

    assertThat(pool.promisedBytes()).hasValue(8 * GIB);
    assertThat(pool.totalBytes()).hasValue(Files.getFileStore(fast).getTotalSpace());
    assertThat(davit.room(VolumeSpec.builder("any", "local").build()).get(0).pool())
        .extracting(Pool::name, Pool::promisedBytes)
        .containsExactly(pool.name(), pool.promisedBytes());
  }

  @Test
  void aDamagedRecordLeavesThePromisesUnknown() throws IOException {
    Volume volume = davit.provision(on(fast, "a").build());
    Files.writeString(dataOf(volume).resolveSibling("volume.json"), "{");

    assertThat(davit.room(on(fast, "b").build()).get(0).pool().promisedBytes()).isEmpty();
    assertFails(
            ErrorKind.FAILED,
            () -> davit.provision(on(fast, "b").parameter("overcommit", "9").build()))
        .hasMessageContaining("volume.json is damaged");
    davit.provision(on(fast, "c").build());
  }

  @Test
  void copiesGoToTheirOwnClassesPathAndSnapshotsStandAlone() throws IOException {
    Volume source = davit.provision(on(fast, "a").build());
    Files.writeString(dataOf(source).resolve("file"), "kept");
    Snapshot taken = davit.snapshots().take(source, "s");
    Volume clone = davit.provision(on(slow, "b").fromVolume(source).build());
    davit.delete(source);

    Snapshot found =
        davit.snapshots().findOnBackEnd(on(fast, "any").build(), taken.handle()).orElseThrow();
    Volume restored =
        davit.provision(VolumeSpec.builder("c", "local").size("1Gi").fromSnapshot(found).build());

    assertThat(dataOf(clone).resolve("file")).startsWith(slow).hasContent("kept");
    assertThat(dataOf(restored).resolve("file"))
        .startsWith(scratch.resolve("home"))
        .hasContent("kept");
    davit.snapshots().delete(taken);
    assertThat(davit.snapshots().listOnBackEnd(on(fast, "any").build())).isEmpty();
  }

  @Test
  void aMissingDiskIsNeitherGoneNorFilled() throws IOException {
    VolumeSpec spec = on(fast, "a").build();
    Volume volume = davit.provision(spec);
    Snapshot snapshot = davit.snapshots().take(volume, "s");
    Files.move(fast, scratch.resolve("away"));
    Files.createDirectory(fast);

    List<Runnable> calls =
        List.of(
            () -> davit.provision(on(fast, "b").build()),
            () -> davit.provision(on(slow, "c").fromSnapshot(snapshot).build(), Intent.inMemory()),
            () -> davit.list(spec),
            () -> davit.room(spec),
            () -> davit.usedBytes(volume),
            () -> davit.exists(volume),
            () -> davit.mount(volume, scratch.resolve("target")),
            () -> davit.expand(volume, 2 * GIB),
            () -> davit.snapshots().exists(snapshot),
            () -> davit.snapshots().delete(snapshot),
            () -> davit.delete(volume));
    for (Runnable call : calls) {
      assertFails(ErrorKind.UNAVAILABLE, call::run)
          .hasMessageContaining("there is no " + fast.resolve(".davit-pool"));
    }
    assertThat(fast).isEmptyDirectory();
  }

  @Test
  void anotherDiskOnThePathIsNotTakenForTheVolumesOwn() throws IOException {
    Volume volume = davit.provision(on(fast, "a").build());
    Path away = Files.move(fast, scratch.resolve("away"));
    pool("disks/fast");

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.exists(volume));
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(volume))
        .hasMessageContaining("another disk");

    assertThat(davit.list(on(away, "any").build()))
        .extracting(ListedVolume::handle)
        .containsExactly(volume.handle());
    davit.delete(movedTo(away, volume));
    assertThat(davit.list(on(away, "any").build())).isEmpty();
  }

  @Test
  void aNewVolumeOnAnotherDiskDoesNotMakeTheOldOnesPassForDeleted() throws IOException {
    Volume old = davit.provision(on(fast, "a").build());
    Path folder = dataOf(old).resolve("../..").normalize();
    Files.move(fast, scratch.resolve("away"));
    pool("disks/fast");

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(on(fast, "b").build()))
        .hasMessageContaining("there is no " + folder);
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(old));

    Files.createDirectory(folder);
    davit.delete(old);
    assertThat(dataOf(davit.provision(on(fast, "b").build()))).startsWith(folder);
  }

  @Test
  void aRequestIsAbandonedWithoutItsDiskOnlyIfItNeverReachedIt() throws IOException {
    VolumeSpec spec = on(fast, "a").build();
    Intent reached = Intent.inMemory();
    davit.provision(spec, reached);
    Files.delete(fast.resolve(".davit-pool"));

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.abandon(spec, reached));

    // A name made from a claim's UID is not looked up first.
    String uid = "6b1f0f0e-8a53-4f0b-9d55-0c6f3f1d2a77";
    VolumeSpec misspelt = on(scratch.resolve("typo"), "pvc-" + uid).claimUid(uid).build();
    Intent never = Intent.inMemory();
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(misspelt, never));
    davit.abandon(misspelt, never);
    assertThat(scratch.resolve("typo")).doesNotExist();
  }

  @Test
  void aLoopDeviceIsDetachedThoughTheNodesRecordIsLost() throws IOException {
    FakeNode node = new FakeNode();
    Path staging = scratch.resolve("staging");
    Volume volume;
    try (Davit first = node.install(Davit.builder().home(scratch.resolve("first"))).build()) {
      volume = first.provision(on(fast, "a").fsType("ext4").build());
      first.node().stage(volume, staging, MountOptions.defaults());
    }
    assertThat(node.devices()).hasSize(1);

    try (Davit second = node.install(Davit.builder().home(scratch.resolve("second"))).build()) {
      second.node().unstage("local", volume.handle(), staging);
    }

    assertThat(node.devices()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"disks", "~/disks", "/mnt/../etc", "/mnt/..", "/mnt/a\nb", " /mnt"})
  void aPathMustBeAbsoluteAndPlain(String path) {
    assertFails(ErrorKind.INVALID, () -> davit.validate("local", Map.of("path", path)))
        .hasMessageContaining("not an absolute path");
  }

  @Test
  void aClassIsCheckedAgainstTheRootsWithNoDisk() {
    allowOnly(Path.of("/no/such/disks"));
    davit.validate("local", Map.of("path", "/no/such/disks"));
    davit.validate("local", Map.of("path", "/no/such//disks/./one/"));
    assertFails(ErrorKind.INVALID, () -> davit.validate("local", Map.of("path", "/no/such/disks2")))
        .hasMessageContaining("--local-root allows: /no/such/disks");

    allowOnly();
    davit.validate("local", Map.of());
    assertFails(ErrorKind.INVALID, () -> davit.provision(on(fast, "a").build()))
        .hasMessageContaining("there is none");
  }

  @Test
  void aVolumesOwnPathMustLieBelowARootToo() throws IOException {
    Volume outside = davit.provision(on(slow, "a").build());
    Path data = dataOf(outside);
    Path link = Files.createSymbolicLink(fast.resolve("link"), slow);
    allowOnly(scratch.resolve("disks"));

    for (Path path : List.of(slow, link, fast.resolve("../../slow"))) {
      Volume written = outside.toBuilder().attribute("path", path.toString()).build();
      assertFails(ErrorKind.INVALID, () -> davit.mount(written, scratch.resolve("target")));
      assertFails(ErrorKind.INVALID, () -> davit.expand(written, 2 * GIB));
      assertFails(
          ErrorKind.INVALID, () -> davit.provision(on(fast, "b").fromVolume(written).build()));
      assertFails(ErrorKind.INVALID, () -> davit.room(on(path, "any").build()));
    }
    assertFails(ErrorKind.INVALID, () -> davit.delete(outside));
    assertFails(ErrorKind.INVALID, () -> davit.delete(movedTo(link, outside)));
    assertThat(data).exists();
  }

  @Test
  void noLinkInsideAVolumesFolderLeadsOutOfTheRoots() throws IOException {
    allowOnly(Files.createSymbolicLink(scratch.resolve("root"), scratch.resolve("disks")));
    Volume volume = davit.provision(on(scratch.resolve("root/fast"), "a").build());
    Path data = dataOf(volume);
    Files.delete(data);
    Files.createSymbolicLink(data, slow);

    assertFails(ErrorKind.INVALID, () -> davit.mount(volume, scratch.resolve("target")))
        .hasMessageContaining("leads to " + slow);
  }
}
