package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.Node;
import io.davit.core.Unmounted;
import io.davit.core.claims.Claims;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "unmount",
    description = "Unmount a directory or a claim, and remove its boot unit.")
final class UnmountCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(
      index = "0",
      paramLabel = "DIR|CLAIM",
      description = "Where a volume is mounted, or a claim to unmount everywhere on this machine.")
  private String name;

  @Option(
      names = "--keep-unit",
      description = "Let the unit from mount --persist mount it again at boot.")
  private boolean keepUnit;

  @Override
  public void run() {
    try (Progress progress = new Progress(davit, "unmounting " + name);
        Claims claims = progress.open(davit.builder())) {
      Unmounted first = unmount(claims.runtime(), Path.of(name), progress);
      boolean found = first.wasMounted();
      // A path that was a target, as before a reboot, is never taken for a claim.
      if (!found && first.target().isEmpty()) {
        for (Path target : targetsOfClaim(claims)) {
          found |= unmount(claims.runtime(), target, progress).wasMounted();
        }
      }
      if (!found) {
        progress.changed("nothing is mounted at " + name);
      }
    }
  }

  private Unmounted unmount(Davit runtime, Path target, Progress progress) {
    Node node = runtime.withNotices(progress::notice).node();
    Unmounted result = node.unmount(target);
    if (result.wasMounted()) {
      progress.changed(target + " is unmounted");
    }
    // A boot unit is named after the path on record, which may not be the one that was given.
    for (Path path : Stream.concat(Stream.of(target), result.target().stream()).toList()) {
      BootUnit unit = new BootUnit(path);
      if (!keepUnit && unit.belongsTo(runtime.home())) {
        unit.stop();
        // One of the unit's retries may have mounted it meanwhile.
        node.unmount(path);
        unit.remove();
        progress.changed(unit.file() + " removed");
      }
    }
    return result;
  }

  private List<Path> targetsOfClaim(Claims claims) {
    if (name.startsWith("/")) {
      return List.of();
    }
    // The name may be a path that is no valid claim name, so it is compared and not parsed.
    String wanted = name.contains("/") ? name : namespace.name() + "/" + name;
    Optional<ObjectRef> claim =
        claims.list().stream().filter(ref -> ref.toString().equals(wanted)).findFirst();
    if (claim.isEmpty()) {
      return List.of();
    }
    try {
      return claims.targets(claim.get());
    } catch (StorageException e) {
      // A claim that is still Pending has no volume.
      if (e.kind() != ErrorKind.NOT_FOUND) {
        throw e;
      }
      return List.of();
    }
  }
}
