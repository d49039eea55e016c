package io.davit.lab.gluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.davit.api.ObjectRef;
import io.davit.api.Pool;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import io.davit.lab.support.WrappedCommands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WithoutHeketiTest {
  private final Path folder = Gluster.scratch();
  private final Set<String> before = SharedVolume.directories();
  private final Archive davit = new Archive(folder.resolve("home"));

  @AfterEach
  void nothingIsLeft() {
    assertThat(Gluster.mountsBelow(folder)).isEmpty();
    assertThat(SharedVolume.directories()).isEqualTo(before);
  }

  private DavitBuilder builder() {
    return SharedVolume.configure(Davit.builder().home(davit.home()));
  }

  private static Shell.Result fill(Path file, int mib) {
    return Shell.run(
        "dd", "if=/dev/zero", "of=" + file, "bs=128k", "count=" + 8 * mib, "conv=fsync");
  }

  @Test
  void aQuotaHoldsAndGrowsAndAClaimStaysInItsDirectory() throws IOException {
    davit
        .apply(
            GlusterManifests.secret("ssh", "ssh-privatekey", SharedVolume.PRIVATE_KEY)
                + GlusterManifests.storageClass("glusterfs.davit.io", SharedVolume.PARAMETERS)
                + GlusterManifests.claim("one", "10Mi"))
        .ok();
    davit.apply(GlusterManifests.claim("two", "10Mi")).ok();
    Path one = folder.resolve("one");
    Path two = folder.resolve("two");
    davit.run("mount", "one", one.toString()).ok();
    davit.run("mount", "two", two.toString()).ok();
    Gluster.writeAs(2001, two, "private").ok();
    assertThat(Gluster.writeAs(2000, two, "intruder").err()).contains("Permission denied");
    assertThat(one).isEmptyDirectory();

    assertThat(Gluster.sizeOf(one)).isEqualTo(10 * Sizes.MIB);
    assertThat(fill(one.resolve("big"), 40).failed(1)).contains("quota exceeded");
    assertThat(Files.size(one.resolve("big"))).isLessThan(20 * Sizes.MIB);
    davit.run("expand", "one", "64Mi").ok();
    Gluster.until(() -> Gluster.sizeOf(one) == 64 * Sizes.MIB);
    fill(one.resolve("big"), 40).ok();

    // On the server these links lead to the neighbours, so a delete must not follow them.
    for (String neighbour : SharedVolume.directories()) {
      Path link = Files.createSymbolicLink(one.resolve(neighbour), Path.of("..", neighbour));
      assertThat(link.resolve("private")).doesNotExist();
    }
    Files.createSymbolicLink(one.resolve("up"), Path.of(".."));
    davit.run("unmount", one.toString()).ok();
    davit.run("delete", "claim", "one").ok();
    assertThat(SharedVolume.directories()).hasSize(before.size() + 1);
    assertThat(two.resolve("private")).hasContent("kept");
    davit.run("unmount", two.toString()).ok();
    davit.run("delete", "claim", "two").ok();
  }

  @Test
  void roomAndUsageAreWhatDfAndDuShow() {
    Path target = folder.resolve("target");
    try (Davit runtime = builder().build()) {
      VolumeSpec any = SharedVolume.spec("any").build();
      Pool empty = runtime.room(any).get(0).pool();
      long others = empty.promisedBytes().orElseThrow();
      Volume whole = runtime.provision(SharedVolume.spec("whole").size("8Gi").build());
      Volume volume =
          runtime.provision(SharedVolume.spec("v").parameter("overcommit", "1.5").build());
      assertThat(runtime.usedBytes(volume)).hasValue(0);

      runtime.mount(volume, target);
      Shell.bash(
          "cd %s; mkdir d; for n in {1..20}; do head -c 100K /dev/urandom >d/$n; done; truncate -s 1G holes"
              .formatted(target));
      fill(target.resolve("big"), 6).ok();
      long du = Long.parseLong(Shell.bash("du -sB1 " + target + " | cut -f1"));
      // Gluster counts in the background.
      Gluster.until(
          () ->
              Math.abs(
                      Long.parseLong(Shell.bash("df -B1 --output=used " + target + " | tail -1"))
                          - du)
                  < du / 20);
      assertThat(runtime.usedBytes(volume).orElseThrow()).isCloseTo(du, withinPercentage(5));
      runtime.unmount(target);
      assertThat(runtime.usedBytes(volume).orElseThrow()).isCloseTo(du, withinPercentage(5));
      assertThat(runtime.usedBytes(whole)).hasValue(0);

      assertThatThrownBy(() -> runtime.expand(volume, 5 * Sizes.GIB))
          .hasMessageContaining("overcommit");
      runtime.expand(volume, Sizes.GIB);
      Pool pool = runtime.room(any).get(0).pool();
      assertThat(pool.name()).isEqualTo("10.77.0.11:/shared");
      assertThat(pool.totalBytes()).hasValue(8 * Sizes.GIB);
      assertThat(pool.promisedBytes()).hasValue(others + 9 * Sizes.GIB);
      assertThat(empty.freeBytes().orElseThrow() - pool.freeBytes().orElseThrow())
          .isCloseTo(du, withinPercentage(5));
      runtime.delete(volume);
      runtime.delete(whole);
    }
  }

  @Test
  void fiftyClaimsAtOnceAllBind() throws Exception {
    davit
        .apply(
            GlusterManifests.secret("ssh", "ssh-privatekey", SharedVolume.PRIVATE_KEY)
                + GlusterManifests.storageClass("glusterfs.davit.io", SharedVolume.PARAMETERS))
        .ok();
    try (Claims claims = Claims.open(builder())) {
      fiftyAtOnce(name -> claims.apply(Manifests.parse(GlusterManifests.claim(name, "5Mi"))));
      assertThat(davit.run("get", "claims").ok().lines().filter(line -> line.contains("Bound")))
          .hasSize(50);
      assertThat(SharedVolume.directories()).hasSize(before.size() + 50);
      String groups = "stat -c %g " + Gluster.bricks(2, SharedVolume.NAME) + "/*/data/davit_*";
      assertThat(Gluster.script("on", "2", "sh", "-c", groups).lines()).doesNotHaveDuplicates();
      assertThat(Gluster.cli("volume quota shared list").lines().filter(l -> l.contains("5.0MB")))
          .hasSize(50);
      assertThat(
              claims.runtime().room(SharedVolume.spec("any").build()).get(0).pool().promisedBytes())
          .hasValue(250 * Sizes.MIB);
      long withLimits = Files.size(SharedVolume.quotaFile(1));
      fiftyAtOnce(name -> claims.deleteClaim(ObjectRef.of("default", name)));
      assertThat(SharedVolume.quotaFile(1)).hasSize(withLimits - 50 * 17);
    }
  }

  private static void fiftyAtOnce(Consumer<String> work) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<Object> done :
          threads.invokeAll(
              IntStream.range(0, 50)
                  .mapToObj(i -> Executors.callable(() -> work.accept("claim" + i)))
                  .toList())) {
        done.get();
      }
    } catch (ExecutionException e) {
      if (e.getCause() instanceof StorageException failure) {
        throw new AssertionError("Gluster said: " + failure.detail().orElse("nothing"), failure);
      }
      throw e;
    } finally {
      threads.shutdownNow();
    }
  }

  @Test
  void aQuotaCommandWaitsForTheHelperOfTheOneBefore() throws IOException {
    LingeringHelper helper = new LingeringHelper(Files.createDirectory(folder.resolve("helper")));
    try (Davit runtime = builder().decorate(Commands.class, helper::watching).build()) {
      Volume volume = runtime.provision(SharedVolume.spec("v").build());
      helper.during("list", () -> runtime.expand(volume, 20 * Sizes.MIB));
      helper.during("limit", () -> runtime.expand(volume, 24 * Sizes.MIB));
      assertThat(Gluster.cli("volume quota shared list")).contains("24.0MB");
      helper.during("limit", () -> runtime.delete(volume));
    }
  }

  @Test
  void withAPeerDownNoQuotaChangesSoItsBrickStartsAgain() {
    try (Davit runtime = builder().build()) {
      Volume volume = runtime.provision(SharedVolume.spec("early").build());
      VolumeSpec late = SharedVolume.spec("late").build();
      Gluster.whileDown(
          3,
          () -> {
            assertThatThrownBy(() -> runtime.provision(late))
                .hasMessageContaining("peer 10.77.0.13 is down");
            assertThatThrownBy(() -> runtime.delete(volume))
                .hasMessageContaining("peer 10.77.0.13 is down");
          });
      Gluster.until(() -> Gluster.bricksOnline(SharedVolume.NAME, 3));
      runtime.delete(runtime.provision(late));
      runtime.delete(volume);
    }
  }

  @Test
  void aPeerThatDiesBetweenTheCheckAndTheChangeCatchesUp() {
    List<String> notices = new CopyOnWriteArrayList<>();
    try (Davit runtime =
        builder()
            .decorate(
                Commands.class, real -> new WrappedCommands(real, WithoutHeketiTest::killingAPeer))
            .build()) {
      Volume volume;
      try {
        volume = runtime.withNotices(notices::add).provision(SharedVolume.spec("v").build());
      } finally {
        Gluster.script("up", "3");
      }
      assertThat(notices).anyMatch(notice -> notice.contains("10.77.0.13 went down"));
      Gluster.until(
          () ->
              SharedVolume.quotaFile(3).toFile().length() == Files.size(SharedVolume.quotaFile(1)));
      // The restart that the notice advises, which alone would not have helped.
      Gluster.whileDown(3, () -> {});
      Gluster.until(() -> Gluster.bricksOnline(SharedVolume.NAME, 3));
      runtime.delete(volume);
    }
  }

  private static CommandResult killingAPeer(Commands real, Command command) {
    if (command.input().contains("limit-usage")) {
      Gluster.script("down", "3");
      Gluster.until(() -> Gluster.cli("peer status").contains("Disconnected"));
    }
    return real.run(command);
  }
}
