package io.davit.core.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.NodeId;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded fuzzing of what the runtime itself reads: its programs' output, handles and node ids. */
class NodeFuzzTest {
  private static final List<String> SPLINTERS =
      List.of(
          "",
          " ",
          "\n",
          "\0",
          "-",
          "=",
          "/",
          "../",
          "%s",
          "\uD800",
          "9".repeat(19),
          "9".repeat(17),
          "$(id)");

  private final Random random = new Random(9);
  private final FakeNode node = new FakeNode();
  private final Set<String> garbled = ConcurrentHashMap.newKeySet();
  private final AtomicInteger commandsToSpare = new AtomicInteger(-1);
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(VolumeMode.class)
  void garbledOutputGivesOnlyTypedErrors(VolumeMode mode) {
    try (Davit davit = runtime()) {
      Path target = folder.resolve("target");
      for (int round = 0; round < 100; round++) {
        Volume volume =
            davit.provision(
                VolumeSpec.builder("data" + round, "local")
                    .parameter("fsType", "ext4")
                    .volumeMode(mode)
                    .size("8Mi")
                    .build());
        MountOptions options =
            MountOptions.defaults().withReadOnly(mode == VolumeMode.BLOCK && round % 2 == 0);
        commandsToSpare.set(round % 25);
        for (int pass = 0; pass < 2; pass++) {
          typed(() -> davit.mount(volume, target, options));
          typed(() -> davit.node().usage("local", volume.handle(), target));
          typed(() -> davit.node().expand("local", volume.handle()));
          typed(() -> davit.unmount(target));
        }
        commandsToSpare.set(-1);
        node.reboot();
        davit.unmount(target);
        davit.delete(volume);
      }
    }
    assertThat(garbled).contains("losetup", "blockdev");
    assertThat(garbled.containsAll(Set.of("stat", "blkid")))
        .isEqualTo(mode == VolumeMode.FILESYSTEM);
  }

  @Test
  void garbledHandlesAndNamesGiveOnlyTypedErrors() {
    try (Davit davit = runtime()) {
      for (int round = 0; round < 1000; round++) {
        typed(
            () -> davit.exists(Volume.builder("local.davit.io").handle(garble("v1:data")).build()));
        typed(() -> NodeId.parse(garble("node1/iqn.2026-01.org.example:a")));
        typed(() -> ObjectRef.parse(garble("team/data")));
      }
    }
  }

  private Davit runtime() {
    return node.install(Davit.builder().home(folder.resolve("home")))
        .decorate(Commands.class, Garbling::new)
        .build();
  }

  private static void typed(Runnable call) {
    try {
      call.run();
    } catch (StorageException e) {
      assertThat(e.getMessage() + " " + e.detail().orElse("")).doesNotContain("plugin local threw");
    }
  }

  private String garble(String text) {
    StringBuilder changed = new StringBuilder(text);
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      int start = random.nextInt(changed.length() + 1);
      changed.replace(
          start, start + random.nextInt(4), SPLINTERS.get(random.nextInt(SPLINTERS.size())));
    }
    return changed.toString();
  }

  private final class Garbling implements Commands {
    private final Commands real;

    Garbling(Commands real) {
      this.real = real;
    }

    @Override
    public CommandResult run(Command command) {
      CommandResult result = real.run(command);
      if (commandsToSpare.getAndDecrement() != 0) {
        return result;
      }
      garbled.add(command.arguments().get(0));
      // Decoding a program's bytes leaves no half of a surrogate pair.
      String output = new String(garble(result.stdout()).getBytes(UTF_8), UTF_8);
      return CommandResult.of(command, result.exitCode(), output, result.stderr());
    }

    @Override
    public boolean has(String program) {
      return real.has(program);
    }

    @Override
    public Commands over(SshTarget target) {
      return this;
    }
  }
}
