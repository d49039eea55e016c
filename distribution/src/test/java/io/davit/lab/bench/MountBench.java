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
    Shell.run(GLUSTER, "create", "bench", "1", "replicate:3").ok();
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
    List<Double> alike = new ArrayList<>();
    String options = "log-level=ERROR,log-file=" + Archive.labState("alike.log") + ",auto_unmount";
    try (Davit davit =
        Davit.builder().home(Archive.labState("mount-home")).plugins(Archive.PLUGINS).build()) {
      for (int run = 0; run < WARM_UP + RUNS; run++) {
        ours.add(Figures.millis(() -> davit.mount(volume, bound)));
        davit.unmount(bound);
        bare.add(timeCommand("", target));
        alike.add(timeCommand(options, target));
      }
    }
    String work = "a Gluster mount through a running runtime";
    Figures.atMost(work, warm(ours), "ms", "the bare command", warm(bare), 1.2);
    Figures.atMost(work, warm(ours), "ms", "the command with Davit's options", warm(alike), 1.2);
  }

  private static double timeCommand(String options, Path target) {
    List<String> command = new ArrayList<>(List.of("mount", "-t", "glusterfs"));
    if (!options.isEmpty()) {
      command.addAll(List.of("-o", options));
    }
    command.addAll(List.of("10.77.0.11:bench", target.toString()));
    double millis = Figures.millis(() -> Shell.run(command, "").ok());
    Shell.run("umount", target.toString()).ok();
    return millis;
  }

  private static List<Double> warm(List<Double> times) {
    return times.subList(WARM_UP, times.size());
  }
}
