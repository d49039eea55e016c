package io.davit.lab.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.catalog.Catalog;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A directory volume has filled the small disk that holds the home, the cache and /tmp. */
class FullDiskTest {
  private static final String ROOT = "0";

  private final Path folder = Archive.labState(UUID.randomUUID().toString());
  private final Path disk = folder.resolve("disk");
  private final Path home = disk.resolve("home");
  private String user = ROOT;

  private void makeDisk(String type) {
    // The archive is bound here because a plain user may not be able to reach the checkout.
    Shell.bash(
        """
        mkdir -p %1$s/disk %1$s/archive && cd %1$s
        mount --bind -o ro %2$s archive
        if [[ %3$s == tmpfs ]]; then mount -t tmpfs -o size=16m none disk
        else truncate -s 32M image; mkfs.ext4 -q -b 4096 -m 20 -N 256 image; mount -o loop image disk; fi
        chown %4$s disk
        """
            .formatted(folder, Archive.FOLDER, type, user));
  }

  @AfterEach
  void removeDisk() {
    Shell.run("umount", disk.toString(), folder + "/archive").ok();
  }

  private List<String> as(String id, String... command) {
    return Stream.concat(
            Stream.of("setpriv", "--reuid", id, "--regid", id, "--clear-groups"),
            Stream.of(command))
        .toList();
  }

  private List<String> davit(String words) {
    return Stream.concat(
            as(
                user,
                "env",
                "-C",
                "/",
                "HOME=" + disk,
                "XDG_CACHE_HOME=" + disk,
                "TMPDIR=" + disk,
                // As before 5.1, when bash kept here-strings in files.
                "BASH_COMPAT=50",
                "DAVIT_JAVA_OPTS=-Djava.io.tmpdir=" + disk,
                folder + "/archive/bin/davit",
                "--home",
                home.toString())
                .stream(),
            Stream.of(words.split(" ")))
        .toList();
  }

  private Shell.Result run(String words) {
    return Shell.run(davit(words), "");
  }

  private Shell.Result apply(String claim) {
    return Shell.run(
        davit("apply -f -"),
        LocalVolumesTest.manifests("", "Filesystem").replace("name: data", "name: " + claim));
  }

  /** Makes the claims "hog" and "kept", and returns the first one's directory. */
  private String makeClaims() {
    apply("hog").ok();
    String data = Shell.bash("echo " + home + "/plugins/local/volumes/*/data");
    apply("kept").ok();
    return data;
  }

  @Test
  void aZipAndAFolderLoadThoughTheHomeIsFull() {
    makeDisk("tmpfs");
    fill(makeClaims(), ROOT, false);
    Shell.bash(
        """
        cd %1$s && mkdir -p plugins/iscsi/lib glusterfs/lib
        for place in plugins/iscsi glusterfs; do
          cp %2$s/davit-${place#*/}.jar $place/lib
          printf 'plugin.id=%%s\\nplugin.version=1.0.0' ${place#*/} >$place/plugin.properties
        done
        jar -cMf plugins/glusterfs.zip -C glusterfs .
        mkdir tmp
        """
            .formatted(folder, Archive.PLUGINS));

    String listed =
        Shell.bash(
            "DAVIT_JAVA_OPTS=-Djava.io.tmpdir=%1$s/tmp %2$s/bin/davit --home %3$s --plugins %1$s/plugins plugins -o json"
                .formatted(folder, Archive.FOLDER, home));

    assertThat(listed).contains("glusterfs.zip", "plugins/iscsi").doesNotContain("failure");
    assertThat(folder.resolve("tmp")).isEmptyDirectory();
  }

  private void fill(String data, String filler, boolean inodesToo) {
    String script =
        """
        cd %s
        for i in 1 2 3; do dd if=/dev/zero of=large$i bs=4k; sync -f .; done
        while %s && : >"small$((++i))"; do :; done
        echo more >>large1
        """
            .formatted(data, inodesToo);
    assertThat(Shell.run(as(filler, "bash", "-c", script), "").failed(1)).contains("No space left");
  }

  private void assertThatDeletingMakesRoom() {
    assertThat(apply("more").failed(1)).contains("catalog", "is full");
    assertThat(run("get claims").ok()).contains("hog", "kept").doesNotContain("more");

    assertThat(run("delete claim hog").ok()).contains("deleted");

    assertThat(Shell.bash("ls " + home + "/plugins/local/volumes")).hasLineCount(1);
    apply("more").ok();
    assertThat(run("audit").ok()).isEqualTo("clean: 2 confirmed\n");
  }

  @ParameterizedTest
  @CsvSource({
    "tmpfs, 0, 0, false",
    "ext4, 0, 0, true",
    "ext4, 65534, 65534, false",
    // Whatever the user frees goes to root's share.
    "ext4, 65534, 0, true"
  })
  void getAndDeleteWork(String type, String owner, String filler, boolean inodesToo) {
    user = owner;
    makeDisk(type);
    fill(makeClaims(), filler, inodesToo);

    List<Shell.Running> readers =
        Stream.of("get volumes", "get mounts", "get classes")
            .map(words -> Shell.start(davit(words), ""))
            .toList();
    readers.forEach(reader -> reader.finish().ok());

    assertThatDeletingMakesRoom();
  }

  @Test
  void theyWorkWhileAnotherProcessHasTheCatalogOpen() {
    makeDisk("ext4");
    String data = makeClaims();
    try (Catalog server = new Catalog(home)) {
      assertThat(server.volumes()).hasSize(2);
      fill(data, ROOT, false);
      assertThatDeletingMakesRoom();
      assertThat(server.volumes()).hasSize(2);
    }
  }
}
