package io.davit.core.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Volume;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.MountTable;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoppedWritesTest {
  /** The host's flags are absent where it has no findmnt. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # seen here | file system     | on the host, read-only: | verdict
          rw          | rw              | /reader                 | fine
          rw          | ro              | /reader                 | dead
          rw          | rw,emergency_ro | /staging                | dead
          ro          | ro              | /staging                | left
          rw          | ro              | /staging                | left
          rw          | ro              | /writer                 | left
          rw          | ro              | /covered                | dead
          ro          | rw              | /reader                 | fine
          rw          | ro              | findmnt fails           | left
          ro          | ro              |                         | left
          rw          | ro              |                         | dead
          """)
  void errorsAreToldFromARemount(String own, String fileSystem, String marked, String verdict) {
    NodeRecord record =
        new NodeRecord("any", Volume.builder("any").handle("a").build(), Path.of("/staging"));
    record.device = Optional.of(Path.of("/dev/sdx"));
    record.bound.put(Path.of("/reader"), true);
    record.bound.put(Path.of("/writer"), false);
    record.bound.put(Path.of("/covered"), false);
    record.awaitingRebind.add(Path.of("/covered"));
    MountEntry staged =
        MountTable.parse(
                "7 1 8:0 / /staging %s,relatime - ext4 /dev/sdx %s".formatted(own, fileSystem))
            .get(0);
    FakeNode node = new FakeNode();
    if (marked != null) {
      node.program(
          "findmnt",
          command ->
              marked.equals("findmnt fails")
                  ? CommandResult.of(command, 1, "", "out of memory")
                  : CommandResult.of(
                      command,
                      0,
                      command.arguments().contains("--mountpoint=" + marked) ? "ro" : "rw",
                      ""));
    }

    Optional<Probe.Reading> reading = StoppedWrites.of(record, staged, node.commands());

    assertThat(reading.map(found -> found.dead() ? "dead" : "left").orElse("fine"))
        .isEqualTo(verdict);
  }
}
