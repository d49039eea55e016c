package io.davit.lab.gluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.MountHealth;
import io.davit.core.MountHealth.State;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** A client that has died, one that hangs, and one whose servers are down. */
@EnabledIfEnvironmentVariable(named = "LAB_FULL", matches = "1")
class ClientHealthTest {
  private final Path folder = Gluster.scratch();
  private final Path target = folder.resolve("target");
  private final Davit davit =
      Davit.builder().home(folder.resolve("home")).plugins(Archive.PLUGINS).build();
  private final Volume volume =
      Volume.builder("glusterfs")
          .handle("v1:watched")
          .attribute("servers", "10.77.0.11,10.77.0.12")
          .attribute("path", "watched")
          .build();

  @BeforeAll
  static void makeVolume() {
    Gluster.script("create", "watched", "1");
  }

  @AfterAll
  static void removeVolume() {
    Gluster.script("remove", "watched");
  }

  @BeforeEach
  void mount() {
    davit.mount(volume, target);
    Shell.bash("echo kept >" + target.resolve("proof"));
    assertThat(health().state()).isEqualTo(State.UP);
  }

  @AfterEach
  void nothingIsLeft() {
    try (davit) {
      davit.unmount(target);
    }
    assertThat(Gluster.mountsBelow(folder)).isEmpty();
  }

  @Test
  void aKilledClientIsDeadAndIsRepairedThoughAProgramHoldsItsMount() {
    try (Shell.Running holder =
        Shell.start(List.of("sh", "-c", "cd " + target + " && echo held && exec sleep 600"), "")) {
      Gluster.until(() -> holder.output().contains("held"));
      client().destroyForcibly();
      Gluster.until(() -> health().state() == State.DEAD);

      assertThat(davit.node().repair(volume, () -> true)).isTrue();
    }

    assertThat(health().state()).isEqualTo(State.UP);
    assertThat(Shell.bash("cd " + target + " && touch more && cat proof")).isEqualTo("kept");
  }

  @Test
  void aClientWhoseServersAreDownIsLeftToRecover() {
    ProcessHandle client = client();
    Gluster.cli("volume stop watched force");
    try {
      Gluster.until(() -> health().problem().orElse("").contains("not connected"));
      assertThat(health().state()).isEqualTo(State.UNAVAILABLE);
      assertThatThrownBy(() -> davit.node().repair(volume, () -> true))
          .hasMessageContaining("its server");
    } finally {
      Gluster.cli("volume start watched");
    }

    Gluster.until(() -> health().state() == State.UP);
    assertThat(client()).isEqualTo(client);
  }

  @Test
  void aClientThatHangsHasOneLookWaitingWhichDoesNotKeepItMounted() {
    long client = client().pid();
    Path staging = health().staged().stagingPath();
    Shell.bash("kill -STOP " + client);
    try {
      for (int i = 0; i < 3; i++) {
        assertThat(health().problem()).contains("it does not answer");
      }
      assertThat(ProcessHandle.current().children())
          .filteredOn(child -> child.info().commandLine().orElse("").endsWith(staging.toString()))
          .hasSize(1);

      davit.unmount(target);
    } finally {
      Shell.bash("kill -CONT " + client);
    }
    assertThat(davit.node().health()).isEmpty();
  }

  private MountHealth health() {
    List<MountHealth> all = davit.node().health();
    assertThat(all).hasSize(1);
    return all.get(0);
  }

  private ProcessHandle client() {
    return ProcessHandle.allProcesses()
        .filter(
            process ->
                process
                    .info()
                    .commandLine()
                    .orElse("")
                    .matches("\\S*/glusterfsd? .*" + folder + "/.*"))
        // For auto_unmount it forks a watcher with the same command line, and a single thread.
        .filter(
            process -> !Shell.bash("ls /proc/%d/task | wc -l".formatted(process.pid())).equals("1"))
        .findFirst()
        .orElseThrow();
  }
}
