package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A home whose {@code local} volumes lie on a disk of their own, which must end up empty. */
abstract class CopyFixture {
  private final List<Volume> volumes = new ArrayList<>();
  @TempDir Path folder;
  Davit davit;
  Path pool;
  Path first;
  Path second;

  /** Takes "xfs", which has reflinks, or "ext4", which has none. */
  final void startOn(String fileSystem, String size) {
    pool = folder.resolve("home/plugins/local/volumes");
    first = folder.resolve("first");
    second = folder.resolve("second");
    davit = Davit.builder().home(folder.resolve("home")).build();
    bash(
        "mkdir -p -m 700 %1$s; cd %2$s; truncate -s %3$s disk; mkfs.%4$s -q disk; mount -o loop disk %1$s"
            .formatted(pool, folder, size, fileSystem));
  }

  @AfterEach
  final void nothingIsLeft() {
    try (Davit closed = davit) {
      closed.unmount(first);
      closed.unmount(second);
      volumes.forEach(closed::delete);
      closed.snapshots().list().forEach(closed.snapshots()::delete);
      assertThat(inPool()).isEmpty();
      assertThat(
              bash("cd %s; find home -path '*/frozen/*' -o -path '*/copies/*'".formatted(folder)))
          .isEmpty();
    } finally {
      bash("umount -l " + pool);
    }
  }

  static VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "local").size("320Mi");
  }

  final Volume provision(VolumeSpec.Builder spec) {
    Volume volume = davit.provision(spec.build());
    volumes.add(volume);
    return volume;
  }

  final List<String> inPool() {
    return bash("ls -A -I lost+found -I .davit-disk " + pool).lines().toList();
  }

  static String in(Path directory, String script) {
    return bash("cd " + directory + "; " + script);
  }
}
