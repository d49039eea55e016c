package io.davit.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.RollbackOptions;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class MoveBench {
  private static final int RUNS = 5;
  private static final int FOLDERS = 500;
  private static final int FILES_IN_EACH = 100;
  private static final int FILE_BYTES = (int) ((2L << 30) / (FOLDERS * FILES_IN_EACH)) + 1;

  /** In less, xfs can refuse bare rsync a rename before the files are flushed. */
  private static final String SIZE = "4Gi";

  private static final ObjectRef DATA = ObjectRef.of("default", "data");
  private static final ObjectRef BARE = ObjectRef.of("default", "bare");
  private static final String CLASS =
      """
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: %1$s}
      provisioner: local.davit.io
      parameters: {fsType: %1$s}
      """;

  private final Path data = Archive.labState("data");

  @Test
  void moveAMountedClaim() throws IOException {
    List<Double> bare = new ArrayList<>();
    List<Double> copies = new ArrayList<>();
    List<Double> pauses = new ArrayList<>();
    try (Claims claims = Claims.open(Davit.builder().home(Archive.labState("home")))) {
      claims.apply(Manifests.parse(CLASS.formatted("ext4") + "---\n" + CLASS.formatted("xfs")));
      claims.create(ClaimSpec.builder(DATA).size(SIZE).className("ext4").build());
      claims.mount(DATA, data, MountOptions.defaults());
      fill();
      for (int run = 0; run < RUNS; run++) {
        bare.add(timeBareRsync(claims));
        Application application = new Application(claims);
        Shell.bash("sync");
        claims.moves().apply(DATA, MoveRequest.to("xfs").build(), application);
        claims.mount(DATA, data, MountOptions.defaults());
        pauses.add(seconds(System.nanoTime() - application.stopped));
        copies.add(seconds(application.copied - application.began));
        assertThat(data.resolve("0/0")).hasSize(FILE_BYTES + run + 1L);

        claims.runtime().unmount(data);
        claims.moves().rollBack(DATA, RollbackOptions.defaults().withForce(true), application);
        claims.mount(DATA, data, MountOptions.defaults());
      }
      claims.runtime().unmount(data);
    }
    Figures.asFast(
        "a move's first pass over 2 GiB in 50,000 files", copies, "s", "bare rsync", bare, 0.9);
    Figures.atMost("its pause, with 1% changed", pauses, "s", "the first pass", copies, 0.2);
  }

  private void fill() throws IOException {
    Random random = new Random(1);
    byte[] content = new byte[FILE_BYTES];
    for (int folder = 0; folder < FOLDERS; folder++) {
      Path parent = Files.createDirectory(data.resolve(Integer.toString(folder)));
      for (int file = 0; file < FILES_IN_EACH; file++) {
        random.nextBytes(content);
        Files.write(parent.resolve(Integer.toString(file)), content);
      }
    }
  }

  /** Both copies start with the source in memory. */
  private double timeBareRsync(Claims claims) {
    Path target = Archive.labState("bare");
    claims.create(ClaimSpec.builder(BARE).size(SIZE).className("xfs").build());
    claims.mount(BARE, target, MountOptions.defaults());
    Shell.bash("tar -C %s -c . | wc -c; sync".formatted(data));
    double millis =
        Figures.millis(
            () -> Shell.bash("rsync -aHAX %s/ %s/ && sync -f %2$s".formatted(data, target)));
    claims.runtime().unmount(target);
    claims.deleteClaim(BARE);
    return millis / 1000;
  }

  private static double seconds(long nanos) {
    return nanos / 1e9;
  }

  /** Changes one file in a hundred when it is asked to stop, and then stops. */
  private final class Application implements MoveListener {
    private final Claims claims;
    private volatile long began;
    private volatile long copied;
    private volatile long stopped;

    Application(Claims claims) {
      this.claims = claims;
    }

    @Override
    public void progress(MoveProgress progress) {
      if (began == 0
          && progress.phase() == MovePhase.COPYING
          && progress.step().equals("measuring")) {
        began = System.nanoTime();
      } else if (stopped == 0 && progress.phase() == MovePhase.STOPPING) {
        Shell.bash("for file in %s/*/0; do echo >>$file; done; sync".formatted(data));
        stopped = System.nanoTime();
        claims.runtime().unmount(data);
      }
    }

    @Override
    public void changed(String line) {
      if (began != 0 && copied == 0) {
        copied = System.nanoTime();
      }
    }
  }
}
