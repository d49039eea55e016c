package io.davit.lab.devices;

import static io.davit.lab.devices.DeviceFixture.READ_ONLY;
import static io.davit.lab.devices.DeviceFixture.assertRefused;
import static io.davit.lab.support.Shell.bash;
import static java.util.function.UnaryOperator.identity;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.lab.support.SqliteWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots and clones of {@code local} volumes, on disks with and without reflinks. */
class LocalCopiesTest extends CopyFixture {
  private static final String WAITING_CP =
      """
      #!/bin/sh
      while [ -e "${0%/*}/gate" ]; do sleep 0.05; done
      PATH=${PATH#*:} exec cp "$@"
      """;

  @Test
  void everySnapshotUnderASqliteWriterHoldsTheCommitsBeforeIt() {
    startOn("xfs", "4G");
    Volume source = provision(spec("source").fsType("xfs"));
    davit.mount(source, first);
    Map<Snapshot, Long> commitsBefore = new LinkedHashMap<>();
    try (SqliteWriter writer = new SqliteWriter(first, identity())) {
      for (int number = 0; number < 20; number++) {
        long commits = writer.awaitCommit();
        commitsBefore.put(davit.snapshots().take(source, "s" + number), commits);
      }
    }

    assertThat(commitsBefore).hasSize(20);
    commitsBefore.forEach(
        (snapshot, commits) -> {
          Volume copy = davit.provision(spec(snapshot.name()).fromSnapshot(snapshot).build());
          davit.mount(copy, second);
          SqliteWriter.assertHolds(second, identity(), commits);
          davit.unmount(second);
          davit.delete(copy);
        });
  }

  @ParameterizedTest
  @CsvSource({"xfs, xfs", "xfs, ext4", "ext4, xfs", "ext4, ext4"})
  void aLargerCopyGrowsAndMountsBesideItsSourceInEitherOrder(String disk, String type)
      throws IOException {
    startOn(disk, "1G");
    Volume source = provision(spec("source").fsType(type));
    davit.mount(source, first);
    Files.writeString(first.resolve("file"), "not synced");
    if (disk.equals("ext4")) {
      assertRefused(
          ErrorKind.IN_USE, "mounted at " + first, () -> davit.snapshots().take(source, "s"));
      davit.unmount(first);
    }
    Volume copy = provision(spec("copy").size("640Mi").fromVolume(source));
    assertThat(Long.parseLong(in(pool, "du -m copy/disk.img | cut -f1"))).isLessThan(100);

    davit.mount(source, first);
    davit.mount(copy, second);
    assertThat(second.resolve("file")).hasContent("not synced");
    assertThat(Files.getFileStore(second).getTotalSpace()).isGreaterThan(500 * Sizes.MIB);
    Files.writeString(second.resolve("file"), "changed");

    davit.unmount(first);
    davit.mount(source, first);
    assertThat(first.resolve("file")).hasContent("not synced");
  }

  @ParameterizedTest
  @ValueSource(strings = {"xfs", "ext4"})
  void aCopyOfAFrozenFileSystemIsReadableOnceItsJournalIsClean(String type) throws IOException {
    startOn("xfs", "1G");
    Volume source = provision(spec("source").fsType(type));
    davit.mount(source, first);
    Files.writeString(first.resolve("file"), "not synced");
    Volume copy = provision(spec("copy").fromVolume(source));

    // Freezing empties the journal of ext4, but xfs leaves a record in its own.
    if (type.equals("xfs")) {
      assertRefused(
          ErrorKind.UNSUPPORTED, "writable once", () -> davit.mount(copy, second, READ_ONLY));
      davit.mount(copy, second);
      davit.unmount(second);
    }
    davit.mount(copy, second, READ_ONLY);

    assertThat(second.resolve("file")).hasContent("not synced");
  }

  @ParameterizedTest
  @ValueSource(strings = {"xfs", "ext4"})
  void aCopyIsFormattedOnlyIfItsSourceWasNeverWritten(String disk) {
    startOn(disk, "1G");
    Volume source = provision(spec("source").fsType("ext4"));
    davit.mount(provision(spec("blank").fromVolume(source)), second);
    davit.unmount(second);

    davit.mount(source, first);
    davit.unmount(first);
    in(pool, "dd if=/dev/zero of=source/disk.img bs=1M count=1 conv=notrunc status=none");
    Volume wiped = provision(spec("wiped").fromVolume(source));

    assertRefused(ErrorKind.FAILED, "is not formatted", () -> davit.mount(wiped, second));
    in(pool, "cmp source/disk.img wiped/disk.img");
  }

  @Test
  void withoutReflinksOnlyWritersAreRefused() {
    startOn("ext4", "1G");
    Volume source = provision(spec("source").fsType("ext4"));
    davit.mount(source, first);
    davit.unmount(first);
    String loop = in(pool, "losetup --find --show source/disk.img");
    assertRefused(ErrorKind.IN_USE, loop, () -> davit.snapshots().take(source, "s"));
    bash("losetup --detach " + loop);

    davit.mount(source, first, READ_ONLY);
    assertThat(davit.snapshots().exists(davit.snapshots().take(source, "s"))).isTrue();
  }

  @Test
  void aBindThatDavitDidNotMakeIsRefused() {
    startOn("ext4", "64M");
    Volume source = provision(spec("source"));
    Path bound = folder.resolve("bound");
    in(pool, "mkdir %1$s source/data/part; mount --bind source/data/part %1$s".formatted(bound));
    try {
      assertRefused(ErrorKind.IN_USE, bound.toString(), () -> davit.snapshots().take(source, "s"));
      assertRefused(ErrorKind.IN_USE, bound.toString(), () -> davit.delete(source));
    } finally {
      bash("umount " + bound);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"xfs", "ext4"})
  void aDirectoryKeepsItsAclsAttributesAndDevices(String disk) {
    startOn(disk, "400M");
    Volume source = provision(spec("source"));
    in(
        pool.resolve("source/data"),
        """
        mkdir sub; head -c 40M /dev/urandom > sub/file; mknod null c 1 3; ln -s sub link
        chown -hR 1234:5678 .; chmod 2750 .
        setfacl -m u:42:rx,d:g:43:r . sub; setfacl -m u:44:r sub/file
        setfattr -n user.a -v b . sub/file; setfattr -hn trusted.c -v d link
        setfattr -n security.capability -v 0sAQAAAgAgAAAAAAAAAAAAAAAAAAA= sub/file
        """);
    String describe =
        "find . -print0 | sort -z | xargs -0 sh -c 'getfattr -hdm- \"$@\"; stat -c \"%n %A %u:%g %t,%T %y\" \"$@\"' sh; cksum sub/file";
    String before = in(pool.resolve("source/data"), describe);
    long free = pool.toFile().getFreeSpace();

    provision(spec("copy").fromSnapshot(davit.snapshots().take(source, "s")));

    assertThat(in(pool.resolve("copy/data"), describe))
        .isEqualTo(before)
        .contains("posix_acl_default", "security.capability", "trusted.c");
    assertThat(free - pool.toFile().getFreeSpace() < 20 * Sizes.MIB)
        .as("shares its blocks")
        .isEqualTo(disk.equals("xfs"));
  }

  @Test
  void aSlowCopyRefusesAMountForWritingAndOutlivesItsRuntime() throws IOException {
    startOn("ext4", "1G");
    Volume source = provision(spec("source").fsType("ext4"));
    davit.mount(source, first);
    Files.writeString(first.resolve("file"), "kept");
    davit.unmount(first);
    Path bin = Files.createDirectory(folder.resolve("bin"));
    Files.writeString(bin.resolve("cp"), WAITING_CP).toFile().setExecutable(true);
    Path gate = Files.createFile(bin.resolve("gate"));
    String path = bin + ":" + System.getenv("PATH") + ":/usr/sbin";
    Intent intent = Intent.inMemory();
    try (Davit slow =
        Intercepted.changing(davit.home(), each -> each.withEnvironment("PATH", path))) {
      assertRefused(
          ErrorKind.BUSY, "still copying", () -> slow.snapshots().take(source, "s", intent));
      assertRefused(ErrorKind.BUSY, "cannot be written", () -> davit.mount(source, first));
      davit.mount(source, second, READ_ONLY);
    } finally {
      Files.delete(gate);
    }

    in(pool, "flock .partial-.snapshot-s/lock test -e .partial-.snapshot-s/whole");
    Snapshot snapshot = davit.snapshots().take(source, "s", intent);
    davit.unmount(second);
    davit.mount(source, first);
    davit.mount(provision(spec("copy").fromSnapshot(snapshot)), second);
    assertThat(second.resolve("file")).hasContent("kept");
    davit.snapshots().delete(snapshot);
  }

  @Test
  void aCopyThatCannotFitIsRefusedAndLeavesNothing() {
    startOn("ext4", "64M");
    Volume source = provision(spec("source"));
    in(pool, "head -c 35M /dev/urandom > source/data/file");

    assertRefused(ErrorKind.NO_ROOM, "it needs 35 MiB", () -> davit.snapshots().take(source, "s"));
    assertRefused(
        ErrorKind.NO_ROOM, "No space left", () -> provision(spec("copy").fromVolume(source)));

    assertThat(inPool()).containsExactly("source");
    davit.mount(source, first);
  }

  @Test
  void aDiskThatRunsOutOfInodesDuringTheCopyIsNamed() {
    startOn("ext4", "8M");
    Volume source = provision(spec("source"));
    in(pool.resolve("source/data"), "seq $(($(stat -f -c %d .) * 2 / 3)) | xargs touch");

    assertRefused(ErrorKind.NO_ROOM, "No space left", () -> davit.snapshots().take(source, "s"));

    assertThat(inPool()).containsExactly("source");
  }

  @ParameterizedTest
  @ValueSource(strings = {"xfs", "ext4"})
  void aFullDiskRefusesASnapshotAndStillDeletesOne(String disk) {
    startOn(disk, "400M");
    Volume source = provision(spec("source").size("16Mi").fsType("ext4"));
    davit.mount(source, first);
    davit.unmount(first);
    Snapshot old = davit.snapshots().take(source, "old");
    in(
        pool,
        """
        mkdir filler; n=0
        for size in 64M 4M 256K 4K; do
          while fallocate -l $size filler/$((n += 1)) 2>/dev/null; do :; done
        done
        """);

    assertRefused(ErrorKind.NO_ROOM, "No space left", () -> davit.snapshots().take(source, "s"));
    davit.snapshots().delete(old);

    in(pool, "rm -r filler");
    assertThat(inPool()).containsExactly("source");
  }
}
