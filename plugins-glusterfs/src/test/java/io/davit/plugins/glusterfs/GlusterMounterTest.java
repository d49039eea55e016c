package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.core.DavitBuilder;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GlusterMounterTest extends Rig {
  private final FakeNode node = new FakeNode().installed("mount.glusterfs");
  @TempDir Path targets;

  @Override
  DavitBuilder builder() {
    return node.install(super.builder());
  }

  private static Volume.Builder volume(String servers) {
    return Volume.builder("glusterfs")
        .handle("v1:test:" + Names.digest(servers, 8))
        .attribute("servers", servers)
        .attribute("path", "data");
  }

  private MountCall mount(Volume volume) {
    davit.mount(volume, targets.resolve("target"));
    return node.mountLog().get(node.mountLog().size() - 1);
  }

  private static Optional<String> option(MountCall call, String name) {
    return call.options().stream()
        .filter(option -> option.startsWith(name + "="))
        .map(option -> option.substring(name.length() + 1))
        .findAny();
  }

  private void failWith(String output, String log) {
    node.onMount(
        call -> {
          try {
            Path file = Path.of(option(call, "log-file").orElseThrow());
            Files.writeString(file, log, StandardOpenOption.APPEND);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
          throw FakeNode.mountFailure(call, output);
        });
  }

  @Test
  void picksAServerAtRandomAndListsOnlyTheOthersAsBackups() {
    Set<String> picked = new HashSet<>();
    for (int i = 0; i < 200 && picked.size() < 3; i++) {
      MountCall call = mount(volume("g1,g2,g3,g1").build());
      String server = call.source().replace(":data", "");
      picked.add(server);
      assertThat((server + ":" + option(call, "backup-volfile-servers").orElseThrow()).split(":"))
          .containsExactlyInAnyOrder("g1", "g2", "g3");
      davit.unmount(targets.resolve("target"));
    }
    assertThat(picked).hasSize(3);
  }

  @Test
  void addsItsDefaultsAndALogThatGoesWithTheMount() {
    MountCall call = mount(volume("g1").readOnly(true).build());
    Path log = Path.of(option(call, "log-file").orElseThrow());
    assertThat(call.type()).isEqualTo("glusterfs");
    assertThat(call.options())
        .containsExactlyInAnyOrder("ro", "auto_unmount", "log-level=ERROR", "log-file=" + log);
    assertThat(log).exists();
    davit.unmount(targets.resolve("target"));
    assertThat(log).doesNotExist();
  }

  @Test
  void theUsersLogSettingsWin() {
    List<String> options = List.of("log-level=WARNING", "log-file=" + targets.resolve("my.log"));
    assertThat(mount(volume("g1").mountOptions(options).build()).options())
        .containsAll(options)
        .hasSize(3);
  }

  @Test
  void ipv6ServersAreListedWithCommasWhichTheHelperDoesNotSplitAtColons() {
    MountCall call = mount(volume("[fd00::1],fd00::2").build());
    assertThat(call.source()).isIn("fd00::1,fd00::2:data", "fd00::2,fd00::1:data");
    assertThat(option(call, "backup-volfile-servers")).isEmpty();
  }

  @Test
  void aClientThatCannotReadThatListGetsOneIpv6Server() {
    node.onMount(
        call -> {
          if (call.source().contains(",")) {
            throw FakeNode.mountFailure(call, "Mount failed.");
          }
        });
    assertThat(mount(volume("fd00::1,fd00::2").build()).source())
        .isIn("fd00::1:data", "fd00::2:data");
  }

  @Test
  void aNameThatIsTooLongForTheHelperIsLeftOut() {
    String longest = "a".repeat(63);
    String tooLong = "b".repeat(64);
    fails(ErrorKind.INVALID, "63 characters", () -> mount(volume(tooLong).build()));
    assertThat(node.mountLog()).isEmpty();

    MountCall call = mount(volume(tooLong + "," + longest).build());

    assertThat(call.source()).isEqualTo(longest + ":data");
    assertThat(option(call, "backup-volfile-servers")).isEmpty();
    assertThat(notices).anyMatch(notice -> notice.contains(tooLong));
  }

  @Test
  void anInTreeSourceMountsFromItsEndpointsAndCanBeTracedAfterARestart() {
    Volume volume =
        davit.readSource("glusterfs", Map.of("endpoints", "e", "path", "v/d/"), "pv", "ns");
    fails(ErrorKind.UNAVAILABLE, "Endpoints ns/e do not exist", () -> mount(volume));
    store.endpoints("ns/e", "any");
    fails(ErrorKind.UNAVAILABLE, "hold no address", () -> mount(volume));
    store.endpoints("ns/e", "any", "10.77.0.11");
    assertThat(mount(volume).source()).isEqualTo("10.77.0.11:/v/d");
    restart();
    assertThat(davit.node().staged())
        .extracting(staged -> staged.volume().name())
        .containsExactly("pv");
  }

  @Test
  void recordedServersWinOverEndpointsAndAnAnnotationOverBoth() {
    store.endpoints("ns/e", "any", "10.77.0.99");
    Volume.Builder volume = volume("g1").attribute("endpoints", "ns/e");
    assertThat(mount(volume.build()).source()).isEqualTo("g1:data");
    davit.unmount(targets.resolve("target"));
    assertThat(mount(volume.annotation("davit.io/set.servers", "g9").build()).source())
        .isEqualTo("g9:data");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Invalid option auto_unmount", "Invalid argument"})
  void anOldClientIsTriedOnceWithoutAutoUnmount(String complaint) {
    node.onMount(
        call -> {
          if (call.hasOption("auto_unmount")) {
            throw FakeNode.mountFailure(call, complaint);
          }
        });
    assertThat(mount(volume("g1").build()).hasOption("auto_unmount")).isFalse();
    assertThat(node.mountLog()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0-mgmt: failed to fetch volume file (key:data) | NOT_FOUND | no such volume
          0-c: subdirectory for mount "/d" is not found | NOT_FOUND | no such directory
          0-c: failed to get the port number for remote subvolume | UNAVAILABLE | stopped
          0-fuse: something new | FAILED | Mount failed.
          """)
  void aFailedMountSaysWhyAndQuotesTheLog(String line, ErrorKind kind, String cause) {
    failWith("Mount failed.", "[2024-01-01 00:00:00 +0000] E [MSGID: 1] [a.c:1:f] " + line + "\n");
    assertThat(fails(kind, cause, () -> mount(volume("g1").build())))
        .hasMessageEndingWith("log ends: " + line);
    assertThat(node.mountLog()).hasSize(1);
    assertThat(targets.resolve("target")).doesNotExist();
  }

  @Test
  void anEmptyLogMeansThatNoServerAnsweredAndOlderLinesAreNeverQuoted() throws IOException {
    Path log = Files.writeString(targets.resolve("old.log"), "failed to fetch volume file\n");
    failWith("Mounting glusterfs on /x failed.", "");
    Volume volume = volume("g2,g1").mountOptions(List.of("log-file=" + log)).build();
    assertThat(fails(ErrorKind.UNAVAILABLE, "g1, g2: no server answered", () -> mount(volume)))
        .hasMessageNotContaining("fetch");
  }

  @Test
  void textCannotBecomeASecondOption() {
    for (Volume.Builder hostile :
        List.of(
            volume("g1 --volfile=/x"),
            volume("-g1"),
            volume("g1").attribute("path", "data,suid"),
            volume("g1").mountOptions(List.of("log-level=ERROR suid")))) {
      fails(ErrorKind.INVALID, "", () -> davit.validate(hostile.build()));
      fails(ErrorKind.INVALID, "", () -> mount(hostile.build()));
    }
    assertThat(node.mountLog()).isEmpty();
  }

  @Test
  void aMissingClientIsReportedBeforeAMountIsTried() {
    FakeNode bare = new FakeNode();
    restart(bare.install(super.builder()));
    fails(ErrorKind.UNAVAILABLE, "mount.glusterfs", () -> mount(volume("g1").build()));
    assertThat(bare.mountLog()).isEmpty();
  }
}
