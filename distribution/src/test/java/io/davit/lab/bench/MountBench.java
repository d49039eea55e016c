package io.davit.lab.bench;

import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MountBench {
  private static final String GLUSTER = Archive.ROOT.resolve("lab/servers/gluster.sh").toString();
  private static final int WARM_UP = 5;
  private static final int RUNS = 31;

  @Test
  void mountAGlusterVolume() throws IOException {
    Shell.bash(
        "%1$s start; %1$s join davit-k8s 3; %1$s create bench 1 replicate:3".formatted(GLUSTER));
    Path target = Files.createDirectory(Archive.labState("bare"));
    Path bound = Archive.labState("bound");
    Volume volume =
        Volume.builder("glusterfs")
            .handle("bench")
            .attribute("servers", "10.77.0.11")
            .attribute("path", "bench")
            .build();
    List<Double> ours = new ArrayList<>();
    List<Double> bare = new ArrayList<>();
    try (Davit davit =
        Davit.builder().home(Archive.labState("mount-home")).plugins(Archive.PLUGINS).build()) {
      for (int run = 0; run < WARM_UP + RUNS; run++) {
        ours.add(Figures.millis(() -> davit.mount(volume, bound)));
        davit.unmount(bound);
        bare.add(
            Figures.millis(
                () ->
                    Shell.run("mount", "-t", "glusterfs", "10.77.0.11:bench", target.toString())
                        .ok()));
        Shell.run("umount", target.toString()).ok();
      }
    } finally {
      Shell.run(GLUSTER, "stop").ok();
    }
    Figures.atMost(
        "a Gluster mount through a running runtime",
        Figures.median(ours.subList(WARM_UP, ours.size())),
        "ms",
        "the bare command",
        Figures.median(bare.subList(WARM_UP, bare.size())),
        1.2);
  }
}
