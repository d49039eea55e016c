package io.davit.core.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Volumes;
import io.davit.core.internal.host.FileLocks;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.TreeWalk;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * What exports, imports and copies between back ends keep in the home.
 *
 * <p>Each has a folder in {@code transfers} with its mount, and a lock that ends with its process.
 * So a folder whose lock is free was left by a kill. A file in {@code imports} marks a claim whose
 * import has begun to write and has not finished.
 */
final class Transfers {
  private static final String IMPORT = "import-";
  private static final String SCRATCH = "scratch";

  /** A transfer of this kind may have a volume of the same name. */
  private static final String SNAPSHOT = "export-snapshot-";

  /** One of the two mounts of a copy, which a {@link VolumeGate} lets pass. */
  private static final String COPY = "copy-";

  /**
   * Has the volume that a {@link ClaimFill} makes, until a claim has it. Like {@link #SNAPSHOT} it
   * sorts after {@link #COPY}, so that a leftover volume is unmounted before it is deleted.
   */
  private static final String FILL = "fill-";

  /** The time limit for each step of clearing up, which delays an unrelated command. */
  private static final Duration LEFTOVER_LIMIT = Duration.ofSeconds(30);

  private final CatalogVolumes volumes;
  private final Consumer<String> notices;
  private final FileLocks locks;
  private final Path folders;
  private final Path marks;

  Transfers(CatalogVolumes volumes, Consumer<String> notices) {
    this.volumes = volumes;
    this.notices = notices;
    locks = RoutedVolumes.hostOf(volumes.runtime()).locks();
    folders = volumes.runtime().home().resolve("transfers");
    marks = volumes.runtime().home().resolve("imports");
  }

  /** One export, import or part of a copy. Closing it removes its mount and its volume. */
  final class Transfer implements AutoCloseable {
    private final String name;
    private final FileLock held;
    private final Volumes view;

    private Transfer(String name, FileLock held, Volumes view) {
      this.name = name;
      this.held = held;
      this.view = view.withNotices(notices);
    }

    String name() {
      return name;
    }

    Path target() {
      return folders.resolve(name).resolve("mount");
    }

    VolumeGate gate() {
      return new VolumeGate(volumes, name);
    }

    /** Returns a folder for the files that a copy needs while it runs. */
    Path scratch() {
      return PrivateFiles.createDirectories(folders.resolve(name).resolve(SCRATCH));
    }

    @Override
    public void close() {
      // An interrupt that has ended the transfer must not end this too.
      boolean interrupted = Thread.interrupted();
      try {
        // This one says nothing if the transfer has unmounted already.
        view.node().unmount(target());
        if (name.startsWith(SNAPSHOT)) {
          volumes.delete(view, name);
        } else if (name.startsWith(FILL)) {
          gate().remove();
          String volume = name.substring(FILL.length());
          if (volumes.catalog().volume(volume).flatMap(VolumeObject::claim).isEmpty()) {
            volumes.delete(view, volume);
          }
        }
        PrivateFiles.delete(target());
        removeScratch(folders.resolve(name).resolve(SCRATCH));
        PrivateFiles.delete(folders.resolve(name));
      } catch (StorageException failure) {
        notices.accept(
            "%s is not cleared away yet (%s); the next export, import, mount or delete tries again"
                .formatted(name, failure.getMessage()));
      } finally {
        locks.release(held);
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
      }
    }
  }

  /** Returns how the targets of copies begin, as the mount table spells them. */
  static String copyPrefix(CatalogVolumes volumes) {
    return volumes.runtime().home().resolve("transfers").resolve(COPY).toString();
  }

  /** Returns whether a target is that of a copy which is running, and will unmount it itself. */
  boolean isOfRunningCopy(Path target) {
    if (!target.toString().startsWith(copyPrefix(volumes))) {
      return false;
    }
    Optional<FileLock> free = hold(folders.relativize(target).getName(0).toString());
    free.ifPresent(locks::release);
    return free.isEmpty();
  }

  Transfer beginFill(String volumeName) {
    return begin(FILL + volumeName).orElseThrow();
  }

  /** Returns the keys of the gates that fills may have closed, by the volume that each makes. */
  Map<String, String> fills() {
    return PrivateFiles.list(folders).stream()
        .map(PrivateFiles::name)
        .filter(name -> name.startsWith(FILL))
        .collect(Collectors.toMap(name -> name.substring(FILL.length()), name -> name));
  }

  Transfer beginCopy() {
    return begin(COPY + UUID.randomUUID()).orElseThrow();
  }

  Transfer beginExport() {
    return begin("export-" + UUID.randomUUID()).orElseThrow();
  }

  Transfer beginSnapshotExport() {
    return begin(SNAPSHOT + UUID.randomUUID()).orElseThrow();
  }

  Transfer beginImport(ClaimObject claim) {
    return begin(IMPORT + claim.uid()).orElseThrow(() -> importing(claim));
  }

  /** Refuses a claim that an import is writing to, and tells of one that an import left in part. */
  void admitUserOf(ClaimObject claim) {
    if (Files.exists(folders.resolve(IMPORT + claim.uid()))) {
      locks.release(hold(IMPORT + claim.uid()).orElseThrow(() -> importing(claim)));
    }
    if (isUnfinished(claim)) {
      notices.accept("the last import into claim " + claim.ref() + " did not finish");
    }
  }

  /** Removes the mounts and volumes of killed transfers, and the marks of deleted claims. */
  void clearLeftovers() {
    for (Path folder : PrivateFiles.list(folders)) {
      String name = PrivateFiles.name(folder);
      hold(name)
          .map(held -> new Transfer(name, held, volumes.runtime().withTimeout(LEFTOVER_LIMIT)))
          .ifPresent(Transfer::close);
    }
    for (Path mark : PrivateFiles.list(marks)) {
      Optional<String> claim = PrivateFiles.readText(mark);
      if (claim.isPresent()
          && volumes
              .catalog()
              .claim(ObjectRef.parse(claim.get()))
              .map(this::markOf)
              .filter(mark::equals)
              .isEmpty()) {
        PrivateFiles.delete(mark);
      }
    }
  }

  boolean isUnfinished(ClaimObject claim) {
    return Files.exists(markOf(claim));
  }

  void markUnfinished(ClaimObject claim) {
    PrivateFiles.write(markOf(claim), claim.ref().toString().getBytes(UTF_8));
  }

  void markFinished(ClaimObject claim) throws IOException {
    PrivateFiles.delete(markOf(claim));
    // A mark that came back after a power cut would let a restart erase the finished volume.
    PrivateFiles.sync(marks);
  }

  /** A restore gives the claim another volume, which the mark must not outlast. */
  private Path markOf(ClaimObject claim) {
    return marks.resolve(Names.digest(claim.uid() + " " + claim.volumeName().orElse(""), 32));
  }

  private Optional<Transfer> begin(String name) {
    Optional<FileLock> held = hold(name);
    try {
      held.ifPresent(lock -> PrivateFiles.createDirectories(folders.resolve(name)));
    } catch (StorageException failure) {
      held.ifPresent(locks::release);
      throw failure;
    }
    return held.map(lock -> new Transfer(name, lock, volumes.runtime()));
  }

  private static void removeScratch(Path folder) {
    try {
      if (Files.exists(folder)) {
        TreeWalk.walk(folder, (entry, attributes) -> Files.delete(entry));
      }
    } catch (IOException e) {
      throw PrivateFiles.failure("remove", folder, e);
    }
  }

  private Optional<FileLock> hold(String name) {
    return locks.tryHold("the transfer " + name);
  }

  private static StorageException importing(ClaimObject claim) {
    return ErrorKind.BUSY.error(
        "an import into claim %s is running: let it end first", claim.ref());
  }
}
