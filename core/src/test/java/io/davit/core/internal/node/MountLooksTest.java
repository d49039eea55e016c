package io.davit.core.internal.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.core.internal.node.MountLooks.Kind;
import io.davit.core.internal.node.MountLooks.Spot;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MountLooksTest {
  private final FakeNode node = new FakeNode().program("stat", this::stat);
  private final CompletableFuture<Boolean> serverIsBack = new CompletableFuture<>();

  @Test
  void fiveHundredMountsTakeAFewPrograms() throws InterruptedException {
    List<Spot> spots = IntStream.range(0, 500).mapToObj(i -> spot("/mnt/" + i)).toList();
    Duration ample = Duration.ofMinutes(1);

    Map<Spot, Probe.Reading> readings = new MountLooks(node.commands(), ample, ample).read(spots);

    assertThat(spots)
        .allMatch(spot -> readings.get(spot).totalBytes() == sizeOf(spot.path().toString()));
    assertThat(node.commandLog()).hasSize(16);
  }

  @Test
  void aMountThatHangsHasOneLookUnderWayAndHidesNoOther() throws InterruptedException {
    Spot hung = spot("/mnt/hung");
    Spot dead = spot("/mnt/dead");
    Spot sound = spot("/mnt/7");
    List<Spot> spots = List.of(hung, dead, sound);
    MountLooks looks =
        new MountLooks(node.commands(), Duration.ofMillis(20), Duration.ofMillis(50));
    try {
      await()
          .until(
              () -> looks.read(spots),
              seen -> seen.get(dead).dead() && seen.get(sound).problem().isEmpty());
      for (int i = 0; i < 3; i++) {
        assertThat(looks.read(spots).get(hung))
            .isEqualTo(Probe.Reading.broken("it does not answer", false));
      }
      await()
          .untilAsserted(
              () ->
                  assertThat(node.commandLog())
                      .as("the first batch, and its own look")
                      .filteredOn(command -> command.arguments().contains("/mnt/hung"))
                      .hasSize(2));
    } finally {
      serverIsBack.complete(true);
    }
    await().until(() -> looks.read(spots).get(hung).problem(), Optional::isEmpty);
  }

  private CommandResult stat(Command command) {
    List<String> paths = command.arguments().stream().filter(word -> word.startsWith("/")).toList();
    if (paths.contains("/mnt/hung")) {
      serverIsBack.join();
    }
    String figures =
        paths.stream()
            .filter(path -> !path.equals("/mnt/dead"))
            .map(path -> "1 " + sizeOf(path) + " 0 0 9 9\n")
            .collect(Collectors.joining());
    return paths.contains("/mnt/dead")
        ? CommandResult.of(command, 1, figures, "stat: /mnt/dead: Stale file handle")
        : CommandResult.of(command, 0, figures, "");
  }

  private static long sizeOf(String path) {
    return Integer.toUnsignedLong(path.hashCode());
  }

  private static Spot spot(String path) {
    return new Spot(Path.of(path), "0:1", Kind.SHARE);
  }
}
