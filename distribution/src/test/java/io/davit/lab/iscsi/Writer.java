package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Guest;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Keeps writing one block in the guest, past the page cache, until it is stopped or fails. */
final class Writer implements AutoCloseable {
  private final Path stopFile = Guest.shared("stop-" + UUID.randomUUID());
  private final Shell.Running running;
  private boolean failureSeen;

  /** Writes at 16 MiB, clear of the data that the tests check on a raw device. */
  Writer(String file) {
    String loop =
        "until [ -e %s ]; do dd if=/dev/urandom of=%s bs=4k count=1 seek=4096 oflag=direct,sync conv=notrunc status=none || exit 5; echo; sleep 0.5; done"
            .formatted(stopFile, file);
    running = Shell.start(Guest.command(List.of("bash", "-c", loop)), "");
    awaitMoreWrites();
  }

  void awaitMoreWrites() {
    long before = running.output().lines().count();
    await()
        .atMost(Duration.ofSeconds(90))
        .until(
            () -> running.output().lines().count() >= before + 2 || !running.process().isAlive());
    assertThat(running.process().isAlive()).as(running.output()).isTrue();
  }

  /** Returns what it printed when a write failed. */
  String awaitFailure() {
    await().atMost(Duration.ofSeconds(90)).until(() -> !running.process().isAlive());
    failureSeen = true;
    return running.finish().failed(5);
  }

  /** Stops it, and fails if any write did. */
  @Override
  public void close() throws IOException {
    Files.createFile(stopFile);
    if (!failureSeen) {
      running.finish().ok();
    }
  }
}
