package io.davit.lab.upgrade;

import static java.util.Objects.requireNonNull;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** One build's {@code davit} command, with a folder of plugin jars and a home. */
record Build(Path archive, Path plugins, Path home) {
  private static final Path RELEASE =
      Path.of(
          requireNonNull(System.getenv("LAB_RELEASE"), "run this through lab/run"),
          "distribution/target/davit");

  static Build released(Path home) {
    return new Build(RELEASE, RELEASE.resolve("plugins"), home);
  }

  static Build current(Path home) {
    return new Build(Archive.FOLDER, Archive.PLUGINS, home);
  }

  Build withReleasedPlugins() {
    return new Build(archive, RELEASE.resolve("plugins"), home);
  }

  /** Starts a command whose words have no spaces. */
  Shell.Running start(String words, String input) {
    List<String> command =
        List.of(archive + "/bin/davit", "--home=" + home, "--plugins=" + plugins);
    return Shell.start(
        Stream.concat(command.stream(), Stream.of(words.split(" "))).toList(), input);
  }

  Shell.Result run(String words) {
    return start(words, "").finish();
  }

  Shell.Result apply(String manifests) {
    return start("apply -f -", manifests).finish();
  }
}
