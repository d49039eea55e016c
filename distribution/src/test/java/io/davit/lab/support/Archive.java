package io.davit.lab.support;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The built archive's {@code davit} command, with a home of its own. */
public record Archive(Path home) {
  public static final Path ROOT = Path.of(System.getProperty("davit.root"));
  public static final Path FOLDER = ROOT.resolve("distribution/target/davit");
  public static final Path PLUGINS = FOLDER.resolve("plugins");

  /** Returns a path in the lab's state folder, which goes when the suite ends. */
  public static Path labState(String name) {
    return Path.of(requireNonNull(System.getenv("LAB_STATE"), "run this through lab/run"), name);
  }

  public List<String> command(String... arguments) {
    return Stream.concat(
            Stream.of(FOLDER.resolve("bin/davit").toString(), "--home", home.toString()),
            Stream.of(arguments))
        .toList();
  }

  public Shell.Result run(String... arguments) {
    return Shell.run(command(arguments), "");
  }

  public Shell.Running start(String... arguments) {
    return Shell.start(command(arguments), "");
  }

  public Shell.Result apply(String manifests) {
    return Shell.run(command("apply", "-f", "-"), manifests);
  }
}
