package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Davit;
import io.davit.core.NodeId;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real tgtd and OpenSSH, driven from this machine. No initiator is needed. */
class TargetHostTest extends LabCase {
  @TempDir Path folder;

  @Test
  void twentyVolumesAtOnceAreDistinctAndComeBackAfterARestart() {
    try (Davit davit = GuestDavit.builder(folder).build()) {
      List<Volume> volumes = atOnce(20, n -> davit.provision(spec("claim-" + n, Map.of())));
      Target.TGT.restart();

      String shown = Target.leftOnTgt();
      assertThat(
              volumes.stream()
                  .map(volume -> volume.requiredAttribute("wwid").substring("naa.".length())))
          .doesNotHaveDuplicates()
          .allSatisfy(id -> assertThat(shown).contains("SCSI ID: " + id));
      assertThat(shown.lines().map(String::strip)).doesNotContain("ALL");
      assertThat(davit.list(spec("any", Map.of()))).hasSize(20);
      assertThat(Shell.bash("stat -c '%a %b' " + Target.TGT_POOL + "/*.img | sort -u"))
          .as("private and sparse")
          .isEqualTo("600 0");
      atOnce(
          20,
          n -> {
            davit.delete(volumes.get(n));
            return n;
          });
    }
  }

  @Test
  void ofSixHomesThatAttachAtOnceOneWins() {
    try (Davit owner = GuestDavit.builder(folder).build()) {
      Volume volume = owner.provision(spec("wanted", Map.of()));

      List<String> winners =
          atOnce(6, n -> tryAttach(volume, "node" + n)).stream().flatMap(Optional::stream).toList();

      assertThat(winners).hasSize(1);
      assertThat(
              Target.leftOnTgt().lines().map(String::strip).filter(line -> line.startsWith("iqn.")))
          .containsExactly("iqn.2026-01.test.davit:" + winners.get(0));
      assertRefused(ErrorKind.IN_USE, winners.get(0), () -> owner.delete(volume));
      owner.fence(volume, NodeId.of(winners.get(0)));
      owner.delete(volume);
    }
  }

  @Test
  void aHostThatCannotBeTrustedOrUsedIsLeftAlone() throws IOException {
    String otherKey = Files.readString(Archive.labState("sshd-guest/host.pub"));
    String unmounted = Files.createDirectory(folder.resolve("empty")).toString();
    try (Davit davit = GuestDavit.builder(folder.resolve("home")).build()) {
      assertRefused(
          ErrorKind.DENIED,
          "not the pinned one",
          () -> davit.provision(spec("a", Map.of("sshHostKey", otherKey))));
      assertRefused(
          ErrorKind.UNAVAILABLE,
          ".davit-pool",
          () -> davit.provision(spec("b", Map.of("pool", unmounted))));
      assertRefused(
          ErrorKind.NO_ROOM, "reserve", () -> davit.provision(spec("c", Map.of("reserve", "1Pi"))));
    }
    assertThat(Path.of(unmounted)).isEmptyDirectory();
  }

  @Test
  void roomAndUsageAreWhatDfAndDuShow() throws IOException {
    Path pool = Files.createDirectory(folder.resolve("pool"));
    Map<String, String> limited =
        Map.of("pool", pool.toString(), "reserve", "1Mi", "overcommit", "2");
    VolumeSpec any = spec("any", limited);
    try (Davit davit = GuestDavit.builder(folder.resolve("home")).build()) {
      assertRefused(ErrorKind.UNAVAILABLE, ".davit-pool", () -> davit.room(any));
      onHost("mount -t tmpfs -o size=50M pool %1$s && touch %1$s/.davit-pool".formatted(pool));
      try {
        List<Volume> volumes =
            atOnce(5, n -> tryProvision(davit, spec("claim-" + n, limited))).stream()
                .flatMap(Optional::stream)
                .toList();
        assertThat(volumes).hasSize(3);
        String file = pool + "/" + volumes.get(0).handle().substring("v1:".length()) + ".img";
        onHost(
            "dd if=/dev/urandom of=%s bs=1M seek=9 count=5 conv=notrunc status=none"
                .formatted(file));

        assertThat(davit.usedBytes(volumes.get(0).toBuilder().volumeMode(VolumeMode.BLOCK).build()))
            .hasValue(Long.parseLong(onHost("du -B1 " + file + " | cut -f1")))
            .hasValue(5 * Sizes.MIB);
        assertThat(davit.usedBytes(volumes.get(0))).as("with no file system").isEmpty();
        Path files = Files.createDirectory(folder.resolve("files"));
        Shell.bash("head -c 3M /dev/urandom >" + files + "/data");
        onHost("mkfs.ext4 -q -F -E nodiscard -d %s %s".formatted(files, file));
        assertThat(davit.usedBytes(volumes.get(0)).orElseThrow())
            .isCloseTo(3 * Sizes.MIB, withinPercentage(5));
        Room room = davit.room(any).get(0);
        assertThat(room.pool().name()).isEqualTo(Target.TGT.portal + ":" + pool);
        assertThat(room.pool().totalBytes()).hasValue(50 * Sizes.MIB);
        assertThat(room.pool().freeBytes())
            .hasValue(
                Long.parseLong(onHost("df -B1 --output=avail " + pool + " | tail -1").strip()));
        assertThat(room.pool().promisedBytes()).hasValue(96 * Sizes.MIB);
        assertThat(room.largestVolumeBytes()).hasValue(4 * Sizes.MIB);
        volumes.forEach(davit::delete);
      } finally {
        onHost("umount -l " + pool);
      }
    }
  }

  private static String onHost(String script) {
    return Target.server("tgt.sh", "exec sh -c '" + script + "'");
  }

  private static Optional<Volume> tryProvision(Davit davit, VolumeSpec spec) {
    try {
      return Optional.of(davit.provision(spec));
    } catch (StorageException e) {
      assertThat(e.kind()).as(e.getMessage()).isEqualTo(ErrorKind.NO_ROOM);
      return Optional.empty();
    }
  }

  @Test
  void aFullPoolCanStillBeFencedAndEmptied() throws IOException {
    Path pool = Files.createDirectory(folder.resolve("pool"));
    String fill = "exec sh -c '! cat /dev/zero >>" + pool + "/filler'";
    Target.server(
        "tgt.sh",
        "exec sh -c 'mount -t tmpfs -o size=40M pool %1$s && touch %1$s/.davit-pool'"
            .formatted(pool));
    try (Davit davit = GuestDavit.builder(folder.resolve("home")).build()) {
      Volume volume =
          davit.provision(spec("data", Map.of("pool", pool.toString(), "reserve", "0")));
      davit.attach(volume, NodeId.of("writer", "iqn.2026-01.test.davit:writer"), false);

      Target.server("tgt.sh", fill);
      davit.fence(volume, NodeId.of("writer"));
      assertThat(Target.leftOnTgt()).doesNotContain("davit:writer");
      Target.server("tgt.sh", fill);
      davit.delete(volume);

      assertThat(Target.server("tgt.sh", "exec ls " + pool)).isEqualTo("filler");
    } finally {
      Target.server("tgt.sh", "exec umount -l " + pool);
    }
  }

  private Optional<String> tryAttach(Volume volume, String node) {
    try (Davit davit = GuestDavit.builder(folder.resolve(node)).build()) {
      davit.attach(volume, NodeId.of(node, "iqn.2026-01.test.davit:" + node), false);
      return Optional.of(node);
    } catch (StorageException e) {
      assertThat(e.kind()).as(e.getMessage()).isEqualTo(ErrorKind.IN_USE);
      return Optional.empty();
    }
  }

  private static VolumeSpec spec(String name, Map<String, String> changes) {
    return VolumeSpec.builder(name, "iscsi")
        .size("32Mi")
        .parameters(Target.TGT.parameters())
        .parameters(changes)
        .build();
  }

  private static <T> List<T> atOnce(int count, IntFunction<T> work) {
    return IntStream.range(0, count)
        .mapToObj(
            n ->
                CompletableFuture.supplyAsync(
                    () -> work.apply(n), task -> new Thread(task).start()))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }
}
