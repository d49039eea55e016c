package io.davit.lab.devices;

import static io.davit.lab.devices.DeviceFixture.READ_ONLY;
import static io.davit.lab.devices.DeviceFixture.assertRefused;
import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Claims whose mounts have lost their record or their data, or are shared with a twin. */
class CatalogMountsTest {
  private static final ObjectRef A = ObjectRef.of("default", "a");
  private static final ObjectRef B = ObjectRef.of("default", "b");
  private static final MountOptions WRITABLE = MountOptions.defaults();

  @TempDir Path folder;
  private Path home;
  private Path first;
  private Path second;
  private Claims claims;

  @BeforeEach
  void open() {
    home = folder.resolve("home");
    first = folder.resolve("first");
    second = folder.resolve("second");
    claims = Claims.open(Davit.builder().home(home));
  }

  @AfterEach
  void nothingIsLeft() {
    try (Claims closed = claims) {
      closed.runtime().unmount(first);
      closed.runtime().unmount(second);
    }
    assertThat(bash("findmnt -rn; losetup -l")).doesNotContain(folder.toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"directory", "raw", "ext4"})
  void aClaimWithNoNodeRecordIsStillMounted(String kind) {
    provision(kind);
    claims.mount(A, first, WRITABLE);
    loseRecords();

    assertRefused(ErrorKind.IN_USE, "mounted at " + first, () -> claims.deleteClaim(A));
  }

  @Test
  void aStagedVolumeWithNoRecordAndNoTargetGoesWithItsClaim() {
    provision("raw");
    claims.mount(A, first, WRITABLE);
    bash("umount " + first);
    loseRecords();

    claims.deleteClaim(A);

    assertThat(bash("losetup -l")).doesNotContain(folder.toString());
  }

  @Test
  void aRawTargetWithNoRecordGrows() {
    provision("raw");
    claims.mount(A, first, READ_ONLY);
    loseRecords();

    claims.expand(A, 16 * Sizes.MIB);

    assertThat(bash("blockdev --getsize64 " + first)).isEqualTo("16777216");
  }

  @Test
  void aRawReaderWithNoRecordIsUnmounted() {
    provision("raw");
    claims.mount(A, first, READ_ONLY);
    loseRecords();

    claims.runtime().unmount(first);

    assertThat(first).doesNotExist();
  }

  @Test
  void aHeldRawDeviceWithNoRecordKeepsItsLastTarget() {
    provision("raw");
    claims.mount(A, first, WRITABLE);
    Path files = folder.resolve("files");
    bash("mkfs.ext4 -q %1$s; mount --mkdir %1$s %2$s".formatted(first, files));
    loseRecords();
    try {
      assertRefused(ErrorKind.IN_USE, "mounted at " + files, () -> claims.runtime().unmount(first));
      bash("test -b " + first);
    } finally {
      bash("umount " + files);
    }
  }

  @Test
  void eachTwinAnswersForItsOwnTargets() {
    String handle = provisionAndForget();
    bindCopy("a", handle);
    bindCopy("b", handle);
    claims.mount(A, first, WRITABLE);
    claims.mount(B, second, WRITABLE);

    assertRefused(ErrorKind.IN_USE, "mounted at " + first, () -> claims.deleteClaim(A));
    davit("unmount", "b").ok();
    claims.deleteClaim(B);

    assertThat(second).doesNotExist();
    bash("mountpoint " + first);
  }

  @Test
  void anAppliedVolumeWhoseFolderHereHasLostItsDataIsMissing() {
    String handle = provisionAndForget();
    bindCopy("a", handle);
    bash("rm -r " + dataOf(handle));

    Shell.Result audit = davit("audit");

    audit.failed(1);
    assertThat(audit.out()).containsPattern("missing +local +copy-a");
  }

  @Test
  void aDirectoryThatWasRemovedUnderItsMountIsNotServed() {
    String handle = provision("directory");
    claims.mount(A, first, WRITABLE);
    bash("rm -r " + dataOf(handle));

    for (Path target : List.of(first, second)) {
      assertRefused(ErrorKind.NOT_FOUND, "was removed", () -> claims.mount(A, target, WRITABLE));
    }
  }

  @Test
  void aFileLeftOpenByALazyUnmountOnlyPutsGrowthOff() throws IOException {
    provision("ext4");
    claims.mount(A, first, WRITABLE);
    Path file = Files.writeString(first.resolve("file"), "kept");
    try (FileChannel held = FileChannel.open(file)) {
      // It grows the image, whether or not this kernel lets it grow a mounted file system.
      davit("expand", "a", "16Mi");
      bash("umount -l " + first);

      claims.mount(A, second, WRITABLE);

      assertThat(second.resolve("file")).hasContent("kept").hasSize(held.size());
    }
  }

  @Test
  void aTargetKeepsANoatimeThatItsVolumeNoLongerAsksFor() {
    provision("directory");
    Volume plain = claims.volume(A);
    claims.runtime().mount(plain, first);
    claims.runtime().mount(plain.toBuilder().mountOptions(List.of("noatime")).build(), second);

    claims.runtime().mount(plain, first);

    assertThat(bash("findmnt -no OPTIONS " + second)).contains("noatime");
  }

  @Test
  void anotherHomesRawReaderIsNotTakenForAMovedTarget() {
    provision("raw");
    Path namesake = folder.resolve("elsewhere").resolve(first.getFileName());
    try (Davit other = Davit.builder().home(folder.resolve("other")).build()) {
      other.mount(
          other.provision(
              VolumeSpec.builder("b", "local").size("8Mi").volumeMode(VolumeMode.BLOCK).build()),
          namesake,
          READ_ONLY);
      try {
        claims.mount(A, first, READ_ONLY);

        claims.runtime().unmount(first);
        claims.runtime().unmount(first);

        bash("test -b " + namesake);
        assertThat(claims.runtime().node().staged()).isEmpty();
      } finally {
        other.unmount(namesake);
      }
    }
  }

  /** Makes the claim {@code a} under the policy Retain, and returns its handle. */
  private String provision(String kind) {
    claims.apply(
        Manifests.parse(
            """
            apiVersion: storage.k8s.io/v1
            kind: StorageClass
            metadata: {name: kept}
            provisioner: local
            reclaimPolicy: Retain
            allowVolumeExpansion: true
            parameters: {%s}
            ---
            %s"""
                .formatted(
                    kind.equals("ext4") ? "fsType: ext4" : "",
                    claim(
                        "a",
                        "storageClassName: kept, volumeMode: "
                            + (kind.equals("raw") ? "Block" : "Filesystem")))));
    return claims.volume(A).handle();
  }

  private String provisionAndForget() {
    String handle = provision("directory");
    String name = claims.volume(A).name();
    claims.deleteClaim(A);
    claims.forgetVolume(name);
    return handle;
  }

  private void bindCopy(String claim, String handle) {
    claims.apply(
        Manifests.parse(
            """
            apiVersion: v1
            kind: PersistentVolume
            metadata: {name: copy-%s}
            spec:
              accessModes: [ReadWriteOnce]
              capacity: {storage: 8Mi}
              csi: {driver: local.davit.io, volumeHandle: '%s'}
            ---
            %s"""
                .formatted(claim, handle, claim(claim, "volumeName: copy-" + claim))));
  }

  private static String claim(String name, String spec) {
    return """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %s}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Mi}}, %s}
        """
        .formatted(name, spec);
  }

  private Shell.Result davit(String... arguments) {
    return InProcess.run(
        Stream.concat(Stream.of("--home", home.toString()), Stream.of(arguments)).toList());
  }

  private void loseRecords() {
    bash("rm -r %1$s/node %1$s/targets".formatted(home));
  }

  private Path dataOf(String handle) {
    return home.resolve("plugins/local/volumes/" + handle.substring("v1:".length()) + "/data");
  }
}
