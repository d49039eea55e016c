package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FakeNodeTest {
  @Test
  void aPluginsUnscriptedCommandsTouchNoRealFile(@TempDir Path folder) throws IOException {
    String file = Files.createFile(folder.resolve("file")).toString();
    Commands commands = new FakeNode().commands();

    assertThat(commands.run(Command.of("cp", file, file + ".copy")).stderr())
        .isEqualTo("cp is not scripted");
    assertThat(commands.run(Command.of("flock", file, "rm", file)).stderr())
        .isEqualTo("flock is not scripted");

    assertThat(folder.toFile().list()).containsExactly("file");
  }
}
