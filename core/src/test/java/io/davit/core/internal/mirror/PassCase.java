package io.davit.core.internal.mirror;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.davit.api.FileFeature;
import io.davit.api.VolumeMode;
import io.davit.core.internal.mirror.Pass.Purpose;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Runs the real script on {@code source} and {@code target}, with some programs replaced. */
abstract class PassCase {
  @TempDir Path folder;
  final List<String> notices = new ArrayList<>();
  final List<PassProgress> progress = new ArrayList<>();
  VolumeMode mode = VolumeMode.FILESYSTEM;
  long capacity = 1L << 30;
  Set<FileFeature> allowed = Set.of();
  Optional<Pass.GroupChange> group = Optional.empty();
  OptionalLong limit = OptionalLong.empty();
  boolean verify = true;

  /** Whether the source is behind a {@link Link}, which costs each pass two starts of Java. */
  boolean linked = Boolean.getBoolean("davit.test.linked");

  @BeforeEach
  void makeFolders() {
    sh("mkdir source target bin scratch");
  }

  @AfterEach
  void leavesNoScratchFiles() {
    assertThat(sh("chmod -R u+rwX .; ls scratch")).isIn("", "lock\n");
  }

  /** Chooses the tool that the script finds. */
  void use(String tool) {
    if (tool.equals("tar")) {
      replace("rsync", "exit 127");
    } else {
      assumeTrue(!sh("type -P rsync || true").isEmpty(), "needs rsync");
    }
  }

  /** Puts a script in a program's place. It has the real one as {@code $real}. */
  void replace(String program, String script) {
    try {
      Path file = folder.resolve("bin").resolve(program);
      String real = sh("type -P " + program + " || true").strip();
      Files.writeString(file, "#!/bin/bash\nreal=%s top=%s\n%s\n".formatted(real, folder, script));
      assertThat(file.toFile().setExecutable(true)).isTrue();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a script once the first of a pass's rsync commands has copied its list. */
  void afterTheCopy(String script) {
    replace(
        "rsync",
        """
        "$real" "$@"; status=$?
        if [[ $* == *progress2* ]]; then rm "$top/bin/rsync"; ln -s "$real" "$top/bin/rsync"; cd "$top"; %s; fi
        exit $status"""
            .formatted(script));
  }

  Pass pass(Purpose purpose) {
    return new Pass(purpose, "test", mode, capacity, allowed, group, limit, verify);
  }

  PassOutput output() {
    return new PassOutput(progress::add, notices::add);
  }

  PassResult run(Purpose purpose) {
    if (!linked) {
      return resultOf(await(script(pass(purpose).command(folder + "/source", folder + "/target"))));
    }
    try (Link link = new Link(folder, this::script)) {
      Ended ended = await(script(pass(purpose).commandThrough(link.target(), folder + "/target")));
      PassResult result = resultOf(ended);
      link.assertAllEnd();
      return result;
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  ProcessBuilder script(List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().merge("PATH", folder + "/bin:", (path, first) -> first + path);
    builder.environment().put("TMPDIR", folder + "/scratch");
    return builder;
  }

  PassResult resultOf(Ended ended) {
    PassOutput output = output();
    ended.text().lines().forEach(output::accept);
    return output.result(ended.exit());
  }

  String sh(String script) {
    Ended ended = await(new ProcessBuilder("bash", "-ec", script).directory(folder.toFile()));
    assertThat(ended.exit()).as(ended.text()).isZero();
    return ended.text();
  }

  /** Compares by an archive of each tree, which shares no code with the script's own check. */
  void assertSameTrees() {
    String archive =
        "tar -C %s -c --sort=name --numeric-owner --format=posix --xattrs --pax-option=delete=atime,delete=ctime,exthdr.name=x -f %<s.tar .;"
            + " tar -tvvf %<s.tar --full-time --xattrs; cksum <%<s.tar";
    assertThat(sh(archive.formatted("target"))).isEqualTo(sh(archive.formatted("source")));
  }

  record Ended(int exit, String text) {}

  static Ended await(ProcessBuilder builder) {
    try {
      Process process = builder.redirectErrorStream(true).start();
      String text = new String(process.getInputStream().readAllBytes(), ISO_8859_1);
      return new Ended(process.waitFor(), text);
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
