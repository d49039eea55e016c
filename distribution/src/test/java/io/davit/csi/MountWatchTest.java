package io.davit.csi;

import static io.davit.lab.support.CsiClient.fileSystem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountCall;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.csi.MountOwners.Notice;
import io.davit.csi.MountOwners.Reason;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.CsiClient.Handle;
import io.davit.testkit.FakeNode;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The agent's care for its mounts, on a fake node. The tests take each look themselves. */
class MountWatchTest implements MountOwners {
  private static final String LABELS =
      "{claim=\"data\",claim_namespace=\"shop\",node=\"node1\",plugin=\"share\",volume=\"pv\"} ";

  private final SharePlugin.BackEnd backEnd = new SharePlugin.BackEnd();
  private final FakeNode node = new FakeNode();
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final List<Notice> told = new CopyOnWriteArrayList<>();
  private volatile Volume recorded =
      Volume.builder("share.davit.io")
          .handle("v1:a")
          .name("pv")
          .attribute("server", "filer")
          .build();
  private volatile boolean attached = true;
  private Path kubelet;
  private Path staging;
  private Path target;
  private DavitBuilder builder;
  private NodeAgent agent;
  private MountWatch watch;
  private CsiClient csi;
  private Handle volume;

  @Override
  public Optional<ObjectRef> claimOf(String name) {
    return Optional.of(ObjectRef.of("shop", "data"));
  }

  @Override
  public boolean confirmAttached(Volume staged) {
    return attached;
  }

  @Override
  public void tell(String name, Notice notice) {
    told.add(notice);
  }

  @BeforeEach
  void mount(@TempDir Path folder) throws IOException {
    SharePlugin.backEnd = backEnd;
    kubelet = folder.toRealPath();
    staging = kubelet.resolve("globalmount");
    target = targetOf("1");
    builder =
        node.install(
            Davit.builder()
                .home(kubelet.resolve("home"))
                .nodeName("node1")
                .localPlugin(false)
                .plugin(SharePlugin.class));
    start();
    volume.withSecrets(Map.of("key", "k")).stage(staging);
    volume.publish(staging, target, false);
    lookUntil(() -> sample("davit_volume_size_bytes").isPresent());
  }

  private void start() {
    agent = NodeAgent.start(builder, kubelet, asked -> Optional.of(recorded));
    watch = agent.mountWatch(this, registry, Duration.ofSeconds(5));
    csi = new CsiClient(kubelet.resolve("plugins/share.davit.io/csi.sock"));
    volume = csi.existing("v1:a", Map.of("server", "filer"), fileSystem(""));
  }

  @AfterEach
  void stop() {
    csi.close();
    watch.close();
    agent.close();
  }

  @Test
  void aDeadMountIsCountedToldAndMountedAgainWithItsSecretAndTodaysServers() {
    assertThat(sample("davit_mount_up")).contains(1.0);
    assertThat(sample("davit_mount_failures_total")).contains(0.0);
    assertThat(sample("davit_volume_free_bytes")).isPresent();
    assertThat(sample("davit_mount_paths")).isEmpty();
    recorded = recorded.toBuilder().annotation("davit.io/set.server", "moved").build();

    node.breakMount(staging);
    lookUntil(() -> told.size() == 2 && sample("davit_mount_up").equals(Optional.of(1.0)));

    assertThat(reasons()).containsExactly(Reason.MOUNT_DEAD, Reason.MOUNT_REPAIRED);
    assertThat(told).allMatch(notice -> notice.stale().equals(List.of(target)));
    assertThat(sample("davit_mount_failures_total")).contains(1.0);
    assertThat(node.mountLog())
        .map(MountCall::source)
        .containsExactly("filer:/v1:a", "moved:/v1:a");
    assertThat(backEnd.keysSeen).containsExactly("stage k", "stage k");
    assertThat(volume.stats(target).getVolumeCondition().getAbnormal()).isFalse();
  }

  @Test
  void aServerThatStaysDownIsTriedEverLessOftenAndToldOnce() {
    AtomicInteger tries = new AtomicInteger();
    backEnd.beforeEachCall =
        step -> {
          tries.incrementAndGet();
          throw ErrorKind.UNAVAILABLE.error("filer is down");
        };
    node.breakMount(staging);

    int looks = lookUntil(() -> tries.get() == 6);

    assertThat(looks).isGreaterThan(1 + 2 + 4 + 8 + 16);
    lookUntil(() -> told.size() >= 2);
    assertThat(reasons()).containsExactly(Reason.MOUNT_DEAD, Reason.MOUNT_REPAIR_FAILED);
    assertThat(told.get(1).text()).endsWith("filer is down");
    assertThat(sample("davit_mount_up")).contains(0.0);
    assertThat(sample("davit_mount_failures_total")).contains(1.0);
    assertThat(registry.scrape()).doesNotContain("davit_volume_");

    backEnd.beforeEachCall = step -> {};
    lookUntil(() -> reasons().contains(Reason.MOUNT_REPAIRED));
  }

  @Test
  void aVolumeThatAnotherNodeMayHaveIsNotMountedAgain() {
    attached = false;
    node.breakMount(staging);

    lookUntil(() -> reasons().contains(Reason.MOUNT_REPAIR_FAILED));

    assertThat(told.get(1).text()).contains("another node may have volume pv");
    assertThat(node.mountLog()).hasSize(1);
  }

  @Test
  void aMountWhoseServerIsDownIsToldAndLeftInPlace() {
    node.program("stat", command -> CommandResult.of(command, 1, "", "stat: a: Host is down"));
    lookUntil(() -> !told.isEmpty());
    assertThat(sample("davit_mount_up")).contains(0.0);

    node.program("stat", command -> CommandResult.of(command, 0, "1 9 9 9 9 9", ""));
    lookUntil(() -> told.size() == 2);

    assertThat(reasons()).containsExactly(Reason.MOUNT_UNAVAILABLE, Reason.MOUNT_AVAILABLE);
    assertThat(sample("davit_mount_failures_total")).contains(0.0);
    assertThat(node.mountLog()).hasSize(1);
  }

  @Test
  void aRepairByANewPodBetweenTwoLooksStillNamesTheOldOne() {
    node.breakMount(staging);
    volume.publish(staging, targetOf("2"), false);

    lookUntil(() -> !told.isEmpty());

    assertThat(reasons()).containsExactly(Reason.MOUNT_REPAIRED);
    assertThat(told.get(0).stale()).containsExactly(target);
    assertThat(sample("davit_mount_failures_total")).contains(1.0);
  }

  @Test
  void aVolumeThatLeavesAndReturnsBetweenTwoLooksHasNotFailed() {
    volume.unpublish(target);
    volume.unstage(staging);
    volume.stage(staging);
    volume.publish(staging, target, false);

    lookUntil(() -> sample("davit_mount_up").isPresent());

    assertThat(sample("davit_mount_failures_total")).contains(0.0);
  }

  @Test
  void aPodThatLeavesDuringARepairLeavesNothingBehind() {
    CompletableFuture<Boolean> begun = new CompletableFuture<>();
    CompletableFuture<Boolean> mayEnd = new CompletableFuture<>();
    backEnd.beforeEachCall =
        step -> {
          begun.complete(true);
          mayEnd.join();
        };
    node.breakMount(staging);
    lookUntil(begun::isDone);

    CompletableFuture<Void> left =
        CompletableFuture.runAsync(
            () -> {
              volume.unpublish(target);
              volume.unstage(staging);
            });
    watch.look();
    mayEnd.complete(true);
    left.join();

    lookUntil(() -> !registry.scrape().contains("davit_"));
    assertThat(node.mounts().table()).isEmpty();
  }

  @Test
  void aRestartedAgentSaysThatItLacksTheSecretAndGivesNoMadeUpUsage() {
    recorded = recorded.toBuilder().secretRef(SecretUse.MOUNT, ObjectRef.of("shop", "key")).build();
    volume.unpublish(target);
    volume.unstage(staging);
    volume.withSecrets(Map.of("key", "k")).stage(staging);
    volume.publish(staging, target, false);
    stop();
    node.breakMount(staging);
    start();
    assertThat(volume.stats(target).getUsageList()).isEmpty();

    lookUntil(() -> reasons().contains(Reason.MOUNT_REPAIR_FAILED));
    assertThat(told.get(1).text()).contains("shop/key", "when it restarts");

    volume.withSecrets(Map.of("key", "k")).publish(staging, targetOf("2"), false);
    lookUntil(() -> reasons().contains(Reason.MOUNT_REPAIRED));

    node.breakMount(staging);
    lookUntil(() -> Collections.frequency(reasons(), Reason.MOUNT_REPAIRED) == 2);
  }

  /** Returns how many looks it took. */
  private int lookUntil(BooleanSupplier done) {
    AtomicInteger looks = new AtomicInteger();
    await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              watch.look();
              looks.incrementAndGet();
              return done.getAsBoolean();
            });
    return looks.get();
  }

  private List<Reason> reasons() {
    return told.stream().map(Notice::reason).toList();
  }

  private Optional<Double> sample(String name) {
    return registry
        .scrape()
        .lines()
        .filter(line -> line.startsWith(name + LABELS))
        .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' '))))
        .findFirst();
  }

  private Path targetOf(String pod) {
    return kubelet.resolve("pods/" + pod + "/volumes/kubernetes.io~csi/pv/mount");
  }
}
