package io.davit.lab.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Homes that the release has written. */
class HomeUpgradeTest extends UpgradeFixture {
  private static final List<String> MOUNTED = List.of("directory", "image", "raw");

  private final String directory =
      storageClass("plain", "local", "") + claim("directory", "plain", "Filesystem");

  private String inFolder(String script) {
    return Shell.bash("cd " + folder + "; " + script);
  }

  private void assertThatEachTargetShowsItsOwnData() {
    assertThat(inFolder("cat directory/name image/name; head -c 3 raw"))
        .isEqualTo("directory\nimage\nraw");
  }

  @Test
  void mountedAndUnfinishedVolumesAreFinishedGrownAndDeleted() {
    String local =
        directory
            + storageClass("ext4", "local", "fsType: ext4")
            + claim("image", "ext4", "Filesystem")
            + claim("raw", "plain", "Block");
    String unfinished = GlusterManifests.claim("unfinished", "1Gi");
    released.start("apply -f - --mount " + folder, local).finish().ok();
    inFolder(
        "echo directory >directory/name; echo image >image/name; printf raw | dd of=raw conv=fsync");
    released.apply(glusterClass + GlusterManifests.claim("finished", "1Gi")).ok();
    heketi.jobs().hold();
    killDuringItsJob(released.start("apply -f -", unfinished));
    List<String> made = heketi.volumes().stream().map(HeketiVolume::id).toList();
    assertThat(made).hasSize(2);

    assertThat(current.run("doctor").out()).contains("is unfinished");
    assertThat(current.run("get mounts").ok().lines())
        .filteredOn(l -> l.contains(" ok "))
        .hasSize(3);
    current.apply(unfinished).ok();
    assertThat(current.run("audit").ok()).isEqualTo("clean: 5 confirmed\n");

    current.run("expand directory 128Mi").ok();
    current.run("expand raw 128Mi").ok();
    Shell.Result image = current.run("expand image 128Mi");
    if (image.exit() != 0) {
      assertThat(image.err()).contains("this kernel does not let ext4 grow while mounted");
    }
    current.run("expand finished 2Gi").ok();
    current.run("expand unfinished 2Gi").ok();
    assertThat(heketi.volumes()).map(HeketiVolume::id).containsExactlyInAnyOrderElementsOf(made);
    assertThat(heketi.volumes()).allMatch(volume -> volume.sizeGib() == 2);
    assertThat(inFolder("blockdev --getsize64 raw")).isEqualTo("" + 128 * Sizes.MIB);
    assertThatEachTargetShowsItsOwnData();

    for (String name : MOUNTED) {
      current.run("unmount " + folder.resolve(name)).ok();
      current.run("mount " + name + " " + folder.resolve(name)).ok();
    }
    assertThat(Long.parseLong(inFolder("df -BM --output=size image | tr -dc 0-9")))
        .isGreaterThan(100);
    assertThatEachTargetShowsItsOwnData();

    MOUNTED.forEach(name -> current.run("unmount " + folder.resolve(name)).ok());
    current.run("delete claim directory image raw finished unfinished").ok();
    assertThat(heketi.volumes()).isEmpty();
    assertThat(home.resolve("plugins/local/volumes")).isEmptyDirectory();
    assertThat(Shell.bash("findmnt -rno TARGET; losetup -l")).doesNotContain(folder.toString());
    assertThat(current.run("audit").ok()).isEqualTo("clean: 0 confirmed\n");
  }

  @Test
  void aServerOfTheReleaseOutlastsTheMigrationWhichCanBeRolledBack() {
    released.apply(directory).ok();
    Path socket = folder.resolve("csi.sock");
    try (Shell.Running unused = released.start("csi --plugin local --endpoint " + socket, "");
        CsiClient csi = new CsiClient(socket).awaitReady()) {
      csi.create("before", Sizes.MIB, CsiClient.fileSystem(""), Map.of(), Map.of());
      assertThat(current.run("get volumes").ok()).contains("before");
      csi.create("after", Sizes.MIB, CsiClient.fileSystem(""), Map.of(), Map.of());
    }
    assertThat(current.run("get volumes").ok()).contains("after");
    assertThat(released.run("get volumes").failed(1)).contains("schema version 2");

    inFolder(
        "cd home; rm -f catalog.db-wal catalog.db-shm expected; install -m 600 catalog-schema-1.db catalog.db");

    assertThat(released.run("audit").out())
        .containsPattern("unreferenced +local +after")
        .endsWith("2 confirmed, 1 unreferenced\n");
  }

  @Test
  void aHomeOnAFullDiskCanBeReadAndIsMigratedOnceThereIsRoom() {
    inFolder("mkdir home; mount -t tmpfs -o size=4m,mode=700 none home");
    released.apply(directory).ok();
    inFolder("! cat /dev/zero >home/filler");
    assertThat(released.run("get claims").failed(1)).contains("SQLITE_IOERR_SHMSIZE");

    assertThat(current.run("get claims").ok()).contains("directory");
    assertThat(current.run("delete claim directory").failed(1)).contains("is full");

    inFolder("rm home/filler");
    current.run("delete claim directory").ok();
  }

  @Test
  void aCatalogThatWasLostBeforeTheUpgradeIsNoticed() throws IOException {
    released.apply(directory).ok();

    Files.write(home.resolve("catalog.db"), new byte[0]);
    assertThat(current.run("audit").failed(1)).contains("is empty", "Restore");
    Files.delete(home.resolve("catalog.db"));
    assertThat(current.apply(directory).failed(1)).contains("is missing", "Restore");

    inFolder("truncate -s 0 home/expected");
    assertThat(current.run("audit").out()).endsWith("0 confirmed, 1 unreferenced\n");
  }
}
