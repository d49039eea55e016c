package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.MountOptions;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "mount", description = "Mount a claim's volume at a directory.")
final class MountCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String name;

  @Parameters(
      index = "1",
      paramLabel = "DIR",
      description = "It is created; for a Block volume, a file.")
  private Path target;

  @Option(names = "--read-only", description = "Allow no writes through this mount.")
  private boolean readOnly;

  @Option(
      names = "--fs-group",
      paramLabel = "GID",
      description = "Make the files usable by this group, if the plugin can.")
  private @Nullable Integer fsGroup;

  @Option(names = "--persist", description = "Add a systemd unit that mounts it at boot.")
  private boolean persist;

  @Override
  public void run() {
    ObjectRef claim = namespace.ref(name);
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
