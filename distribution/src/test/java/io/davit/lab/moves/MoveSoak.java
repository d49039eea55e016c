package io.davit.lab.moves;

import static io.davit.lab.csi.Pods.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SnapshotSupport;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;

/** The program behind {@code lab/soak --moves}: one claim goes from class to class, under kills. */
public final class MoveSoak {
  private static final List<String> CLASSES = List.of("folder", "gluster", "san", "xfs");

  /** The classes that can take a snapshot of a volume in use. */
  private static final Map<String, String> SNAPSHOT_DRIVERS = Map.of("xfs", "local.davit.io");

  /** A few more than a move makes, so that some moves are not killed. */
  private static final int MOST_WRITES = 48;

  private final Random random;
  private final App app;
  private String className = "xfs";

  private MoveSoak(long seed) {
    random = new Random(seed);
    app = App.start("soak-" + seed, className, "1Gi");
  }

  /** Takes the seed and the number of moves. */
  public static void main(String[] arguments) {
    int exit = 0;
    try (SnapshotSupport unused = SnapshotSupport.install()) {
      Site.install();
      SNAPSHOT_DRIVERS.forEach(MoveSoak::addSnapshotClass);
      new MoveSoak(Long.parseLong(arguments[0])).run(Integer.parseInt(arguments[1]));
    } catch (RuntimeException | AssertionError | IOException | GeneralSecurityException e) {
      System.err.println("soak: failed with the seed " + arguments[0] + ": " + e);
      exit = 1;
    }
    System.exit(exit);
  }

  private void run(int moves) throws IOException, GeneralSecurityException {
    for (int round = 1; round <= moves; round++) {
      String snapshot = "before-" + round;
      boolean snapshotted = SNAPSHOT_DRIVERS.containsKey(className);
      int linesBefore = app.acknowledged(0).size();
      if (snapshotted) {
        Site.davit("snapshot", "-n", app.namespace(), App.CLAIM, snapshot).ok();
      }
      System.out.println("move " + round + ": " + moveOnce());
      app.assertNothingLost();
      if (snapshotted) {
        assertHolds(snapshot, linesBefore);
        Site.davit("delete", "snapshot", "-n", app.namespace(), snapshot).ok();
        System.out.println("  the snapshot from before it had its " + linesBefore + " lines");
      }
      app.assertSettledOn(className);
    }
    int lines = app.acknowledged(0).size();
    app.delete();
    eventually(Site::assertEmpty);
    System.out.printf("passed: %d moves, and none of %d lines lost%n", moves, lines);
  }

  /** Begins a move, kills it, and then ends it one way or the other. Returns what happened. */
  private String moveOnce() throws IOException, GeneralSecurityException {
    List<String> others = CLASSES.stream().filter(name -> !name.equals(className)).toList();
    String target = others.get(random.nextInt(others.size()));
    String[] apply = {"--to=" + target, "--evict", "--apply", Site.RSYNC};
    String story = className + " to " + target;

    Optional<String> lastWrite =
        Tripwire.killAfter(1 + random.nextInt(MOST_WRITES), config -> app.startMove(config, apply));
    story += lastWrite.map(write -> ", killed after " + write).orElse("");
    if (random.nextBoolean()) {
      killController();
      story += ", controller killed";
    }
    // A rollback is refused once the application may have written to the new volume.
    if (random.nextInt(3) == 0) {
      Shell.Result rollback = app.move("--rollback", "--evict");
      if (rollback.exit() == 0) {
        return story + ", rolled back";
      }
      assertThat(rollback.failed(1)).contains("--force");
    }
    app.move(apply).ok();
    app.move("--finish").ok();
    className = target;
    return story + ", finished";
  }

  private static void killController() {
    Cluster.kubectl(
            "--namespace=" + Release.NAMESPACE,
            "delete",
            "pods",
            "--selector=app.kubernetes.io/component=controller",
            "--grace-period=0",
            "--force")
        .ok();
  }

  private void assertHolds(String snapshot, int lines) {
    Path tar = Archive.labState(snapshot + ".tar");
    Site.davit("export", "-n", app.namespace(), App.CLAIM, "--snapshot", snapshot, "-o=" + tar)
        .ok();
    assertThat(Shell.bash("tar -xOf " + tar + " ./lines").lines().limit(lines))
        .containsExactlyElementsOf(
            IntStream.rangeClosed(1, lines).mapToObj(Integer::toString).toList());
  }

  private static void addSnapshotClass(String name, String driver) {
    Cluster.apply(
        Pods.yaml(
            """
            {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass,
             metadata: {name: %s}, driver: %s, deletionPolicy: Delete}
            """
                .formatted(name, driver)));
  }
}
