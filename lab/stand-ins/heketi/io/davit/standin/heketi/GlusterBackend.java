package io.davit.standin.heketi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Makes real volumes on the lab's Gluster nodes. */
final class GlusterBackend implements Backend {
  static final String[] SERVERS = {"10.77.0.11", "10.77.0.12", "10.77.0.13"};

  private final Path script = Path.of(System.getProperty("davit.root"), "lab/servers/gluster.sh");

  @Override
  public void create(HeketiVolume volume) {
    List<Object> arguments =
        new ArrayList<>(
            List.of("create", volume.name(), volume.sizeGib(), volume.durability(), volume.gid()));
    arguments.addAll(volume.options());
    run(arguments);
  }

  @Override
  public void expand(HeketiVolume volume, long addedGib) {
    run(List.of("grow", volume.name(), addedGib, volume.durability(), volume.gid()));
  }

  @Override
  public void delete(HeketiVolume volume) {
    run(List.of("remove", volume.name()));
  }

  private void run(List<Object> arguments) {
    List<String> command =
        Stream.concat(Stream.of(script), arguments.stream()).map(String::valueOf).toList();
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(output.strip());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
