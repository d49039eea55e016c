package io.davit.lab.moves;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Cluster.API;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePhase;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A StatefulSet in a namespace of its own. Each replica appends numbered lines to its claim, and
 * acknowledges outside the volume each one that was synced, with the inode of the volume's root. It
 * numbers on from what it finds, so a lost line is acknowledged twice.
 */
record App(String namespace, String className, String size, int replicas, Node node) {
  static final String CLAIM = "data-app-0";

  private static final Duration PATIENCE = Duration.ofMinutes(4);

  private static final String WRITER =
      "trap exit TERM; touch /data/lines; n=$(wc -l </data/lines); root=$(stat -c %i /data);"
          + " while :; do n=$((n+1));"
          + " echo $n >>/data/lines && sync /data/lines || exit; echo $n $root >>/notes/$HOSTNAME;"
          + " usleep 200000; done";

  /** Starts one replica on the first node. */
  static App start(String namespace, String className, String size) {
    return new App(namespace, className, size, 1, Node.NODE1).start();
  }

  App start() {
    return start(manifests());
  }

  /** Starts it with no tie to its node. */
  App startAnywhere() {
    return start(manifests().replaceAll(" *nodeSelector: .*\n", ""));
  }

  private App start(String manifests) {
    Shell.run("install", "-d", "-m", "777", notes().toString()).ok();
    Cluster.apply(manifests);
    IntStream.range(0, replicas).forEach(this::awaitWrites);
    return this;
  }

  /** The claims are written out, so that applying this again is a test of each. */
  String manifests() {
    StringBuilder text =
        new StringBuilder("---\n{apiVersion: v1, kind: Namespace, metadata: {name: NAMESPACE}}\n");
    for (int replica = 0; replica < replicas; replica++) {
      text.append(
          """
          ---
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: data-app-%d, namespace: NAMESPACE, labels: {app: app}}
          spec: CLAIM_SPEC
          """
              .formatted(replica));
    }
    text.append(
        """
        ---
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: app, namespace: NAMESPACE}
        spec:
          replicas: %d
          podManagementPolicy: Parallel
          selector: {matchLabels: {app: app}}
          volumeClaimTemplates: [{metadata: {name: data}, spec: CLAIM_SPEC}]
          template:
            metadata: {labels: {app: app}}
            spec:
              nodeSelector: {kubernetes.io/hostname: %s}
              automountServiceAccountToken: false
              securityContext: {runAsUser: 1001, runAsGroup: 1001, fsGroup: 5000}
              containers:
                - name: main
                  image: lab.local/busybox:1
                  command: [sh, -c, '%s']
                  volumeMounts: [{name: data, mountPath: /data}, {name: notes, mountPath: /notes}]
              volumes: [{name: notes, hostPath: {path: %s}}]
        ---
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: app, namespace: NAMESPACE}
        spec: {maxUnavailable: 1, selector: {matchLabels: {app: app}}}
        """
            .formatted(replicas, node, WRITER.replace("$", "$$"), notes()));
    return text.toString()
        .replace("NAMESPACE", namespace)
        .replace(
            "CLAIM_SPEC",
            "{storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}"
                .formatted(className, size));
  }

  Path notes() {
    return Archive.labState("notes/" + namespace);
  }

  Shell.Running startMove(Path kubeconfig, String... options) {
    return Site.davit(
        kubeconfig, Stream.concat(Stream.of("move", "-n", namespace, CLAIM), Stream.of(options)));
  }

  Shell.Running startMove(String... options) {
    return startMove(Cluster.ADMIN_KUBECONFIG, options);
  }

  /** Runs {@code davit move} on the first replica's claim. */
  Shell.Result move(String... options) {
    return startMove(options).finish();
  }

  void awaitPhase(MovePhase phase, Shell.Running command) {
    eventually(
        PATIENCE,
        () -> {
          if (!command.process().isAlive()) {
            throw new IllegalStateException("it ended before " + phase + ":\n" + command.output());
          }
          assertThat(phases()).as(command::output).contains(phase);
        });
  }

  List<MovePhase> phases() {
    return Site.openMoves(namespace).stream().map(MoveInfo::phase).toList();
  }

  Shell.Result kubectl(String... arguments) {
    return Cluster.kubectl(
        Stream.concat(Stream.of("-n", namespace), Stream.of(arguments)).toArray(String[]::new));
  }

  String exec(int replica, String script) {
    eventually(
        () ->
            assertThat(
                    API.find(ApiResource.POD, namespace, "app-" + replica)
                        .orElseThrow()
                        .at("/status/phase")
                        .asText())
                .isEqualTo("Running"));
    return kubectl("exec", "app-" + replica, "--", "sh", "-ec", script).ok().strip();
  }

  ClaimObject claim(int replica) {
    return new ClaimObject(
        API.find(ApiResource.CLAIM, namespace, "data-app-" + replica).orElseThrow());
  }

  VolumeObject volume(int replica) {
    String name = claim(replica).volumeName().orElseThrow();
    return new VolumeObject(API.find(ApiResource.VOLUME, "", name).orElseThrow());
  }

  List<VolumeObject> volumes() {
    return API.list(ApiResource.VOLUME, "").stream()
        .map(VolumeObject::new)
        .filter(volume -> volume.claimKey().startsWith(namespace + "/"))
        .toList();
  }

  /** Checks that each replica writes again, and has every line that it ever acknowledged. */
  void assertNothingLost() {
    for (int replica = 0; replica < replicas; replica++) {
      awaitWrites(replica);
      assertHolds(replica, acknowledged(replica));
    }
  }

  /** Checks the same of the first volume alone, since a forced rollback drops the other's lines. */
  void assertFirstVolumeLostNothing() {
    awaitWrites(0);
    List<String> all = acknowledged(0);
    String root = " " + all.get(0).split(" ", -1)[1];
    assertThat(all).last().asString().as("the volume in use").endsWith(root);
    assertHolds(0, all.stream().filter(note -> note.endsWith(root)).toList());
  }

  private void assertHolds(int replica, List<String> notes) {
    List<String> numbers = notes.stream().map(note -> note.split(" ", -1)[0]).toList();
    assertThat(numbers).doesNotHaveDuplicates();
    long last = Long.parseLong(numbers.get(numbers.size() - 1));
    assertThat(exec(replica, "head -n " + last + " /data/lines").lines())
        .containsExactlyElementsOf(
            LongStream.rangeClosed(1, last).mapToObj(Long::toString).toList());
  }

  /** Checks that no move is open, and that none has left an object or a mark. */
  void assertSettledOn(String volumesClass) {
    assertThat(phases()).isEmpty();
    eventually(
        () -> {
          assertThat(kubectl("get", "jobs,pods,pvc", "-o", "name").ok().lines())
              .hasSize(2 * replicas)
              .allMatch(name -> name.matches(".*/(data-)?app-\\d"));
          assertThat(volumes()).hasSize(replicas);
        });
    for (int replica = 0; replica < replicas; replica++) {
      VolumeObject volume = volume(replica);
      assertThat(claim(replica).phase()).isEqualTo("Bound");
      assertThat(volume.className()).isEqualTo(volumesClass);
      assertThat(volume.claimUid()).isEqualTo(claim(replica).uid());
      assertThat(volume.reclaimPolicy()).isEqualTo(VolumeObject.DELETE);
      assertThat(Meta.isDeleting(volume.json())).isFalse();
      assertThat(volume.annotations().keySet())
          .noneMatch(key -> key.matches("davit.io/(mov|migration).*"));
    }
  }

  void deleteWorkloadAndClaims() {
    kubectl("delete", "statefulset/app", "--wait=false").ok();
    kubectl("delete", "pvc", "-l", "app=app", "--wait=false").ok();
  }

  void awaitNothingLeft() {
    eventually(
        PATIENCE,
        () -> {
          assertThat(volumes()).isEmpty();
          assertThat(phases()).isEmpty();
          assertThat(kubectl("get", "jobs,pods,pvc", "-o", "name").ok()).isEmpty();
        });
  }

  void delete() {
    deleteWorkloadAndClaims();
    awaitNothingLeft();
  }

  void awaitWrites(int replica) {
    int before = acknowledged(replica).size();
    eventually(PATIENCE, () -> assertThat(acknowledged(replica)).hasSizeGreaterThan(before + 2));
  }

  List<String> acknowledged(int replica) {
    Path note = notes().resolve("app-" + replica);
    try {
      return Files.exists(note) ? Files.readAllLines(note) : List.of();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
