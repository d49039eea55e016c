package io.davit.core.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Problem;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ForgottenFreezesTest extends NodeFixture {
  @Test
  void onlyAMarkWithNoKeeperIsReportedWithTheWayToThaw() throws Exception {
    useDevice();
    davit.mount(volume, first, WRITABLE);
    NodeRecord record = new NodeRecords(davit.home()).all().get(0);
    Path kept = mark(Freeze.prefix(record));
    Path forgotten = mark(Freeze.prefix(record));
    Path stale = mark("scripted-gone-");
    List<Problem> problems;
    try {
      startKeeper(record.stagingPath, kept);
      problems = davit.problems();
    } finally {
      // The keeper ends when its mark has gone.
      Files.delete(kept);
    }

    assertThat(problems)
        .filteredOn(problem -> problem.kind() == Problem.Kind.LEFT_FROZEN)
        .map(Problem::message)
        .containsExactlyInAnyOrder(
            "the file system of volume a may have been left frozen, which stops its writers; run: fsfreeze --unfreeze %s; rm %s"
                .formatted(record.stagingPath, forgotten),
            "a volume that is no longer staged has left the mark of a freeze; run: rm " + stale);
  }

  private Path mark(String prefix) {
    Path mark = Freeze.folder(davit.home()).resolve(prefix + UUID.randomUUID());
    PrivateFiles.write(mark, "frozen\n".getBytes(UTF_8));
    return mark;
  }

  /** Runs the real script, with an fsfreeze that does nothing. */
  private void startKeeper(Path mount, Path mark) throws IOException {
    Path tools = Files.createDirectory(folder.resolve("bin"));
    for (String name : List.of("fsfreeze", "mountpoint")) {
      Files.writeString(tools.resolve(name), "#!/bin/sh\n").toFile().setExecutable(true);
    }
    try (InputStream script = Freeze.class.getResourceAsStream("freeze.sh")) {
      ProcessBuilder builder =
          new ProcessBuilder(
              "sh",
              "-c",
              new String(script.readAllBytes(), UTF_8),
              "freeze",
              mount.toString(),
              mark.toString(),
              Long.toString(ProcessHandle.current().pid()));
      builder.environment().merge("PATH", tools.toString(), (old, ours) -> ours + ":" + old);
      assertThat(builder.start().getInputStream()).hasContent("frozen\n");
    }
  }
}
