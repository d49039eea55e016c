package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.MountOptions;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "mount",
    description = "Mount a claim's volume at a directory.",
    customSynopsis = {"davit mount [OPTIONS] CLAIM DIR", "       davit mount --all"})
final class MountCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(
      index = "0",
      arity = "0..1",
      hideParamSyntax = true,
      paramLabel = "CLAIM",
      description = "NAME or NAMESPACE/NAME.")
  private @Nullable String name;

  @Parameters(
      index = "1",
      arity = "0..1",
      hideParamSyntax = true,
      paramLabel = "DIR",
      description = "It is created; for a Block volume, a file.")
  private @Nullable Path directory;

  @Option(names = "--read-only", description = "Allow no writes through this mount.")
  private boolean readOnly;

  @Option(
      names = "--fs-group",
      paramLabel = "GID",
      description = "Make the files usable by this group, if the plugin can.")
  private @Nullable Integer fsGroup;

  @Option(names = "--persist", description = "Add a systemd unit that mounts it at boot.")
  private boolean persist;

  @Option(
      names = "--all",
      description = "Bring back every mount that was not unmounted, as after a reboot.")
  private boolean all;

  @Override
  public Integer call() {
    if (all && name == null) {
      return mountAll();
    }
    if (all || name == null || directory == null) {
      throw new InputException(ErrorKind.INVALID, "give a CLAIM and a DIR, or else --all");
    }
    mount(namespace.ref(name), directory);
    return 0;
  }

  private int mountAll() {
    new GivenOptions(spec)
        .refuse(
            List.of("--read-only", "--fs-group", "--persist", "--namespace"),
            "does not go with --all, which brings each mount back as it was");
    List<StorageException> failures;
    try (Progress progress = new Progress(davit, "mounting");
        Claims claims = progress.open(davit.builder())) {
      failures = claims.mountAll();
    }
    failures.forEach(davit::report);
    return failures.isEmpty() ? 0 : 1;
  }

  private void mount(ObjectRef claim, Path target) {
    MountOptions plain = MountOptions.defaults().withReadOnly(readOnly);
    Integer group = fsGroup;
    MountOptions options =
        group == null ? plain : DavitCommand.checked(() -> plain.withFsGroup(group));
    BootUnit unit = new BootUnit(target);
    String unitText =
        persist ? DavitCommand.checked(() -> unit.prepare(davit, claim, options)) : "";
    try (Progress progress = new Progress(davit, "mounting " + claim);
        Claims claims = progress.open(davit.builder())) {
      claims.mount(claim, target, options);
      progress.changed(mounted(claim, target));
      if (persist) {
        unit.install(unitText);
        progress.changed(unit.file() + " mounts it at boot");
      }
    }
  }

  /** Returns the line that says that a claim has been mounted. */
  static String mounted(ObjectRef claim, Path target) {
    return "claim " + claim + " mounted at " + target;
  }

  /** Checks the {@code --mount} of another command, before that command changes anything. */
  static void refuseFile(Path folder) {
    if (Files.exists(folder) && !Files.isDirectory(folder)) {
      throw new InputException(ErrorKind.INVALID, "--mount: " + folder + " is not a directory");
    }
  }
}
