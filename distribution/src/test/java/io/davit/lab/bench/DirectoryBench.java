package io.davit.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.lab.gluster.SharedVolume;
import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Compares claims on an existing Gluster volume with the quota commands that they need. */
class DirectoryBench {
  private static final String GLUSTER = Archive.ROOT.resolve("lab/servers/gluster.sh").toString();
  private static final int CLAIMS = 50;

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void manyClaimsAtOnce() {
    List<Double> ours = new ArrayList<>();
    List<Double> bare = new ArrayList<>();
    try (Claims claims =
        Claims.open(SharedVolume.configure(Davit.builder().home(Archive.labState("home"))))) {
      claims.apply(
          Manifests.parse(
              GlusterManifests.storageClass("glusterfs.davit.io", SharedVolume.PARAMETERS)));
      // The first claim switches the volume's quota on, and mounts it on the server.
      timeClaims(claims, 1);
      for (int run = 0; run < Figures.MIN_RUNS; run++) {
        ours.add(timeClaims(claims, CLAIMS));
        bare.add(timeCommands());
      }
    }
    Figures.atMost(
        "50 Gluster directory claims at once", ours, "s", "the bare quota commands", bare, 1.25);
  }

  private static double timeClaims(Claims claims, int count) {
    List<String> names = IntStream.range(0, count).mapToObj(n -> "claim" + n).toList();
    Manifests input =
        Manifests.parse(
            names.stream()
                .map(name -> GlusterManifests.claim(name, "5Mi"))
                .collect(Collectors.joining()));
    double millis =
        Figures.millis(
            () ->
                assertThat(claims.apply(input))
                    .hasSize(count)
                    .allMatch(result -> result.problem().isEmpty()));
    names.forEach(name -> claims.deleteClaim(ObjectRef.of("default", name)));
    return millis / 1000;
  }

  /** Gluster refuses a second quota command on a volume, so these run one after another. */
  private static double timeCommands() {
    String quota = "gluster --mode=script volume quota " + SharedVolume.NAME;
    forEachDirectory("mkdir $d");
    double millis = Figures.millis(() -> forEachDirectory(quota + " limit-usage /$d 5MB"));
    forEachDirectory(quota + " remove /$d; rmdir $d");
    return millis / 1000;
  }

  private static void forEachDirectory(String command) {
    String loop =
        "cd /run/davit-glusterfs/%s; for d in bare{1..%d}; do %s; done"
            .formatted(SharedVolume.NAME, CLAIMS, command);
    Shell.run(GLUSTER, "on", "1", "bash", "-ec", loop).ok();
  }
}
