package io.davit.core.internal.local;

import static io.davit.core.Failures.assertFails;
import static io.davit.core.internal.local.Bash.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A copy that outlasts its call. The background process is real, and its cp waits at a gate. */
class LocalSlowCopyTest {
  private static final String SLOW_CP =
      """
      #!/bin/sh
      PATH=${PATH#*:} here=${0%/*}
      cp "$@" || exit
      [ "$1" != --reflink=always ] || exit 0
      cut -d' ' -f5 /proc/$$/stat >>"$here/groups"
      while [ -e "$here/gate" ]; do sleep 0.05; done
      [ ! -e "$here/error" ] || { cat "$here/error" >&2; exit 1; }
      """;

  @TempDir Path scratch;
  private Intent intent = Intent.inMemory();
  private Davit davit;
  private Volume source;
  private VolumeSpec clone;
  private Path volumes;
  private Path bin;

  @BeforeEach
  void start() throws Exception {
    bin = Files.createDirectory(scratch.resolve("bin"));
    Files.writeString(bin.resolve("cp"), SLOW_CP);
    bash(bin, "chmod +x cp; touch gate groups");
    davit = runtime();
    source = davit.provision(VolumeSpec.builder("a", "local").build());
    clone = VolumeSpec.builder("b", "local").fromVolume(source).build();
    volumes = scratch.resolve("home/plugins/local/volumes");
    bash(volumes, "head -c 1M /dev/urandom > a/data/big; echo old > a/data/file");
  }

  @AfterEach
  void stop() throws IOException {
    openGate();
    davit.close();
  }

  private Davit runtime() {
    return Davit.builder()
        .home(scratch.resolve("home"))
        .privileged(false)
        .decorate(Commands.class, real -> new Gated(real, bin))
        .build();
  }

  /** Finds the slow cp first, and hardly waits for it while the gate is shut. */
  private record Gated(Commands real, Path bin) implements Commands {
    @Override
    public CommandResult run(Command command) {
      List<String> words = new ArrayList<>(command.arguments());
      if (words.contains("--timeout") && words.contains("5.0") && isStuck()) {
        words.set(words.indexOf("5.0"), "0.05");
      }
      return real.run(Command.of(words).withEnvironment("PATH", bin + ":" + System.getenv("PATH")));
    }

    private boolean isStuck() {
      return Files.exists(bin.resolve("gate"))
          && (Files.exists(volumes().resolve(".partial-b/wanted"))
              || Files.exists(volumes().resolve(".partial-.snapshot-s/wanted")));
    }

    private Path volumes() {
      return bin.resolveSibling("home/plugins/local/volumes");
    }

    @Override
    public boolean has(String program) {
      return real.has(program);
    }

    @Override
    public Commands over(SshTarget target) {
      return real.over(target);
    }
  }

  private CopyInProgressException tryClone() {
    return catchThrowableOfType(
        CopyInProgressException.class, () -> davit.provision(clone, intent));
  }

  /** Returns the process group of the nth copy, once that has come to the gate. */
  private long awaitGate(int nth) throws IOException {
    Path groups = bin.resolve("groups");
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.readAllLines(groups).size() == nth);
    return Long.parseLong(Files.readAllLines(groups).get(nth - 1));
  }

  private void openGate() throws IOException {
    Files.deleteIfExists(bin.resolve("gate"));
  }

  private Volume finishClone() throws IOException {
    openGate();
    await().atMost(Duration.ofMinutes(1)).until(() -> tryClone() == null);
    return davit.provision(clone, intent);
  }

  private void assertCloneFails(ErrorKind kind, String message) throws IOException {
    openGate();
    assertFails(kind, this::finishOrFail).hasMessageContaining(message);
    davit.abandon(clone, intent);
    assertThat(volumes.toFile().list()).containsExactly("a");
  }

  private void finishOrFail() {
    try {
      davit.provision(clone, intent);
    } catch (CopyInProgressException e) {
      finishOrFail();
    }
  }

  @Test
  void itShowsProgressKeepsWritersOutAndIsFinishedByAnotherRuntime() throws Exception {
    await().atMost(Duration.ofMinutes(1)).until(() -> tryClone().doneBytes() >= 1 << 20);
    assertThat(tryClone().totalBytes().orElseThrow()).isBetween(1L << 20, 2L << 20);
    assertFails(ErrorKind.BUSY, () -> davit.mount(source, scratch.resolve("at")));
    Volume half = source.toBuilder().name("b").handle("v1:b").build();
    assertThat(davit.exists(half)).isFalse();
    assertFails(ErrorKind.NOT_FOUND, () -> davit.mount(half, scratch.resolve("at")));
    assertThat(davit.list(clone).get(1).damage().orElseThrow()).contains("unfinished copy");

    davit.close();
    davit = runtime();

    assertThat(davit.exists(finishClone())).isTrue();
    assertThat(Files.readAllLines(bin.resolve("groups"))).hasSize(1);
    bash(volumes, "diff -r a/data b/data");
    assertThat(volumes.toFile().list()).containsExactlyInAnyOrder("a", "b");
    davit.mount(source, scratch.resolve("at"));
  }

  @Test
  void aCopyThatWasKilledStartsAgain() throws Exception {
    assertThat(tryClone()).isNotNull();
    bash(volumes, "kill -KILL -- -" + awaitGate(1) + "; rm .partial-b/copy/data/big");

    finishClone();

    bash(volumes, "diff -r a/data b/data");
  }

  @Test
  void whatAnotherRequestLeftIsNotTakenOver() throws Exception {
    assertThat(tryClone()).isNotNull();
    awaitGate(1);
    openGate();
    bash(volumes, "flock .partial-b/lock true; echo new > a/data/file");
    intent = Intent.inMemory();

    finishClone();

    assertThat(volumes.resolve("b/data/file")).hasContent("new");
  }

  @Test
  void abandonStopsItAndLeavesNothing() throws Exception {
    assertFails(ErrorKind.BUSY, () -> davit.snapshots().take(source, "s", intent));
    long group = awaitGate(1);
    assertThat(davit.snapshots().listOnBackEnd(clone).get(0).damage()).isPresent();
    assertThat(davit.snapshots().findOnBackEnd(clone, "v1:snapshot:s")).isEmpty();
    assertThat(livingIn(group)).isNotEmpty();

    davit.snapshots().abandon(source, "s", intent);

    await().atMost(Duration.ofMinutes(1)).until(() -> livingIn(group).isEmpty());
    assertThat(volumes.toFile().list()).containsExactly("a");
    davit.mount(source, scratch.resolve("at"));
  }

  private String livingIn(long group) throws Exception {
    return bash(bin, "grep -shE '\\) [^ZX] [0-9]+ %d ' /proc/[0-9]*/stat || true".formatted(group));
  }

  @Test
  void aWriteBehindDavitsBackFailsTheCopy() throws Exception {
    assertThat(tryClone()).isNotNull();
    awaitGate(1);
    // A file's time moves in ticks.
    bash(volumes, "until [ a/data/file -nt .partial-b/began ]; do echo new > a/data/file; done");

    assertCloneFails(ErrorKind.IN_USE, "a/data/file changed during the copy");
  }

  @Test
  void aWriterThatGoesOnAfterTheCopyFailsItToo() throws Exception {
    // The file has just been written whenever the copy looks at it.
    Files.writeString(
        bin.resolve("find"),
        """
        #!/bin/sh
        sleep 0.05
        echo more >>"$1/file"
        PATH=${PATH#*:}
        exec find "$@"
        """);
    bash(bin, "chmod +x find");

    assertCloneFails(ErrorKind.IN_USE, "a/data/file changed during the copy");
  }

  @Test
  void aDiskThatFillsUpIsNamed() throws Exception {
    Files.writeString(bin.resolve("error"), "cp: error writing 'big': No space left on device\n");

    assertCloneFails(ErrorKind.NO_ROOM, "No space left on device");
  }
}
