package io.davit.core.internal.local;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A machine that comes back with a new home, while the records of its volumes live elsewhere. */
class ReinstalledNodeTest {
  @TempDir Path scratch;
  private Davit davit;

  @BeforeEach
  void install() throws IOException {
    Path disk = Files.createDirectories(scratch.resolve("disk"));
    Files.writeString(disk.resolve(".davit-pool"), "");
    davit =
        Davit.builder()
            .home(scratch.resolve("home"))
            .installation("cluster")
            .privileged(false)
            .build();
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  private void reinstallWithout(String... folders) throws IOException {
    stop();
    for (String folder : folders) {
      Files.move(scratch.resolve(folder), scratch.resolve("old-" + folder));
    }
    install();
  }

  private Volume provision(String name, boolean onPath) {
    VolumeSpec.Builder spec = VolumeSpec.builder(name, "local");
    return davit.provision(
        (onPath ? spec.parameter("path", scratch.resolve("disk").toString()) : spec).build());
  }

  private static Volume asOfTheFirstRelease(Volume volume) {
    return Volume.builder(volume.driver()).name(volume.name()).handle(volume.handle()).build();
  }

  private void giveUp(Runnable delete) throws IOException {
    String error = assertFails(ErrorKind.UNAVAILABLE, delete::run).actual().getMessage();
    assertThat(error).contains("gone for good, create the folder /");
    Files.createDirectories(Path.of(error.replaceFirst(".*create the folder ", "")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatWasOnTheOldDiskIsDeletedOnlyOnceThatIsGivenUp(boolean onPath) throws IOException {
    Volume old = provision("old", onPath);
    Snapshot snapshot = davit.snapshots().take(old, "s");
    reinstallWithout("home", "disk");
    provision("new", onPath);

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.snapshots().delete(snapshot));
    giveUp(() -> davit.delete(old));

    davit.snapshots().delete(snapshot);
    davit.delete(old);
  }

  @Test
  void soIsAVolumeOfTheFirstRelease() throws IOException {
    Volume old = asOfTheFirstRelease(provision("old", false));
    reinstallWithout("home");
    provision("new", false);

    giveUp(() -> davit.delete(old));

    davit.delete(old);
  }

  @Test
  void aDiskThatWasKeptVouchesForItsOwnVolumesOnly() throws IOException {
    Volume kept = provision("kept", true);
    Volume lost = provision("lost", false);
    reinstallWithout("home");
    provision("new", false);

    davit.delete(kept);
    davit.delete(kept);

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(lost));
  }

  @Test
  void aHomeOfTheFirstReleaseStillKnowsThatItsVolumesHaveGone() throws IOException {
    Files.createDirectories(scratch.resolve("home/plugins/local/volumes"));
    Volume gone = Volume.builder("local.davit.io").name("gone").handle("v1:gone").build();

    davit.delete(gone);
    provision("new", false);
    davit.delete(gone);
  }
}
