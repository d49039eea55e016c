package io.davit.lab.btrfs;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Pool;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The zip of examples/plugin-btrfs. Each test has a new btrfs, on which quotas are off. */
class BtrfsExampleTest {
  private static final Path PLUGINS = Archive.labState("plugins");

  @TempDir Path folder;
  private Path root;

  @BeforeEach
  void mountPool() throws IOException {
    root = Files.createDirectory(folder.resolve("pool"));
    mountNewBtrfs("disk");
  }

  @AfterEach
  void unmountPool() {
    inFolder("umount -R pool");
  }

  private void mountNewBtrfs(String image) {
    inFolder("truncate -s 1G %1$s; mkfs.btrfs -q %1$s; mount -o loop %1$s pool".formatted(image));
  }

  private String inFolder(String script) {
    return bash("cd " + folder + "; " + script);
  }

  private VolumeSpec.Builder inPool(String name) {
    return VolumeSpec.builder(name, "btrfs").size("16Mi").parameter("root", root.toString());
  }

  /** Writes random data, and returns what dd complained of. */
  private static String write(Path file, int mebibytes) {
    return Shell.run(
            "dd",
            "if=/dev/urandom",
            "of=" + file,
            "bs=1M",
            "count=" + mebibytes,
            "conv=fsync",
            "status=none")
        .err();
  }

  @Test
  void aClaimIsHeldToItsSizeUntilItGrows() throws IOException {
    Archive archive = new Archive(folder.resolve("home"));
    String plugins = "--plugins=" + PLUGINS;
    Path manifests =
        Files.writeString(
            folder.resolve("claim.yaml"),
            """
            apiVersion: storage.k8s.io/v1
            kind: StorageClass
            metadata: {name: btrfs}
            provisioner: btrfs.davit.io
            allowVolumeExpansion: true
            parameters: {root: %s}
            ---
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: data}
            spec:
              storageClassName: btrfs
              accessModes: [ReadWriteOnce]
              resources: {requests: {storage: 16Mi}}
            """
                .formatted(root));
    Path target = folder.resolve("data");

    Shell.Result applied = archive.run(plugins, "apply", "-f", manifests + "", "--mount=" + folder);
    applied.ok();
    assertThat(applied.err()).contains("are now enforced");
    assertThat(write(target.resolve("first"), 24)).contains("Disk quota exceeded");

    archive.run(plugins, "expand", "data", "64Mi").ok();
    assertThat(write(target.resolve("second"), 24)).isEmpty();
    assertThat(write(target.resolve("third"), 40)).contains("Disk quota exceeded");
    assertThat(archive.run(plugins, "audit").ok()).contains("1 confirmed");

    archive.run(plugins, "unmount", target.toString()).ok();
    archive.run(plugins, "delete", "claim", "data").ok();
    assertThat(root).isEmptyDirectory();
  }

  @Nested
  class Contract extends PluginContract {
    @Override
    protected void configure(DavitBuilder builder) {
      builder.plugins(PLUGINS);
    }

    @Override
    protected VolumeSpec.Builder spec(String name) {
      return inPool(name);
    }

    @Override
    protected Optional<FakeNode> fakeNode() {
      return Optional.empty();
    }

    @Override
    protected Set<String> backEndVolumes() {
      return Set.of(root.toFile().list());
    }
  }

  @Nested
  class Mishaps {
    private Davit davit;
    private VolumeSpec spec;
    private Volume volume;
    private Path subvolume;

    @BeforeEach
    void provision() throws IOException {
      davit = start("home");
      spec = inPool("data").build();
      volume = davit.provision(spec);
      subvolume = root.resolve(davit.list(spec).get(0).name());
      Files.writeString(subvolume.resolve("file"), "kept");
    }

    @AfterEach
    void close() {
      davit.close();
    }

    private Davit start(String home) {
      return Davit.builder()
          .home(folder.resolve(home))
          .installation("lab")
          .plugins(PLUGINS)
          .build();
    }

    private void assertRefused(ErrorKind kind, Runnable call) {
      assertThatThrownBy(call::run)
          .isInstanceOfSatisfying(
              StorageException.class, e -> assertThat(e.kind()).as(e.getMessage()).isEqualTo(kind));
    }

    private void assertUnavailable() {
      assertRefused(ErrorKind.UNAVAILABLE, () -> davit.exists(volume));
      assertRefused(ErrorKind.UNAVAILABLE, () -> davit.delete(volume));
      assertRefused(ErrorKind.UNAVAILABLE, () -> davit.provision(spec));
      assertRefused(ErrorKind.UNAVAILABLE, () -> davit.expand(volume, 2 * volume.sizeBytes()));
      assertRefused(ErrorKind.UNAVAILABLE, () -> davit.mount(volume, folder.resolve("target")));
      assertRefused(ErrorKind.UNAVAILABLE, () -> davit.usedBytes(volume));
      assertThat(root).isEmptyDirectory();
    }

    private Pool pool() {
      return davit.room(spec).get(0).pool();
    }

    @Test
    void everyVolumeOfTheFileSystemIsPromisedAndNothingElse() {
      inFolder("mkdir pool/second");
      VolumeSpec.Builder second =
          inPool("second").parameter("root", root + "/second").parameter("overcommit", "1");
      Volume other = davit.provision(second.size("1000Mi").build());
      davit.snapshots().take(volume, "kept");
      davit.delete(davit.provision(inPool("deleted").build()));

      assertThat(pool().name()).isEqualTo(inFolder("findmnt -no SOURCE pool"));
      assertThat(pool().totalBytes()).hasValue(Sizes.GIB);
      assertThat(pool().promisedBytes()).hasValue(1016 * Sizes.MIB);
      assertRefused(ErrorKind.NO_ROOM, () -> davit.expand(other, 1009 * Sizes.MIB));
      davit.expand(other, 1008 * Sizes.MIB);

      inFolder("btrfs quota disable pool");
      assertThat(pool().promisedBytes()).isEmpty();
    }

    @Test
    void usageIsWhatDuShowsWithOrWithoutQuotas() {
      assertThat(write(subvolume.resolve("data"), 8)).isEmpty();
      long du = Long.parseLong(bash("du -sB1 " + subvolume + " | cut -f1"));

      assertThat(davit.usedBytes(volume).orElseThrow()).isCloseTo(du, withinPercentage(5));
      inFolder("btrfs quota disable pool");
      assertThat(davit.usedBytes(volume).orElseThrow()).isCloseTo(du, withinPercentage(5));
    }

    @Test
    void anUnmountedOrSwappedDiskIsUnavailable() {
      inFolder("umount pool");
      assertUnavailable();
      mountNewBtrfs("other");
      assertUnavailable();

      inFolder("umount pool; mount -o loop disk pool");
      assertThat(davit.exists(volume)).isTrue();
    }

    @Test
    void anotherDirectoryOfTheSameDiskIsUnavailable() {
      inFolder("mkdir pool/store pool/volumes; mount --bind pool/store pool/volumes");
      Volume bound = davit.provision(inPool("bound").parameter("root", root + "/volumes").build());
      inFolder("umount pool/volumes");

      assertRefused(ErrorKind.UNAVAILABLE, () -> davit.exists(bound));
      assertRefused(ErrorKind.UNAVAILABLE, () -> davit.delete(bound));
    }

    @Test
    void aSnapshotInUseRestoresWithAQuotaOfItsOwnAndLeavesNothing() throws IOException {
      Path target = folder.resolve("target");
      davit.mount(volume, target);
      Files.writeString(target.resolve("file"), "not synced");
      Snapshot snapshot = davit.snapshots().take(volume, "s");
      assertThat(inFolder("btrfs property get -ts pool/snap-* ro")).contains("ro=true");
      Files.writeString(target.resolve("file"), "later");
      davit.unmount(target);
      davit.delete(volume);

      Volume copy = davit.provision(inPool("copy").size("64Mi").fromSnapshot(snapshot).build());
      davit.snapshots().delete(snapshot);

      davit.mount(copy, target);
      assertThat(target.resolve("file")).hasContent("not synced");
      assertThat(write(target.resolve("second"), 24)).isEmpty();
      assertThat(write(target.resolve("third"), 48)).contains("Disk quota exceeded");
      davit.unmount(target);
      davit.delete(copy);
      assertThat(root).isEmptyDirectory();
    }

    @Test
    void aCloneToAnotherFileSystemLeavesNothing() {
      inFolder("truncate -s 1G far; mkfs.btrfs -q far; mkdir pool/far; mount -o loop far pool/far");
      VolumeSpec far = inPool("far").parameter("root", root + "/far").fromVolume(volume).build();

      assertThatThrownBy(() -> davit.provision(far)).hasMessageContaining("cross-device");

      assertThat(root.resolve("far")).isEmptyDirectory();
    }

    @Test
    void aMountOfTheVolumeElsewhereStopsADelete() {
      inFolder("mkdir pool/elsewhere; mount --bind %s pool/elsewhere".formatted(subvolume));

      assertRefused(ErrorKind.IN_USE, () -> davit.delete(volume));

      assertThat(root.resolve("elsewhere/file")).hasContent("kept");
    }

    @Test
    void aNewHomeNeverAbandonsWhatWasThere() {
      try (Davit other = start("new-home")) {
        Intent intent = Intent.inMemory();
        assertThat(other.provision(spec, intent).handle()).isEqualTo(volume.handle());
        other.abandon(spec, intent);
      }

      assertThat(subvolume.resolve("file")).hasContent("kept");
    }

    @Test
    void aLinkInAVolumesPlaceIsNotFollowed() {
      inFolder("mv %1$s pool/precious; ln -s precious %1$s".formatted(subvolume));

      assertRefused(ErrorKind.ALREADY_EXISTS, () -> davit.delete(volume));
      assertRefused(ErrorKind.ALREADY_EXISTS, () -> davit.provision(spec));
      assertThat(davit.exists(volume)).isFalse();
      assertThat(davit.list(spec))
          .singleElement()
          .extracting(ListedVolume::damage)
          .isEqualTo(Optional.of("it is not a subvolume"));
      assertThat(root.resolve("precious/file")).hasContent("kept");
    }

    @Test
    void aSubvolumeOrMountInsideStopsADelete() {
      Path inner = subvolume.resolve("inner");
      bash("btrfs subvolume create " + inner);
      assertRefused(ErrorKind.IN_USE, () -> davit.delete(volume));
      bash("rmdir %1$s; mkdir %1$s; mount -t tmpfs none %1$s".formatted(inner));
      assertRefused(ErrorKind.IN_USE, () -> davit.delete(volume));

      assertThat(subvolume.resolve("file")).hasContent("kept");
    }

    @Test
    void anErasedQuotaStopsMountsUntilItIsSetAgain() {
      Path target = folder.resolve("target");
      inFolder("btrfs quota disable pool");
      assertThatThrownBy(() -> davit.mount(volume, target)).hasMessageContaining("lost its quota");

      davit.expand(volume, volume.sizeBytes());
      davit.mount(volume, target);
      assertThat(write(target.resolve("large"), 24)).contains("Disk quota exceeded");
      davit.unmount(target);
    }

    @Test
    void inconsistentFiguresAreCountedAgain() {
      assertThat(write(subvolume.resolve("shared"), 2)).isEmpty();
      String show = "btrfs qgroup show --sync pool 2>&1";
      inFolder(
          """
          btrfs subvolume snapshot %s pool/copy; btrfs qgroup create 1/1 pool; sync -f pool
          btrfs qgroup assign --no-rescan 0/$(btrfs inspect-internal rootid pool/copy) 1/1 pool || true
          """
              .formatted(subvolume));
      assertThat(inFolder(show)).contains("inconsistent");

      davit.provision(spec);

      assertThat(inFolder(show)).doesNotContain("inconsistent");
    }
  }
}
