package io.davit.core.internal.local;

import static io.davit.core.Failures.assertFails;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The promises of a real file system. Sizes are in hundredths of it. */
class LocalOvercommitTest {
  @TempDir Path home;
  private long percent;
  private Davit davit;

  @BeforeEach
  void start() throws IOException {
    percent = Files.getFileStore(home).getTotalSpace() / 100;
    davit = builder().build();
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  private DavitBuilder builder() {
    return Davit.builder().home(home).privileged(false);
  }

  private VolumeSpec.Builder unlimited(String name, long size) {
    return VolumeSpec.builder(name, "local").sizeBytes(size * percent);
  }

  private VolumeSpec limited(String name, long size) {
    return unlimited(name, size).parameter("overcommit", "1").build();
  }

  private void assertRoomIs(long size) {
    assertFails(ErrorKind.NO_ROOM, () -> davit.provision(limited("probe", size + 1)));
    davit.delete(davit.provision(limited("probe", size)));
  }

  @Test
  void whatADeleteHasLeftGivesItsNameNoRoom() throws IOException {
    davit.provision(limited("a", 1), Intent.inMemory());
    Path folder = home.resolve("plugins/local/volumes/a");
    Files.move(folder.resolve("volume.json"), folder.resolve("deleting"));
    davit.provision(limited("hog", 90));

    assertFails(ErrorKind.NO_ROOM, () -> davit.provision(limited("a", 20), Intent.inMemory()));
    davit.provision(limited("a", 5), Intent.inMemory());
  }

  @Test
  void everyChangeCountsAtOnceWhicheverRuntimeMakesIt() {
    try (Davit other = builder().build()) {
      for (Davit changing : new Davit[] {davit, other}) {
        assertRoomIs(100);
        Volume volume = changing.provision(unlimited("a", 10).build());
        assertRoomIs(90);
        Volume clone = changing.provision(unlimited("b", 20).fromVolume(volume).build());
        assertRoomIs(70);
        changing.expand(volume, 30 * percent);
        assertRoomIs(50);
        changing.delete(clone);
        assertRoomIs(70);
        Intent intent = Intent.inMemory();
        changing.provision(limited("c", 5), intent);
        assertRoomIs(65);
        changing.abandon(limited("c", 5), intent);
        assertRoomIs(70);
        changing.delete(volume);
      }
    }
  }

  @Test
  void aNewVolumeDoesNotReadTheRecordsThatHaveBeenCounted() throws IOException {
    davit.provision(limited("a", 10));
    davit.provision(limited("b", 10));
    // Reading it would fail the request.
    Files.writeString(home.resolve("plugins/local/volumes/a/volume.json"), "{");

    assertRoomIs(80);
  }
}
