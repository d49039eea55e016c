package io.davit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

class LogSetupTest {
  @Test
  void aWarningFromGrpcIsOneLineInTheChosenFormat() {
    PrintStream original = System.err;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    LogSetup.choose(false, LogSetup.Format.JSON, true);
    LogSetup.includeJdkLogging();
    System.setErr(new PrintStream(printed, true, UTF_8));
    try {
      Logger.getLogger("io.grpc.Server").warning("Stream Error");
    } finally {
      System.setErr(original);
      LogSetup.choose(false, LogSetup.Format.TEXT, false);
    }

    assertThat(printed.toString(UTF_8).lines().filter(line -> line.contains("Stream Error")))
        .singleElement()
        .asString()
        .startsWith("{")
        .contains("\"WARN\"", "\"io.grpc.Server\"");
  }
}
