package io.davit.lab.moves;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Node.NODE1;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.moves.MovePhase;
import io.davit.lab.csi.Pods;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What else can happen during a move. Davit's own image copies it all in the last pass. */
class MishapsTest extends MoveCase {
  private static final String SLOWLY = "--bwlimit=512Ki";

  /** Also finds the file under rsync's temporary name. */
  private static final String FIND_COPIES = "find " + Site.LOCAL + " -name '*bulk*'";

  /** Starts an application whose data takes 20 s to copy slowly. */
  private static App withBulk(String namespace) {
    App app = App.start(namespace, "folder", "32Mi");
    app.exec(0, "head -c 10485760 /dev/urandom >/data/bulk");
    return app;
  }

  @Test
  void podsThatStartDuringTheLastPassWriteOnlyToTheNewVolume() {
    App app = withBulk("late");
    Path source = Path.of(Shell.bash(FIND_COPIES)).getParent();
    Shell.Running move = app.startMove("--to=another", "--evict", "--apply", SLOWLY);
    app.awaitPhase(MovePhase.LAST_PASS, move);

    startWriter("scheduled", "nodeSelector: {kubernetes.io/hostname: node1}");
    startWriter("placed", "nodeName: node1");
    awaitEventOf(app, "scheduled", "FailedScheduling");
    awaitEventOf(app, "placed", "FailedMount");
    assertThat(app.phases()).as("both were refused in time").containsExactly(MovePhase.LAST_PASS);
    assertThat(Site.davit("explain", "-n", "late", App.CLAIM).ok())
        .contains("is being moved to class another");
    Shell.Result second = app.move("--to=xfs", "--size=320Mi", "--apply");
    assertThat(second.failed(2) + second.out()).contains("blocked", "another");
    move.finish().ok();

    app.assertNothingLost();
    eventually(
        Duration.ofMinutes(3),
        () -> assertThat(app.exec(0, "ls /data").lines()).contains("scheduled", "placed"));
    assertThat(Shell.bash("ls " + source).lines()).containsExactly("bulk", "lines");
    app.kubectl("delete", "pods", "scheduled", "placed").ok();
    app.move("--finish").ok();
    app.delete();
  }

  @Test
  void aTargetThatFillsUpLeavesTheClaimOnItsSourceAndItsPodRunning() {
    try (ForeignProvisioner foreign = new ForeignProvisioner()) {
      App app = withBulk("full");
      String handle = app.volume(0).handle();
      Shell.Running move = app.startMove("--to=foreign", "--evict", "--apply", SLOWLY);
      app.awaitPhase(MovePhase.LAST_PASS, move);
      Path disk = foreign.disks().get(0);
      eventually(() -> NODE1.bash("test -s " + disk + "/volume/bulk"));

      NODE1.bash("cat /dev/zero >" + disk + "/ballast || true");

      assertThat(move.finish().failed(1)).containsPattern("(?i)full|no space");
      app.assertNothingLost();
      app.assertSettledOn("folder");
      assertThat(app.volume(0).handle()).isEqualTo(handle);
      assertThat(foreign.disks()).isEmpty();
      app.delete();
    }
  }

  @Test
  void anInterruptInTheLastPassLetsThePodRunAgain() {
    App app = withBulk("interrupted");
    Shell.Running move = app.startMove("--to=another", "--evict", "--apply", SLOWLY);
    app.awaitPhase(MovePhase.LAST_PASS, move);

    move.process().destroy();

    assertThat(move.finish().exit()).isNotZero();
    app.assertNothingLost();
    app.move("--to=another", "--evict", "--apply").ok();
    app.move("--finish").ok();
    app.assertNothingLost();
    app.assertSettledOn("another");
    app.delete();
  }

  @Test
  void aCommandWhoseClaimIsDeletedLeavesNeitherVolume() {
    App app = withBulk("deleted");
    Shell.Running move = app.startMove("--to=another", "--evict", "--apply", SLOWLY);
    app.awaitPhase(MovePhase.LAST_PASS, move);

    app.deleteWorkloadAndClaims();

    assertThat(move.finish().failed(1)).contains("deleted");
    app.awaitNothingLeft();
  }

  @ParameterizedTest
  @EnumSource(names = {"COPYING", "LAST_PASS", "MOVED"})
  void theControllerCleansUpAfterAClaimThatIsDeletedWhileNoCommandRuns(MovePhase phase) {
    App app = withBulk("left-" + phase);
    if (phase == MovePhase.MOVED) {
      app.move("--to=another", "--evict", "--apply").ok();
    } else {
      String image = phase == MovePhase.COPYING ? Site.RSYNC : "--verify";
      try (Shell.Running move =
          app.startMove("--to=another", "--evict", "--apply", SLOWLY, image)) {
        app.awaitPhase(phase, move);
        eventually(() -> assertThat(Shell.bash(FIND_COPIES).lines()).hasSize(2));
      }
    }
    assertThat(app.phases()).containsExactly(phase);

    app.deleteWorkloadAndClaims();
    if (phase == MovePhase.COPYING) {
      // The pod of a live pass holds the claim until its Job expires, which would take 10 minutes.
      for (String job : app.kubectl("get", "jobs", "-o", "name").ok().lines().toList()) {
        app.kubectl("patch", job, "-p", "{\"spec\": {\"ttlSecondsAfterFinished\": 1}}").ok();
      }
    }

    app.awaitNothingLeft();
  }

  @Test
  void aRestrictedNamespaceIsNamedInThePlanAndBaselineIsEnough() {
    Pods.claim("guarded", "folder", "ReadWriteOnce", "32Mi", "");
    eventually(() -> assertThat(Pods.field("pvc/guarded", ".status.phase")).isEqualTo("Bound"));
    String level = "pod-security.kubernetes.io/enforce";
    try {
      label(level + "=restricted");
      Shell.Result refused = Site.davit("move", "guarded", "--to=another", "--apply");
      assertThat(refused.failed(2) + refused.out()).contains("restricted", "baseline");
      assertThat(Site.openMoves("default")).isEmpty();

      label(level + "=baseline");
      Site.davit("move", "guarded", "--to=another", "--apply").ok();
      Site.davit("move", "guarded", "--finish").ok();
    } finally {
      label(level + "-");
    }
    Cluster.kubectl("delete", "pvc/guarded").ok();
  }

  private static void label(String label) {
    Cluster.kubectl("label", "--overwrite", "namespace/default", label).ok();
  }

  private static void startWriter(String name, String placement) {
    Cluster.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: %s, namespace: late}
        spec:
          %s
          restartPolicy: Never
          containers:
            - name: main
              image: lab.local/busybox:1
              command: [touch, /data/%1$s]
              volumeMounts: [{name: data, mountPath: /data}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]
        """
            .formatted(name, placement, App.CLAIM));
  }

  private static void awaitEventOf(App app, String pod, String reason) {
    String selector = "--field-selector=involvedObject.name=%s,reason=%s".formatted(pod, reason);
    eventually(
        () -> assertThat(app.kubectl("get", "events", selector, "-o", "name").ok()).isNotEmpty());
  }
}
