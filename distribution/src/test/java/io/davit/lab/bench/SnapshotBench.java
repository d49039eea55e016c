package io.davit.lab.bench;

import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnapshotBench {
  private static final int WARM_UP = 5;
  private static final int RUNS = 21;

  @Test
  void snapshotAMountedImage() {
    Path disk = Archive.labState("pool.img");
    Path pool = Archive.labState("pool");
    Shell.bash(
        "truncate -s 8G %1$s; mkfs.xfs -q %1$s; mkdir %2$s; mount -o loop %1$s %2$s"
            .formatted(disk, pool));
    List<Double> large = new ArrayList<>();
    List<Double> small = new ArrayList<>();
    try (Davit davit = Davit.builder().home(pool.resolve("home")).build()) {
      try {
        Volume ofLarge = filled(davit, "large", 5 * 1024);
        Volume ofSmall = filled(davit, "small", 50);
        for (int run = 0; run < WARM_UP + RUNS; run++) {
          large.add(timeSnapshot(davit, ofLarge));
          small.add(timeSnapshot(davit, ofSmall));
        }
      } finally {
        davit.unmount(Archive.labState("large"));
        davit.unmount(Archive.labState("small"));
      }
    } finally {
      Shell.bash("umount -l %s; rm %s".formatted(pool, disk));
    }
    Figures.atMost(
        "a snapshot of a mounted `local` image with 5 GiB of data",
        warm(large),
        "ms",
        "with 50 MiB",
        warm(small),
        2);
  }

  private static Volume filled(Davit davit, String name, int mebibytes) {
    Volume volume =
        davit.provision(VolumeSpec.builder(name, "local").size("6Gi").fsType("xfs").build());
    Path target = Archive.labState(name);
    davit.mount(volume, target);
    Shell.bash(
        "dd if=/dev/urandom of=%s/data bs=1M count=%d conv=fsync status=none"
            .formatted(target, mebibytes));
    return volume;
  }

  private static double timeSnapshot(Davit davit, Volume volume) {
    // As in use, there is something to flush.
    Shell.bash("head -c 64K /dev/urandom >> " + Archive.labState(volume.name()).resolve("log"));
    double millis = Figures.millis(() -> davit.snapshots().take(volume, "timed"));
    davit.snapshots().delete(davit.snapshots().find("timed").orElseThrow());
    return millis;
  }

  private static List<Double> warm(List<Double> times) {
    return times.subList(WARM_UP, times.size());
  }
}
