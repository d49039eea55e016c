package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.iscsi.IscsiStandIn;
import io.davit.standin.iscsi.SimulatedNode;
import io.davit.testkit.FakeDisk;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Runtimes with the plugin, on simulated nodes. */
abstract class SimulatedCase {
  static final String PASSWORD = "canary-password-4711";
  static final String ARRAY = "iqn.2026-01.test.array:a";
  static final String PORTAL = "203.0.113.1:3260";
  static final String SECOND_PORTAL = "203.0.113.2:3260";
  static final String NAA = "6000000000000000000000000000000";

  @TempDir Path folder;
  final IscsiStandIn san = new IscsiStandIn();
  final SimulatedNode node = san.addNode("one");
  final List<String> notices = new CopyOnWriteArrayList<>();
  final Map<String, Map<String, String>> secrets =
      new HashMap<>(Map.of("chap", chap("node", PASSWORD)));
  private final List<Davit> runtimes = new ArrayList<>();

  @AfterEach
  void closeRuntimes() {
    runtimes.forEach(Davit::close);
  }

  static Map<String, String> chap(String user, String password) {
    return Map.of("node.session.auth.username", user, "node.session.auth.password", password);
  }

  Davit runtime(SimulatedNode on, String home, UnaryOperator<Commands> wrapper) {
    Davit davit =
        on.install(Davit.builder())
            .home(folder.resolve(home))
            .plugin(IscsiPlugin.class)
            .decorate(Commands.class, wrapper)
            .secrets(ref -> Optional.ofNullable(secrets.get(ref.name())).map(SecretData::ofText))
            .build();
    runtimes.add(davit);
    return davit;
  }

  Volumes start(SimulatedNode on, String home) {
    return runtime(on, home, commands -> commands).withNotices(notices::add);
  }

  /** Starts a runtime on the first node. Calling it again is a restart. */
  Volumes start() {
    return start(node, "home");
  }

  /** Returns a wrapper that hands each command, with the real commands, to a function. */
  static UnaryOperator<Commands> intercept(
      BiFunction<Command, Commands, CommandResult> interceptor) {
    return real ->
        new Commands() {
          @Override
          public CommandResult run(Command command) {
            return interceptor.apply(command, real);
          }

          @Override
          public boolean has(String program) {
            return real.has(program);
          }

          @Override
          public Commands over(SshTarget target) {
            return this;
          }
        };
  }

  VolumeSpec.Builder spec(String name, String target) {
    return VolumeSpec.builder(name, "iscsi").size("64Mi").parameters(san.parameters(target));
  }

  VolumeSpec.Builder specWithChap(String name, String target) {
    return spec(name, target)
        .parameter("chapSecretName", "chap")
        .parameter("chapSecretNamespace", "default");
  }

  /** Reads a {@code spec.iscsi} for a LUN of the array, with these fields added or replaced. */
  static Volume existing(Volumes davit, int lun, Map<String, Object> fields) {
    Map<String, Object> source =
        new HashMap<>(Map.of("targetPortal", PORTAL, "iqn", ARRAY, "lun", lun));
    source.putAll(fields);
    return davit.readSource("iscsi", source, "lun-" + lun, "default");
  }

  /** Returns a new volume that has a file system and is not mounted. */
  Volume formatted(Volumes davit, VolumeSpec.Builder spec) {
    Volume volume = davit.provision(spec.build());
    davit.mount(volume, at("first"));
    davit.unmount(at("first"));
    return volume;
  }

  static String fileOf(Volume volume, String suffix) {
    return volume.requiredAttribute("host.pool") + "/" + volume.handle().substring(3) + suffix;
  }

  FakeDisk diskOf(Volume volume) {
    return san.host().content(fileOf(volume, ".img"));
  }

  Path at(String name) {
    return folder.resolve("mnt").resolve(name);
  }

  static void assertRefused(ErrorKind kind, String text, ThrowingCallable call) {
    assertThatThrownBy(call)
        .hasMessageContaining(text)
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.kind()).as(e.getMessage()).isEqualTo(kind));
  }
}
