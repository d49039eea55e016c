package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deleting a local volume among real mounts. */
class LocalDeleteTest {
  private static final VolumeSpec SPEC = VolumeSpec.builder("a", "local").size("16Mi").build();

  @TempDir Path folder;
  private Davit davit;
  private Path volumes;

  @BeforeEach
  void start() {
    davit = Davit.builder().home(folder.resolve("home")).build();
    volumes = folder.resolve("home/plugins/local/volumes");
  }

  @AfterEach
  void stop() {
    davit.close();
    bash("findmnt -rno TARGET | { grep '^%s/' || true; } | xargs -r umount".formatted(folder));
  }

  @ParameterizedTest
  @ValueSource(strings = {"plugins", "plugins/local", "plugins/local/volumes"})
  void aVolumeUnderAMountIsNotCalledDeleted(String covered) {
    Volume volume = davit.provision(SPEC);
    Path target = folder.resolve("home").resolve(covered);
    bash("mount -t tmpfs none " + target);

    assertThatThrownBy(() -> davit.delete(volume)).hasMessageContaining("the mount at " + target);

    bash("umount " + target);
    davit.delete(volume);
    assertThat(volumes).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ext4", "xfs"})
  void aVolumeThatHasFilledItsDiskIsDeleted(String type) {
    bash(
        "cd %s; truncate -s 300M disk; mkfs.%s -q disk; mkdir -p %3$s; mount -o loop disk %3$s"
            .formatted(folder, type, volumes));
    Volume volume = davit.provision(SPEC);
    bash(
        """
        cd %s/a/data
        mkdir -p "$(printf '%%0200d/' $(seq 25))"
        cat /dev/zero >large || true
        for ((n = 0; ; n++)); do echo x >$n && mkdir $n.d || break; done"""
            .formatted(volumes));

    davit.delete(volume);
    davit.delete(volume);

    assertThat(volumes.resolve("a")).doesNotExist();
  }

  @Test
  void aMountInsideIsNotEntered() {
    Volume volume = davit.provision(SPEC);
    bash(
        "cd %s; mkdir other %2$s/a/data/in; touch other/file; mount --bind other %2$s/a/data/in"
            .formatted(folder, volumes));

    assertThatThrownBy(() -> davit.delete(volume)).hasMessageContaining("data/in");

    assertThat(folder.resolve("other/file")).exists();
  }
}
