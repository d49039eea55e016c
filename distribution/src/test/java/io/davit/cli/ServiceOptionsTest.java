package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class ServiceOptionsTest {
  @Test
  void readyzGivesEachReasonOnALine() throws Exception {
    String address = freeAddress();
    ServiceOptions options = CommandLine.populateCommand(new ServiceOptions(), "--http=" + address);
    AtomicReference<List<String>> reasons = new AtomicReference<>(List.of("one", "two"));

    try (ServiceOptions.Endpoints unused = options.startWithReasons(() -> false, reasons::get)) {
      assertThat(get(address + "/readyz")).isEqualTo("503 one\ntwo\n");
      reasons.set(List.of());
      assertThat(get(address + "/readyz")).isEqualTo("200 ok\n");
      assertThat(get(address + "/healthz")).isEqualTo("503 not ok\n");
    }
  }

  private static String freeAddress() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return "127.0.0.1:" + socket.getLocalPort();
    }
  }

  private static String get(String place) throws IOException, InterruptedException {
    HttpResponse<String> reply =
        HttpClient.newHttpClient()
            .send(
                HttpRequest.newBuilder(URI.create("http://" + place)).build(),
                HttpResponse.BodyHandlers.ofString());
    return reply.statusCode() + " " + reply.body();
  }
}
