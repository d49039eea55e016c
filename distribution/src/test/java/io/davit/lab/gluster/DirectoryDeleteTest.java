package io.davit.lab.gluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Directories that are deep, lost, or on a brick that is away. */
class DirectoryDeleteTest {
  private final Path folder = Gluster.scratch();
  private final Path target = folder.resolve("target");
  private final Davit davit =
      SharedVolume.configure(Davit.builder().home(folder.resolve("home"))).build();
  private final Volume volume = davit.provision(SharedVolume.spec("v").build());
  private final String directory = volume.handle().substring("v1:directory:".length());

  @AfterEach
  void noBrickKeepsTheDirectory() {
    davit.close();
    for (int node = 1; node <= 3; node++) {
      String bricks = Gluster.bricks(node, SharedVolume.NAME) + "/*/data";
      assertThat(Gluster.script("on", String.valueOf(node), "sh", "-c", "ls -A " + bricks))
          .doesNotContain(directory);
    }
  }

  @Test
  void aTreeDeeperThanAnyPathIsDeleted() {
    davit.mount(volume, target);
    // Gluster refuses to create so long a path, but not to rename its way there.
    Shell.bash(
        """
        cd %s
        path=$(printf 'd/%%.0s' $(seq 46))
        mkdir -p $path && touch "$path$(printf 'caf\\351')"
        while [ -n "$path" ]; do
          path=${path%%d/}
          mv ${path}d $path$(printf %%0200d 0) || exit
        done"""
            .formatted(target));
    davit.unmount(target);
    String before = overlongPathsMet();

    davit.delete(volume);

    // Meeting one crashes a brick only now and then, so that it lives would prove little.
    assertThat(overlongPathsMet()).isEqualTo(before);
  }

  /** Counts how often the first brick has logged a path that it could not spell out. */
  private static String overlongPathsMet() {
    return Gluster.script(
        "on",
        "1",
        "sh",
        "-c",
        "cat /var/log/glusterfs/bricks/*-shared-*.log | grep -c 'failed to get the path' || true");
  }

  @Test
  void aRemovedDirectoryIsNotMadeAnew() {
    Gluster.cli("volume quota shared remove /" + directory);
    Gluster.script("on", "1", "rmdir", "/run/davit-glusterfs/shared/" + directory);

    assertThat(davit.exists(volume)).isFalse();
    assertThatThrownBy(() -> davit.expand(volume, Sizes.GIB)).hasMessageContaining("no directory");
    assertThatThrownBy(() -> davit.mount(volume, target)).hasMessageContaining(directory);

    davit.delete(volume);
  }

  @Test
  void nothingIsDeletedWhileABrickIsOfflineThoughItsPeerIsUp() {
    Gluster.script("on", "3", "sh", "-c", "kill -KILL $(cat /run/gluster/vols/shared/*.pid)");
    try {
      Gluster.until(() -> Gluster.bricksOnline(SharedVolume.NAME, 2));
      assertThatThrownBy(() -> davit.delete(volume))
          .hasMessageContaining("brick 10.77.0.13:" + Gluster.bricks(3, SharedVolume.NAME));
    } finally {
      Gluster.cli("volume start shared force");
    }
    Gluster.until(() -> Gluster.bricksOnline(SharedVolume.NAME, 3));

    davit.delete(volume);
  }
}
