package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.Archives;
import io.davit.core.claims.ImportOptions;
import io.davit.core.claims.InputException;
import io.davit.core.internal.archive.DeviceBytes;
import io.davit.core.internal.archive.FileTree;
import io.davit.core.internal.archive.StreamStart;
import io.davit.core.internal.archive.VolumeContent;
import io.davit.core.internal.catalog.Transfers.Transfer;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Exports and imports claims, each through a mount of its own. */
public final class CatalogArchives implements Archives {
  private static final String GO_ON = "repeat it with --restart, which erases the volume first";

  private final CatalogVolumes volumes;
  private final Consumer<String> notices;
  private final Volumes view;
  private final ClaimBinder binder;
  private final Transfers transfers;
  private final boolean privileged;

  public CatalogArchives(CatalogVolumes volumes, Consumer<String> notices) {
    this.volumes = volumes;
    this.notices = notices;
    view = volumes.runtime().withNotices(notices);
    binder = new ClaimBinder(volumes);
    transfers = new Transfers(volumes, notices);
    privileged = RoutedVolumes.hostOf(volumes.runtime()).privileged();
  }

  /** Mounts a claim, unless an import is writing to it. */
  public void mount(ObjectRef ref, Path target, MountOptions options) {
    transfers.clearLeftovers();
    volumes.whileLocked(
        Key.claim(ref),
        () -> {
          transfers.admitUserOf(binder.bound(ref));
          binder.mount(view, ref, target, options);
        });
  }

  @Override
  public void exportClaim(ObjectRef ref, OutputStream out) {
    ClaimObject claim = binder.bound(ref);
    Volume volume = binder.volume(claim);
    try (Transfer transfer = transfers.beginExport()) {
      // Without root a mount is a link, which cannot be read-only.
      mount(ref, transfer.target(), MountOptions.defaults().withReadOnly(privileged));
      Optional<String> before = writer(claim, transfer);
      before.ifPresent(writer -> notOnePointInTime(ref, "is " + writer));
      boolean steady = content(volume, transfer, OptionalLong.empty()).writeTo(out);
      if (before.isEmpty()) {
        writer(claim, transfer)
            .map(writer -> "is " + writer)
            .or(() -> steady ? Optional.empty() : Optional.of("changed while it was read"))
            .ifPresent(why -> notOnePointInTime(ref, why));
      }
    } catch (IOException e) {
      throw failure("export", e);
    }
  }

  @Override
  public void exportSnapshot(ObjectRef claim, String snapshot, OutputStream out) {
    transfers.clearLeftovers();
    try (Transfer transfer = transfers.beginSnapshotExport()) {
      VolumeSpec request = restoreRequest(claim, snapshot, transfer.name());
      Volume volume = Polling.toTheEnd(() -> volumes.provision(view, request));
      // A copy of a running file system has a journal to replay, which takes a writer.
      view.mount(volume, transfer.target(), MountOptions.defaults());
      content(volume, transfer, OptionalLong.empty()).writeTo(out);
    } catch (IOException e) {
      throw failure("export", e);
    }
  }

  @Override
  public void importInto(ObjectRef ref, InputStream in, ImportOptions options) {
    transfers.clearLeftovers();
    ClaimObject claim = binder.bound(ref);
    Volume volume = binder.volume(claim);
    if (volume.readOnly()) {
      throw new InputException(ErrorKind.INVALID, "claim " + ref + " can only be read");
    }
    if (options.rawSizeBytes().isPresent() && volume.volumeMode() != VolumeMode.BLOCK) {
      throw new InputException(
          ErrorKind.INVALID, "a raw size is given, but claim " + ref + " holds files");
    }
    try (Transfer transfer = transfers.beginImport(claim)) {
      VolumeContent content = content(volume, transfer, options.rawSizeBytes());
      StreamStart start = checkedStart(in, content);
      volumes.whileLocked(Key.claim(ref), () -> mountAlone(claim, transfer));
      boolean empty = content.isEmpty();
      if (!empty && !(options.restart() && transfers.isUnfinished(claim))) {
        throw notEmpty(claim);
      }
      transfers.markUnfinished(claim);
      try {
        if (!empty) {
          content.erase();
        }
        content.readFrom(start.whole());
      } catch (IOException | StorageException e) {
        notices.accept("the import into claim " + ref + " did not finish: " + GO_ON);
        throw e;
      }
      transfers.markFinished(claim);
      noteOtherGroup(volume, transfer.target());
    } catch (IOException e) {
      throw failure("import", e);
    }
  }

  /** Asks for a volume like the snapshot's source, which belongs to no claim. */
  private VolumeSpec restoreRequest(ObjectRef claim, String snapshotName, String volumeName) {
    try {
      ObjectRef ref = ObjectRef.of(claim.namespace(), snapshotName);
      StoredSnapshot stored = new CopySources(volumes).ready(ref);
      Optional<ObjectRef> origin = volumes.catalog().snapshot(ref).flatMap(SnapshotObject::claim);
      if (!origin.equals(Optional.of(claim))) {
        throw ErrorKind.INVALID.error(
            "snapshot %s was taken of %s, not of claim %s",
            ref, origin.map(other -> "claim " + other).orElse("another volume"), claim);
      }
      return new CopySources(volumes).temporary(stored, volumeName);
    } catch (StorageException refusal) {
      throw new InputException(refusal);
    }
  }

  private static StreamStart checkedStart(InputStream in, VolumeContent content)
      throws IOException {
    try {
      StreamStart start = new StreamStart(in);
      content.requireKind(start);
      return start;
    } catch (StorageException refusal) {
      throw new InputException(refusal);
    }
  }

  private void mountAlone(ClaimObject claim, Transfer transfer) {
    ClaimObject now = binder.bound(claim.ref());
    if (!now.uid().equals(claim.uid()) || !now.volumeName().equals(claim.volumeName())) {
      throw ErrorKind.BUSY.error(
          "claim %s was changed by another command; run this one again", claim.ref());
    }
    volumes.catalog().moves.refuseBeforeSwap(claim);
    CatalogVolumeRecord record =
        new CatalogVolumeRecord(volumes, binder.volumeOf(claim), false).prepared();
    Optional<String> user =
        Stream.concat(record.mounts().stream(), targets(record.volume(), true))
            .filter(path -> !path.equals(transfer.target()))
            .map(path -> "mounted at " + path)
            .findFirst()
            .or(() -> attachment(record));
    if (user.isPresent()) {
      throw ErrorKind.IN_USE.error(
          "claim %s is %s, and an import must be its only user", claim.ref(), user.get());
    }
    binder.mount(view, claim.ref(), transfer.target(), MountOptions.defaults());
  }

  private Optional<String> writer(ClaimObject claim, Transfer transfer) {
    CatalogVolumeRecord record = new CatalogVolumeRecord(volumes, binder.volumeOf(claim), false);
    return targets(record.volume(), false)
        .filter(path -> !path.equals(transfer.target()))
        .map(path -> "mounted at " + path)
        .findFirst()
        .or(() -> attachment(record));
  }

  private Stream<Path> targets(Volume volume, boolean readersToo) {
    return new VolumeUsers(volumes, volume).targets(readersToo);
  }

  private static Optional<String> attachment(CatalogVolumeRecord record) {
    return record.attachedNodes().stream().findFirst().map(node -> "attached to " + node);
  }

  private void notOnePointInTime(ObjectRef claim, String why) {
    notices.accept(
        "claim %s %s, so this export is not one point in time: stop its writers, or take a snapshot and export with --snapshot"
            .formatted(claim, why));
  }

  private StorageException notEmpty(ClaimObject claim) {
    return transfers.isUnfinished(claim)
        ? ErrorKind.ALREADY_EXISTS.error(
            "the last import into claim %s did not finish: %s", claim.ref(), GO_ON)
        : ErrorKind.ALREADY_EXISTS.error(
            "claim %s is not empty, and was left as it is: import into a new claim", claim.ref());
  }

  /** Pods reach such a volume through its own group, which an archive of another does not name. */
  private void noteOtherGroup(Volume volume, Path root) throws IOException {
    String own = volume.annotations().get(Volume.GROUP_ID_ANNOTATION);
    if (own != null && volume.volumeMode() == VolumeMode.FILESYSTEM) {
      String group = Files.getAttribute(root, "unix:gid").toString();
      if (!group.equals(own)) {
        notices.accept(
            "the archive gave the top directory the group %s, and this volume's own is %s: to let its users in, mount it and run chown -Rh --from=:%1$s :%2$s on it"
                .formatted(group, own));
      }
    }
  }

  private VolumeContent content(Volume volume, Transfer transfer, OptionalLong rawSizeBytes) {
    return volume.volumeMode() == VolumeMode.BLOCK
        ? new DeviceBytes(transfer.target(), rawSizeBytes)
        : new FileTree(transfer.target(), volume.sizeBytes(), privileged, notices);
  }

  private static StorageException failure(String work, IOException cause) {
    String reason =
        Thread.currentThread().isInterrupted() ? "it was interrupted" : cause.toString();
    return (reason.contains("No space left") ? ErrorKind.NO_ROOM : ErrorKind.FAILED)
        .error("the %s failed: %s", work, reason.replace("java.io.IOException: ", ""))
        .withCause(cause);
  }
}
