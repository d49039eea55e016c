package io.davit.lab.gluster;

import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The lab's three Gluster nodes, as an administrator sees them. */
final class Gluster {
  private static final String SCRIPT = Archive.ROOT.resolve("lab/servers/gluster.sh").toString();

  private Gluster() {}

  static String script(String... arguments) {
    return Shell.run(Stream.concat(Stream.of(SCRIPT), Stream.of(arguments)).toList(), "").ok();
  }

  /** Runs {@code gluster} with these words on the first node. */
  static String cli(String words) {
    return script(("on 1 gluster --mode=script " + words).split(" "));
  }

  static Set<String> volumes() {
    return cli("volume list")
        .lines()
        .filter(line -> !line.startsWith("No volumes"))
        .collect(Collectors.toSet());
  }

  /** Returns the folder that holds a node's bricks of one volume. */
  static Path bricks(int node, String volume) {
    return Archive.labState("gluster/" + node + "/bricks/" + volume);
  }

  static boolean bricksOnline(String volume, int count) {
    return cli("volume status " + volume + " detail")
            .lines()
            .filter(l -> l.matches("Online +: Y *"))
            .count()
        == count;
  }

  static void whileDown(int node, Runnable work) {
    script("down", String.valueOf(node));
    try {
      until(() -> cli("peer status").contains("Disconnected"));
      work.run();
    } finally {
      script("up", String.valueOf(node));
    }
  }

  /** Returns a new folder, in which the lab unmounts whatever a failed test leaves. */
  static Path scratch() {
    try {
      return Files.createTempDirectory(Archive.labState(""), "test");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the size that {@code df} shows. */
  static long sizeOf(Path mount) {
    return Long.parseLong(Shell.bash("df -B1 --output=size " + mount + " | tail -1"));
  }

  static List<String> mountsBelow(Path folder) {
    return Shell.bash("findmnt -rno TARGET,SOURCE")
        .lines()
        .filter(line -> line.startsWith(folder + "/"))
        .toList();
  }

  /** Writes a file as a user who is in only this group, as a pod is. */
  static Shell.Result writeAs(int gid, Path directory, String name) {
    return Shell.run(
        "env",
        "-C",
        directory.toString(),
        "setpriv",
        "--reuid=4242",
        "--regid=4242",
        "--groups=" + gid,
        "sh",
        "-c",
        "echo kept >" + name);
  }

  static void until(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(90)).until(condition);
  }
}
