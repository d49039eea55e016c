package io.davit.lab.backups;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A shell in a folder of its own, in which {@code davit} is the built command. */
abstract class BackupCase {
  Path folder;

  @BeforeEach
  void makeFolder() throws IOException {
    folder = Files.createTempDirectory(Archive.labState(""), "test");
  }

  @AfterEach
  void nothingStaysMounted() {
    assertThat(Shell.bash("findmnt -rno TARGET")).doesNotContain(folder + "/");
  }

  String environment() {
    return "cd %s; export PATH=%s/bin:$PATH DAVIT_HOME=$PWD/home\n"
        .formatted(folder, Archive.FOLDER);
  }

  Shell.Result run(String script) {
    return Shell.run("bash", "-euo", "pipefail", "-c", environment() + script);
  }
}
