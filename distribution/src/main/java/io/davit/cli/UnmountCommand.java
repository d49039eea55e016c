package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.DavitListener;
import io.davit.core.Operation;
import io.davit.core.OperationEvent;
import io.davit.core.Volumes;
import io.davit.core.claims.Claims;
import io.davit.core.internal.node.MountOperations;
import io.davit.core.internal.node.VolumeMounts;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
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

  /** The paths on record of the targets just unmounted. Boot units are named after those. */
  private final List<Path> released = new ArrayList<>();

  @Override
  public void run() {
    DavitBuilder builder = davit.builder();
    builder.listener(
        new DavitListener() {
          @Override
          public void operationEnded(OperationEvent event) {
            if (event.operation() == Operation.UNMOUNT) {
              released.add(Path.of(event.subject()));
            }
          }
        });
    try (Progress progress = new Progress(davit, "unmounting " + name);
        Claims claims = progress.open(builder)) {
      Path path = Path.of(name);
      boolean found = unmount(claims.runtime(), path, progress);
      // A path that was a target, as before a reboot, is never taken for a claim.
      if (!found && released.isEmpty()) {
        for (Path target : targetsOfClaim(claims)) {
          found |= unmount(claims.runtime(), target, progress);
        }
      }
      if (!found) {
        progress.changed(MountOperations.NOTHING_MOUNTED + name);
      }
    }
  }

  /** Returns whether anything was mounted there. */
  private boolean unmount(Davit runtime, Path target, Progress progress) {
    released.clear();
    AtomicBoolean found = new AtomicBoolean(true);
    Volumes view =
        runtime.withNotices(
            notice -> {
              if (notice.startsWith(MountOperations.NOTHING_MOUNTED)) {
                found.set(false);
              } else {
                progress.notice(notice);
              }
            });
    view.unmount(target);
    boolean wasMounted = found.get();
    if (wasMounted) {
      progress.changed(target + " is unmounted");
    }
    for (Path path : Stream.concat(Stream.of(target), released.stream()).toList()) {
      BootUnit unit = new BootUnit(path);
      if (!keepUnit && unit.belongsTo(runtime.home())) {
        unit.stop();
        // One of the unit's retries may have mounted it meanwhile.
        view.unmount(path);
        unit.remove();
        progress.changed(unit.file() + " removed");
      }
    }
    return wasMounted;
  }

  private List<Path> targetsOfClaim(Claims claims) {
    if (name.startsWith("/")) {
      return List.of();
    }
    String wanted = name.contains("/") ? name : namespace.name() + "/" + name;
    Optional<ObjectRef> claim =
        claims.list().stream().filter(ref -> ref.toString().equals(wanted)).findFirst();
    if (claim.isEmpty()) {
      return List.of();
    }
    Volume volume;
    try {
      volume = claims.volume(claim.get());
    } catch (StorageException e) {
      // A claim that is still Pending has no volume.
      if (e.kind() != ErrorKind.NOT_FOUND) {
        throw e;
      }
      return List.of();
    }
    VolumeMounts mounts = VolumeMounts.of(claims.runtime());
    mounts.recover(volume);
    return mounts.targetsOf(volume.name(), volume.handle());
  }
}
