package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.api.AccessMode;
import io.davit.api.Mounter;
import io.davit.api.ObjectRef;
import io.davit.api.PluginInfo;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.StagedVolume;
import io.davit.core.Usage;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.lab.support.Archive;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Davit says that a volume holds, against {@code du}. */
class UsageTest {
  private static final String CLAIM =
      """
      {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %1$s}, provisioner: local, parameters: {%2$s}}
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: %1$s}
      spec: {storageClassName: %1$s, volumeMode: %3$s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      """;

  private static final String FILL =
      """
      cd %s; mkdir -p a/b; head -c 2M /dev/urandom >a/file; ln a/file twin; ln -s a out
      truncate -s 100M sparse; for n in $(seq 200); do echo $n >a/b/$n; done
      head -c 20M /dev/zero >deleted; sync -f .; rm deleted
      """;

  /** Has only what release 0.1.0 knew, and gives each volume a part of a larger file system. */
  public static final class Folders implements StoragePlugin, Mounter {
    @Override
    public PluginInfo info() {
      return PluginInfo.builder("folders").accessModes(AccessMode.READ_WRITE_ONCE).build();
    }

    @Override
    public Staged stage(StageRequest request) {
      String folder = request.volume().requiredAttribute("folder");
      if (request.volume().handle().equals("directory")) {
        return Staged.asDirectory(Path.of(folder));
      }
      Shell.run("mount", "--bind", folder, request.stagingPath().toString()).ok();
      return Staged.mounted();
    }
  }

  @TempDir Path folder;
  private Path home;
  private Path mount;

  @BeforeEach
  void choosePaths() {
    home = folder.resolve("home");
    mount = folder.resolve("data");
  }

  @AfterEach
  void nothingIsLeft() {
    davit("unmount " + mount).ok();
    assertThat(bash("findmnt -rn; losetup -l")).doesNotContain(folder.toString());
  }

  private Shell.Result davit(String words) {
    return InProcess.run(
        Stream.concat(Stream.of("--home", home.toString()), Stream.of(words.split(" "))).toList());
  }

  private void mountClaim(String parameters, String mode) throws IOException {
    Path file = folder.resolve("in.yaml");
    davit("apply -f " + Files.writeString(file, CLAIM.formatted("data", parameters, mode))).ok();
    davit("mount data " + mount).ok();
  }

  private JsonNode json(String words, String field) throws IOException {
    return new ObjectMapper().readTree(davit(words + " -o json").ok()).at(field);
  }

  private JsonNode ofClaim() throws IOException {
    return json("get claim data", "/status/usedBytes");
  }

  private static long du(String unit, Path path) {
    return Long.parseLong(bash("du -sx %s %s | cut -f1".formatted(unit, path)).strip());
  }

  private static void assertNear(JsonNode shown, long expected) {
    assertThat(shown.isNumber()).as("%s is a figure", shown).isTrue();
    assertThat(shown.asLong()).isBetween(expected * 95 / 100, expected * 105 / 100);
  }

  private void assertAllAgreeWithDu() throws IOException {
    assertNear(ofClaim(), du("-B1", mount));
    assertNear(json("get mounts", "/0/usedBytes"), du("-B1", mount));
    try (Davit runtime = Davit.builder().home(home).build()) {
      assertNodeAgreesWithDu(runtime, runtime.node().staged().get(0).volume());
    }
  }

  private void assertNodeAgreesWithDu(Davit runtime, Volume volume) {
    Usage usage = runtime.node().usage(volume.driver(), volume.handle(), mount);
    assertThat(usage.isMeasured()).isTrue();
    assertThat(usage.usedBytes()).isCloseTo(du("-B1", mount), withinPercentage(5));
    assertThat(usage.usedInodes()).isEqualTo(du("--inodes", mount));
    assertThat(runtime.usedBytes(volume)).hasValue(usage.usedBytes());
  }

  private Path stagingPath() {
    try (Davit runtime = Davit.builder().home(home).build()) {
      return runtime.node().staged().stream()
          .map(StagedVolume::stagingPath)
          .findAny()
          .orElseThrow();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "fsType: ext4", "fsType: xfs"})
  void aClaimShowsWhatDuDoesMountedOrNot(String parameters) throws IOException {
    mountClaim(parameters, "Filesystem");
    assertAllAgreeWithDu();

    bash(FILL.formatted(mount));
    assertAllAgreeWithDu();
    assertThat(davit("get claims").ok()).contains("CLASS   USED\n").endsWith(" 2.8Mi\n");
    assertThat(davit("get mounts").ok()).contains("STATE   USED\n").endsWith(" 2.8Mi\n");

    long held = du("-B1", mount);
    davit("unmount data").ok();
    assertNear(ofClaim(), held);
  }

  @Test
  void aRawClaimShowsWhatItsImageTakes() throws IOException {
    mountClaim("", "Block");
    bash("dd if=/dev/urandom of=%s bs=1M seek=500 count=3 conv=fsync".formatted(mount));
    long held = du("-B1", home.resolve("plugins/local/volumes/*/disk.img"));

    assertThat(held).isGreaterThanOrEqualTo(3 << 20);
    assertNear(ofClaim(), held);
    assertNear(json("get mounts", "/0/usedBytes"), held);
    davit("unmount data").ok();
    assertNear(ofClaim(), held);
  }

  @ParameterizedTest
  @ValueSource(strings = {"directory", "share"})
  void anOlderPluginsVolumeIsMeasuredThroughItsMount(String kind) throws IOException {
    Path part = Files.createDirectory(folder.resolve("part"));
    Volume volume =
        Volume.builder("folders.davit.io")
            .name(kind)
            .handle(kind)
            .attribute("folder", part.toString())
            .build();
    try (Davit runtime = Davit.builder().home(home).plugin(Folders.class).build()) {
      assertThat(runtime.usedBytes(volume)).isEmpty();
      runtime.mount(volume, mount);
      try {
        bash(FILL.formatted(mount));
        assertNodeAgreesWithDu(runtime, volume);
      } finally {
        runtime.unmount(mount);
      }
    }
  }

  @Test
  void aBindFromTheSameDiskIsNotCounted() throws IOException {
    mountClaim("", "Filesystem");
    String inside = bash("echo %s/plugins/local/volumes/*/data".formatted(home)).strip() + "/in";
    bash("mkdir %s %s/other; head -c 1M /dev/zero >%2$s/other/file".formatted(inside, folder));
    bash("mount --bind %s/other %s".formatted(folder, inside));
    try {
      assertThat(ofClaim().asLong(-1)).isBetween(0L, 8192L);
    } finally {
      bash("umount " + inside);
    }
  }

  @Test
  void aHomeThatCanOnlyBeReadIsListedAndRefusesChanges() throws IOException {
    mountClaim("", "Filesystem");
    bash(FILL.formatted(mount));
    Path writable = home;
    home = Files.createDirectory(folder.resolve("view"));
    bash("mount --bind -o ro %s %s".formatted(writable, home));
    try {
      assertNear(ofClaim(), du("-B1", mount));
      davit("delete claim data").failed(1);

      try (Claims owner = Claims.open(Davit.builder().home(writable))) {
        owner.create(ClaimSpec.builder(ObjectRef.of("default", "more")).size("1Gi").build());
        // Another process, since SQLite shares an open log within one.
        assertThat(new Archive(home).run("get", "claims").ok()).contains("more", " 2.8Mi\n");
      }
    } finally {
      bash("umount " + home);
      home = writable;
    }
  }

  @Test
  void aMountThatHangsIsUnknownAndItsWalkGivesWayToAnUnmount() throws IOException {
    mountClaim("fsType: ext4", "Filesystem");
    davit("create other 1Gi").ok();
    Path staging = stagingPath();
    // Nothing answers on the descriptor.
    String hang =
        "exec 3<>/dev/fuse; mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 dead %s; exec sleep 300";
    try (Shell.Running server = Shell.start(List.of("bash", "-c", hang.formatted(staging)), "")) {
      await().until(() -> Files.readString(Path.of("/proc/mounts")).contains("dead " + staging));

      assertThat(json("get claims", "/items").findValues("usedBytes"))
          .extracting(JsonNode::isNull)
          .containsExactly(true, false);

      await().atMost(Duration.ofMinutes(1)).until(() -> isWalked(staging));
      davit("unmount " + mount).ok();
      assertThat(server.process().isAlive()).isTrue();
      await().until(() -> !isWalked(staging));
    }
  }

  private static boolean isWalked(Path root) {
    return ProcessHandle.allProcesses()
        .flatMap(process -> process.info().commandLine().stream())
        .anyMatch(line -> line.contains("/du ") && line.endsWith(root.toString()));
  }
}
