package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.core.DavitBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real process stands in for one program of the fake node, and ends when the test says so. */
class LongJobsTest extends NodeFixture {
  private final AtomicReference<Commands> real = new AtomicReference<>();

  @Override
  DavitBuilder configure(DavitBuilder builder) {
    return super.configure(
        builder.decorate(Commands.class, commands -> real.updateAndGet(unused -> commands)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"mkfs.ext4", "e2fsck", "resize2fs"})
  void itOutlastsTheCallAndKeepsTheLock(String program) throws IOException {
    useDevice();
    if (!program.startsWith("mkfs")) {
      disk.withFileSystem("ext4");
    }
    node.program(
        program,
        command -> {
          if (!node.mounts().table().isEmpty()) {
            return CommandResult.of(command, 1, "", "Permission denied to resize filesystem");
          }
          return real.get()
              .run(
                  Command.of(
                      "sh",
                      "-c",
                      "cd \"$0\"; touch begun; until [ -e go ]; do sleep 0.02; done; echo done; touch ended",
                      folder.toString()));
        });
    FutureTask<Void> mount = new FutureTask<>(() -> davit.mount(volume, first), null);
    Thread caller = new Thread(mount);
    caller.start();
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(folder.resolve("begun")));

      // The deadline and an interrupt of the caller both reach the call as an interrupt.
      caller.interrupt();

      assertThat(mount)
          .failsWithin(Duration.ofMinutes(1))
          .withThrowableThat()
          .havingCause()
          .isInstanceOfSatisfying(
              StorageException.class,
              e -> assertThat(e.kind()).isEqualTo(ErrorKind.OUTCOME_UNKNOWN));
      assertFails(
          ErrorKind.BUSY, () -> davit.withTimeout(Duration.ofMillis(300)).mount(volume, first));
    } finally {
      Files.createFile(folder.resolve("go"));
    }
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(folder.resolve("ended")));
  }
}
