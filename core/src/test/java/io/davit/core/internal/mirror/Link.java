package io.davit.core.internal.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.ssh.relay.RelayEnd;
import io.davit.core.internal.ssh.relay.RelayKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** What two pods run beside a pass, as processes that meet on the loopback address. */
final class Link implements AutoCloseable {
  final Process sourceRelay;
  final int port;

  private final Path folder;
  private final Map<String, byte[]> keys = RelayKeys.generate();
  private final List<Process> processes = new ArrayList<>();

  /** Starts the source's side. */
  Link(Path parent, Function<List<String>, ProcessBuilder> scripts) throws IOException {
    folder = Files.createTempDirectory(parent, "link");
    Path link = Files.createDirectory(folder.resolve("source"));
    processes.add(
        scripts
            .apply(Pass.serving(parent + "/source", link.toString()))
            .redirectErrorStream(true)
            .start());
    sourceRelay = relay(RelayEnd.SOURCE, link, keys, 0, Duration.ofMinutes(5));
    String line = sourceRelay.inputReader(UTF_8).readLine();
    assertThat(line).startsWith("listening on port ");
    port = Integer.parseInt(line.replaceAll("\\D", ""));
  }

  /** Starts a target's relay, and returns its folder. */
  String target() throws IOException {
    return target(Map.of(), port, Duration.ofMinutes(1));
  }

  String target(Map<String, byte[]> otherKeys, int toPort, Duration patience) throws IOException {
    Path link = Files.createTempDirectory(folder, "target");
    Map<String, byte[]> own = new HashMap<>(keys);
    own.putAll(otherKeys);
    relay(RelayEnd.TARGET, link, own, toPort, patience);
    return link.toString();
  }

  /** A pod ends only when all its processes have. */
  void assertAllEnd() throws InterruptedException {
    for (Process process : processes) {
      assertThat(process.waitFor(1, TimeUnit.MINUTES)).as(process.info().toString()).isTrue();
    }
  }

  private Process relay(
      RelayEnd end, Path link, Map<String, byte[]> files, int atPort, Duration patience)
      throws IOException {
    Path own = Files.createTempDirectory(folder, "keys");
    for (String name : RelayKeys.filesOf(end)) {
      Files.write(own.resolve(name), files.get(name));
    }
    List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
    command.add("-XX:TieredStopAtLevel=1");
    command.addAll(
        end.javaArguments(
            System.getProperty("java.class.path"),
            link.toString(),
            own.toString(),
            atPort,
            patience));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().put(RelayEnd.ADDRESS, "127.0.0.1");
    Process process = builder.start();
    processes.add(process);
    return process;
  }

  @Override
  public void close() {
    processes.forEach(Process::destroy);
    processes.forEach(process -> process.onExit().join());
  }
}
