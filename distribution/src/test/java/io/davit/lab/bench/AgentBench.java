package io.davit.lab.bench;

import static org.awaitility.Awaitility.await;

import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The node agent's memory, and the cost of one more mount on a full node. */
class AgentBench {
  private static final int MANY = 500;
  private static final int FEW = 50;

  /** How many are mounted on top at a time, and how often. */
  private static final int EXTRA = 10;

  private static final int ROUNDS = 11;

  private static final Duration WATCHED = Duration.ofSeconds(20);

  private final Path home = Archive.labState("agent-home");
  private final List<Double> idleMib = new ArrayList<>();
  private final List<Double> fullMib = new ArrayList<>();
  private final List<Double> withMany = new ArrayList<>();
  private final List<Double> checks = new ArrayList<>();
  private final List<Double> withFew = new ArrayList<>();

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void mountManyVolumes() throws IOException {
    List<String> environment = installChart();
    Path account = writeAccount();
    List<Volume> volumes = provision();
    for (int run = 0; run < Figures.MIN_RUNS; run++) {
      Shell.run("rm", "-rf", home + "/node", home + "/targets").ok();
      try (MeasuredAgent agent =
          new MeasuredAgent(home, Archive.labState("kubelet" + run), account, environment)) {
        measure(agent.awaitReady(), volumes);
      }
    }
    Figures.under("node agent's peak RSS as in a pod, idle", idleMib, "MiB", 90);
    Figures.under("node agent's peak RSS with 500 mounts", fullMib, "MiB", 150);
    Figures.atMost(
        "CPU for one CSI mount, with 500 mounts", withMany, "ms", "with 50", withFew, 1.3);
    Figures.alone("CPU a second for the checks of 500 mounts", checks, "ms");
  }

  private void measure(MeasuredAgent agent, List<Volume> volumes) {
    Figures.pause(Duration.ofSeconds(3));
    awaitUp(agent, 0);
    idleMib.add(Figures.peakMib(agent.pid()));

    List<Volume> extra = volumes.subList(MANY, MANY + EXTRA);
    volumes.subList(0, MANY).forEach(agent::mount);
    volumes.subList(0, MANY).forEach(agent::measure);
    awaitUp(agent, MANY);
    double before = agent.cpuMillis();
    Figures.pause(WATCHED);
    checks.add((agent.cpuMillis() - before) / WATCHED.toSeconds());
    withMany.add(cpuPerMount(agent, extra));
    awaitUp(agent, MANY);
    fullMib.add(Figures.peakMib(agent.pid()));

    // Last, so that code which is not yet compiled cannot flatter the ratio.
    volumes.subList(FEW, MANY).forEach(agent::unmount);
    awaitUp(agent, FEW);
    withFew.add(cpuPerMount(agent, extra));
  }

  private static void awaitUp(MeasuredAgent agent, long mounts) {
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(2))
        .until(() -> agent.mountsUp() == mounts);
  }

  private static double cpuPerMount(MeasuredAgent agent, List<Volume> extra) {
    List<Double> rounds = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      double before = agent.cpuMillis();
      extra.forEach(agent::mount);
      rounds.add((agent.cpuMillis() - before) / EXTRA);
      extra.forEach(agent::unmount);
    }
    return Figures.median(rounds);
  }

  /** Returns the environment of the agent's pod. No pod starts, since the cluster has no node. */
  private static List<String> installChart() {
    Cluster.kubectl("create", "namespace", MeasuredAgent.NAMESPACE).ok();
    Cluster.apply(
        Cluster.renderChart(MeasuredAgent.NAMESPACE, "--set=local.enabled=true", "--no-hooks"));
    DaemonSet agents =
        Cluster.CLIENT
            .apps()
            .daemonSets()
            .inNamespace(MeasuredAgent.NAMESPACE)
            .withName("davit-node")
            .require();
    String options =
        agents.getSpec().getTemplate().getSpec().getContainers().get(0).getEnv().stream()
            .filter(variable -> variable.getName().equals("DAVIT_JAVA_OPTS"))
            .findFirst()
            .orElseThrow()
            .getValue();
    return List.of(
        "DAVIT_JAVA_OPTS=" + options,
        "KUBERNETES_SERVICE_HOST=127.0.0.1",
        "KUBERNETES_SERVICE_PORT=6443");
  }

  private static Path writeAccount() throws IOException {
    Path account = Files.createDirectory(Archive.labState("agent-account"));
    String token =
        Cluster.kubectl("-n", MeasuredAgent.NAMESPACE, "create", "token", "davit-node").ok();
    Files.writeString(account.resolve("token"), token.strip());
    Files.writeString(account.resolve("namespace"), MeasuredAgent.NAMESPACE);
    Files.copy(Archive.labState("k8s/server.crt"), account.resolve("ca.crt"));
    return account;
  }

  private List<Volume> provision() {
    try (Davit davit = Davit.builder().home(home).nodeName("node1").build()) {
      List<Volume> volumes =
          Stream.generate(
                  () -> VolumeSpec.builder("pvc-" + UUID.randomUUID(), "local").size("1Mi").build())
              .limit(MANY + EXTRA)
              .map(davit::provision)
              .toList();
      volumes.forEach(volume -> Cluster.CLIENT.resource(objectOf(volume)).create());
      return volumes;
    }
  }

  private static PersistentVolume objectOf(Volume volume) {
    return new PersistentVolumeBuilder()
        .withNewMetadata()
        .withName(volume.name())
        .endMetadata()
        .withNewSpec()
        .withAccessModes("ReadWriteOnce")
        .withCapacity(Map.of("storage", new Quantity("1Mi")))
        .withNewClaimRef()
        .withNamespace("default")
        .withName("claim-of-" + volume.name())
        .endClaimRef()
        .withNewCsi()
        .withDriver("local.davit.io")
        .withVolumeHandle(volume.handle())
        .withVolumeAttributes(volume.attributes())
        .endCsi()
        .endSpec()
        .build();
  }
}
