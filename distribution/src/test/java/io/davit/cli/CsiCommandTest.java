package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CsiCommandTest {
  @TempDir private Path folder;

  @AfterEach
  void stopLoggingAsAServer() {
    LogSetup.choose(false, LogSetup.Format.TEXT, false);
    LogSetup.reapply();
  }

  @Timeout(60)
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          zone                     | "zone" is not KEY=VALUE
          zone=                    | "zone=" is not KEY=VALUE
          zone=a,rack=1            | "zone=a,rack=1" is not a label
          zone=a zone=b            | a node has only one value for zone
          topology.davit.io/node=x | says topology.davit.io/node=x, but plugin local says
          """)
  void badSegmentsAreRefusedBeforeTheSocketExists(String segments, String message) {
    Path socket = folder.resolve("csi.sock");
    List<String> words = new ArrayList<>(List.of("--home", folder.resolve("home").toString()));
    words.addAll(List.of("csi", "--plugin", "local", "--endpoint", socket.toString()));
    List.of(segments.split(" ")).forEach(segment -> words.add("--topology=" + segment));
    StringWriter output = new StringWriter();
    PrintWriter writer = new PrintWriter(output, true);

    assertThat(Main.run(writer, writer, words.toArray(String[]::new))).isEqualTo(2);

    assertThat(output.toString()).contains("--topology", message);
    assertThat(socket).doesNotExist();
  }
}
