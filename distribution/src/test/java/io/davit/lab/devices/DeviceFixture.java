package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A runtime with {@code local} volumes, all of which must be removable when a test ends. */
abstract class DeviceFixture {
  static final MountOptions READ_ONLY = MountOptions.defaults().withReadOnly(true);

  private final List<Volume> volumes = new ArrayList<>();
  @TempDir Path folder;
  Davit davit;
  Path first;
  Path second;

  @BeforeEach
  final void start() {
    davit = Davit.builder().home(folder.resolve("home")).build();
    first = folder.resolve("first");
    second = folder.resolve("second");
  }

  @AfterEach
  final void nothingIsLeft() {
    try (Davit closed = davit) {
      closed.unmount(first);
      closed.unmount(second);
      volumes.forEach(closed::delete);
    }
    assertThat(bash("findmnt -rn; losetup -l")).doesNotContain(folder.toString());
  }

  /** Takes a file system, "raw" or "directory". */
  final Volume provision(String name, String kind) {
    VolumeSpec.Builder spec = VolumeSpec.builder(name, "local").size("320Mi");
    if (kind.equals("raw")) {
      spec.volumeMode(VolumeMode.BLOCK);
    } else if (!kind.equals("directory")) {
      spec.fsType(kind);
    }
    Volume volume = davit.provision(spec.build());
    volumes.add(volume);
    return volume;
  }

  final Path image(String name) {
    return davit.home().resolve("plugins/local/volumes/" + name + "/disk.img");
  }

  final String loopOf(String name) {
    return bash("losetup -nO NAME -j " + image(name));
  }

  /** Starts a script that has taken hold of something once it ends, and holds on until closed. */
  static Shell.Running hold(String... script) {
    List<String> command = new ArrayList<>(List.of(script));
    command.add(command.remove(command.size() - 1) + " && echo held && exec sleep 600");
    Shell.Running holder = Shell.start(command, "");
    await().atMost(Duration.ofMinutes(1)).until(() -> holder.output().contains("held"));
    return holder;
  }

  static void assertRefused(ErrorKind kind, String message, Runnable call) {
    assertThatThrownBy(call::run)
        .hasMessageContaining(message)
        .isInstanceOfSatisfying(StorageException.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }
}
