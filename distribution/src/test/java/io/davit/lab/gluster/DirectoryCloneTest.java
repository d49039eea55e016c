package io.davit.lab.gluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.api.CopyInProgressException;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.AwkwardTree;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Clones by a copy on a real server. */
class DirectoryCloneTest {
  /** Makes the server's tar wait, once it has copied, for as long as /run/hold is there. */
  private static final String SLOW_TAR =
      """
      cp /usr/bin/tar /run/real-tar
      cat >/run/slow-tar <<'END'
      #!/bin/sh
      /run/real-tar "$@" || exit
      case $* in *-xf*) : >/run/held; while [ -e /run/hold ]; do sleep 0.1; done ;; esac
      END
      chmod +x /run/slow-tar; : >/run/hold; mount --bind /run/slow-tar /usr/bin/tar
      """;

  private final Path folder = Gluster.scratch();
  private final Path target = folder.resolve("target");
  private final Davit davit =
      SharedVolume.configure(Davit.builder().home(folder.resolve("home"))).build();
  private final Volume source = davit.provision(spec("source").build());
  private final VolumeSpec copy =
      spec("copy").size("32Mi").groupId(2001).fromVolume(source).build();
  private final Intent intent = Intent.inMemory();
  private final String directory = source.handle().substring("v1:directory:".length());
  private final String onServer = "/run/davit-glusterfs/shared/" + directory;

  private static VolumeSpec.Builder spec(String name) {
    return SharedVolume.spec(name).mountOptions(List.of("acl"));
  }

  private static String server(String script) {
    return Gluster.script("on", "1", "bash", "-ec", script);
  }

  private long promisedBytes() {
    return davit.room(spec("any").build()).get(0).pool().promisedBytes().orElseThrow();
  }

  @AfterEach
  void nothingIsLeft() {
    server("rm -f /run/hold /run/held; umount -l /usr/bin/tar || true; rm -f /run/{real,slow}-tar");
    try (davit) {
      davit.delete(source);
      assertThat(SharedVolume.directories())
          .noneMatch(name -> name.contains(davit.installationId()));
    }
    assertThat(server("ls /run/davit-glusterfs")).doesNotContain("copy.");
  }

  @Test
  void aCloneHasEverythingOfItsSourceButItsGroupAndQuota() {
    Shell.bash("echo outside >" + folder.resolve("outside"));
    davit.mount(source, target);
    AwkwardTree.fill(target, folder.resolve("outside"));
    assertThatThrownBy(() -> davit.provision(copy)).hasMessageContaining("mounted at " + target);
    davit.unmount(target);
    String before = describe(source);
    assertThat(before).contains("sparse ./holes", "posix_acl_default", ":2000 ", ":5678 ");

    Volume clone = davit.provision(copy);

    assertThat(describe(clone)).isEqualTo(before.replace(":2000 ", ":2001 "));
    assertThat(describe(source)).isEqualTo(before);
    davit.mount(clone, target);
    assertThat(Gluster.sizeOf(target)).isEqualTo(32 * Sizes.MIB);
    Gluster.writeAs(2001, target, "new").ok();
    davit.unmount(target);
    davit.delete(clone);
  }

  @Test
  void aWriteThatDavitCannotSeeSpoilsTheCopy() {
    server("echo one >" + onServer + "/file; touch -d 2001-01-01 " + onServer + "/file");
    beginHeldCopy();
    // The size and the mtime stay, so only the ctime tells.
    server(
        "cd " + onServer + "; echo two 1<>file; sync file; touch -d 2001-01-01 file; rm /run/hold");

    assertThatThrownBy(this::finish).hasMessageContaining("was changed while");
    davit.abandon(copy, intent);
  }

  @Test
  void aKilledJobStartsAgainAndAnAbandonedOneStops() {
    server("echo kept >" + onServer + "/file");
    long promised = promisedBytes();
    beginHeldCopy();
    assertThat(promisedBytes()).isEqualTo(promised + 32 * Sizes.MIB);
    davit.abandon(copy, intent);
    assertThat(jobs()).isEmpty();
    assertThat(SharedVolume.directories()).noneMatch(name -> name.contains("_copy"));

    server("rm /run/held");
    awaitHeld();
    // What a reboot does to the job: it ends without a word, and its part of /run is gone.
    // All are stopped first, or one could see another end and clean up.
    server("for signal in STOP KILL; do kill -$signal " + String.join(" ", jobs()) + " || :; done");
    server(
        "cd /run/davit-glusterfs; umount -l copy.*/mount; rm -r --one-file-system copy.* /run/hold");
    Volume clone = finish();

    assertThat(describe(clone)).isEqualTo(describe(source).replace(":2000 ", ":2001 "));
    davit.delete(clone);
  }

  @Test
  void aTreeThatCouldCrashABrickIsRefused() {
    server("cd " + onServer + "; mkdir -p $(for i in {1..19}; do printf %0190d/ 0; done)");
    assertThatThrownBy(() -> davit.provision(copy)).hasMessageContaining("cannot list safely");
  }

  private Volume finish() {
    return await()
        .atMost(Duration.ofSeconds(90))
        .ignoreException(CopyInProgressException.class)
        .until(() -> davit.provision(copy, intent), Objects::nonNull);
  }

  private void beginHeldCopy() {
    server(SLOW_TAR);
    awaitHeld();
  }

  private void awaitHeld() {
    assertThatThrownBy(() -> davit.provision(copy, intent))
        .isInstanceOf(CopyInProgressException.class);
    Gluster.until(() -> server("ls /run").contains("held"));
    assertThatThrownBy(() -> davit.provision(copy, intent))
        .isInstanceOf(CopyInProgressException.class);
  }

  /** Returns the processes that hold this test's copy's lock file open. */
  private List<String> jobs() {
    String lock = onServer.replace("_source", "_copy") + ".copy/lock";
    return server("find /proc/[0-9]*/fd/9 -lname '" + lock + "*' 2>/dev/null | cut -d/ -f3")
        .lines()
        .toList();
  }

  private String describe(Volume volume) {
    davit.mount(volume, target);
    try {
      return AwkwardTree.describe(target);
    } finally {
      davit.unmount(target);
    }
  }
}
