package io.davit.lab.iscsi;

import io.davit.api.ErrorKind;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.lab.support.Archive;
import io.davit.lab.support.GuestJvm;
import io.davit.lab.support.WrappedCommands;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * A runtime in the guest, with the archive's plugin jars. Volumes stay there, go by name, and are
 * mounted at /mnt/NAME.
 */
final class GuestDavit {
  static final String HOME = "/run/embedded";

  private static final Map<String, Volume> VOLUMES = new ConcurrentHashMap<>();
  private static @Nullable Davit runtime;

  private GuestDavit() {}

  interface Work extends Serializable {
    void run(Volumes davit);
  }

  private record Outcome(List<String> notices, @Nullable ErrorKind kind, String message)
      implements Serializable {}

  /** Writes each command to guest/jvm.log, since a failure here is slow to reproduce. */
  private static CommandResult logged(Commands commands, Command command) {
    long start = System.nanoTime();
    CommandResult result = commands.run(command);
    System.err.printf(
        "%5d ms, exit %d: %s %s%n",
        (System.nanoTime() - start) / 1_000_000,
        result.exitCode(),
        command,
        result.succeeded() ? "" : result.summary());
    return result;
  }

  /** Returns the notices, or throws the runtime's error here. */
  static List<String> run(Work work) {
    Outcome outcome =
        GuestJvm.call(
            () -> {
              List<String> notices = new CopyOnWriteArrayList<>();
              try {
                work.run(runtime().withNotices(notices::add));
                return new Outcome(notices, null, "");
              } catch (StorageException e) {
                e.printStackTrace();
                return new Outcome(notices, e.kind(), e.getMessage() + " " + e.detail() + notices);
              }
            });
    if (outcome.kind() != null) {
      throw new StorageException(outcome.kind(), outcome.message());
    }
    return outcome.notices();
  }

  static Volume volume(String name) {
    return Objects.requireNonNull(VOLUMES.get(name), name);
  }

  static void provision(
      String name, String plugin, Map<String, String> parameters, VolumeMode mode) {
    run(
        davit ->
            provision(
                davit,
                VolumeSpec.builder(name, plugin)
                    .size("32Mi")
                    .parameters(parameters)
                    .volumeMode(mode)));
  }

  /** For work that is already in the guest. */
  static Volume provision(Volumes davit, VolumeSpec.Builder spec) {
    Volume volume = davit.provision(spec.build());
    VOLUMES.put(volume.name(), volume);
    return volume;
  }

  /** Defines a volume from the fields of a {@code spec.iscsi}. */
  static void define(String name, VolumeMode mode, Map<String, ?> source) {
    run(
        davit ->
            VOLUMES.put(
                name,
                davit.readSource("iscsi", source, name, "default").toBuilder()
                    .volumeMode(mode)
                    .build()));
  }

  static void setAttribute(String name, String key, String value) {
    run(davit -> VOLUMES.put(name, volume(name).toBuilder().attribute(key, value).build()));
  }

  static List<String> mount(String name) {
    return run(davit -> davit.mount(volume(name), Path.of("/mnt", name)));
  }

  static List<String> unmount(String name) {
    return run(davit -> davit.unmount(Path.of("/mnt", name)));
  }

  static void expand(String name, long bytes) {
    run(davit -> davit.expand(volume(name), bytes));
  }

  static void expandOnNode(String name) {
    run(davit -> davit.node().expand("iscsi", volume(name).handle()));
  }

  static void delete(String name) {
    run(davit -> davit.delete(volume(name)));
  }

  static List<String> diagnose() {
    return GuestJvm.call(() -> runtime().diagnose());
  }

  static void restart() {
    GuestJvm.run(
        () -> {
          runtime().close();
          runtime = null;
        });
  }

  /** Returns a builder with the archive's plugins and the lab's Secrets, for either machine. */
  static DavitBuilder builder(Path home) {
    return equip(Davit.builder().home(home));
  }

  static DavitBuilder equip(DavitBuilder builder) {
    return builder
        .plugins(Archive.PLUGINS)
        .secrets(
            ref -> Optional.ofNullable(Target.secrets().get(ref.name())).map(SecretData::ofText));
  }

  private static Davit runtime() {
    if (runtime == null) {
      runtime =
          builder(Path.of(HOME))
              .plugin(ArrayPlugin.class)
              .decorate(Commands.class, real -> new WrappedCommands(real, GuestDavit::logged))
              .build();
    }
    return runtime;
  }
}
