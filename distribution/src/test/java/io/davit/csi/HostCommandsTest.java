package io.davit.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.core.Davit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The launcher's script on stand-in cgroup trees. The lab runs it in a real pod. */
class HostCommandsTest {
  private @TempDir Path folder;
  private Davit runtime;
  private Commands local;

  @BeforeEach
  void start() {
    runtime =
        Davit.builder()
            .home(folder.resolve("home"))
            .decorate(Commands.class, real -> local = real)
            .build();
  }

  @AfterEach
  void stop() {
    runtime.close();
  }

  @Test
  void joinsEveryHierarchyOfVersionOne() throws IOException {
    List<Path> members =
        List.of(
            procs("cpu,cpuacct/host"), procs("systemd/init.scope"), procs("unified/init.scope"));
    Commands host =
        host("3:cpu,cpuacct:/host\n2:rdma:/\n1:name=systemd:/init.scope\n0::/init.scope\n");
    String process = host.check("sh", "-c", "echo $$");
    assertThat(members).allSatisfy(file -> assertThat(file).hasContent(process));
  }

  @Test
  void joinsTheOneHierarchyOfVersionTwo() throws IOException {
    procs("");
    Path members = procs("init.scope");
    assertThat(host("0::/init.scope\n").check("sh", "-c", "echo $$"))
        .isEqualTo(Files.readString(members));
  }

  @Test
  void runsNothingThatWouldStayInTheContainer() throws IOException {
    procs("");
    Commands host = host("0::/gone\n");
    assertThatThrownBy(() -> host.check("touch", folder.resolve("ran").toString()))
        .hasMessageContaining("cannot join the cgroup");
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @Test
  void wordsInputAndResultsPassUnchanged() throws IOException {
    Commands host = host("");
    assertThat(host.check("printf", "%s|", "a b", "$(id)", "*", "")).isEqualTo("a b|$(id)|*||");
    assertThat(host.run(Command.of("cat").withInput("text")).stdout()).isEqualTo("text");
    assertThatThrownBy(() -> host.check("false")).hasMessageStartingWith("false exited with 1");
    assertThat(host.run(Command.of("sh", "-c", "exit 127")).exitCode()).isEqualTo(127);
  }

  @Test
  void aProgramThatTheHostLacksIsUnavailable() throws IOException {
    Commands host = host("");
    assertThat(host.has("cat")).isTrue();
    assertThat(host.has("mount.absent")).isFalse();
    assertThatThrownBy(() -> host.check("mount.absent"))
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.kind()).isEqualTo(ErrorKind.UNAVAILABLE))
        .hasMessageContaining("mount.absent is not installed on the host");
  }

  @ParameterizedTest
  @CsvSource({
    "'shift 4; echo scope; exec \"$@\"', /a, scope mount /a",
    "'shift 4; echo scope; exec \"$@\"', /c$, mount /c$",
    "exit 1, /a, mount /a"
  })
  void mountGetsAScopeWhereSystemdCanGiveOne(String systemdRun, String word, String printed)
      throws IOException {
    program("systemd-run", systemdRun);
    program("mount", "echo mount \"$@\"");
    assertThat(host("").check("mount", word)).isEqualToIgnoringWhitespace(printed);
  }

  @Test
  void mountGetsAScopeOnceTheHostCanBeEntered() throws IOException {
    program("systemd-run", "shift 4; echo scope; exec \"$@\"");
    program("mount", "echo mount");
    procs("");
    Commands host = host("0::/late\n");
    assertThatThrownBy(() -> host.check("mount")).hasMessageContaining("cannot join the cgroup");

    procs("late");

    assertThat(host.check("mount")).isEqualToIgnoringWhitespace("scope mount");
  }

  @Test
  void refusesAProcessThatCannotBeTheHost() {
    assertThatThrownBy(() -> HostCommands.of(ProcessHandle.current().pid()))
        .hasMessageContaining("hostPID");
    assertThatThrownBy(() -> HostCommands.of(Integer.MAX_VALUE))
        .hasMessageContaining("no such process");
  }

  private Commands host(String cgroups) throws IOException {
    Path list = Files.writeString(folder.resolve("list"), cgroups);
    return new HostCommands(
        local,
        List.of(
            "env",
            "PATH=" + folder + ":/usr/bin:/bin",
            "sh",
            "-c",
            HostCommands.JOIN_CGROUPS,
            HostCommands.MARK,
            list.toString(),
            folder.resolve("cgroup").toString()));
  }

  private Path procs(String cgroup) throws IOException {
    return Files.createFile(
        Files.createDirectories(folder.resolve("cgroup").resolve(cgroup)).resolve("cgroup.procs"));
  }

  private void program(String name, String script) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(folder.resolve(name), "#!/bin/sh\n" + script),
        PosixFilePermissions.fromString("rwx------"));
  }
}
