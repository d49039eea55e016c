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
import io.davit.core.internal.archive.ArchiveRules;
import io.davit.core.internal.archive.DeviceBytes;
import io.davit.core.internal.archive.FileTree;
import io.davit.core.internal.archive.StreamStart;
import io.davit.core.internal.archive.VolumeContent;
import io.davit.core.internal.catalog.Transfers.Transfer;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Exports and imports claims, each through a mount of its own. */
public final class CatalogArchives implements Archives {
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
      VolumeContent content = content(volume, transfer, OptionalLong.empty());
      new ArchiveRules(ref, notices)
          .export(() -> writer(claim, transfer), () -> content.writeTo(out));
    } catch (IOException e) {
      throw ArchiveRules.failure("export", e);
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
      throw ArchiveRules.failure("export", e);
    }
  }

  @Override
  public void importInto(ObjectRef ref, InputStream in, ImportOptions options) {
    transfers.clearLeftovers();
    ClaimObject claim = binder.bound(ref);
    Volume volume = binder.volume(claim);
    ArchiveRules rules = new ArchiveRules(ref, notices);
    rules.checkImport(volume.readOnly(), volume.volumeMode(), options);
    try (Transfer transfer = transfers.beginImport(claim)) {
      VolumeContent content = content(volume, transfer, options.rawSizeBytes());
      StreamStart start = ArchiveRules.checkedStart(in, content);
      volumes.whileLocked(Key.claim(ref), () -> mountAlone(claim, transfer));
      rules.fill(
          content,
          start,
          options.restart(),
          transfers.isUnfinished(claim),
          () -> transfers.markUnfinished(claim));
      transfers.markFinished(claim);
      if (volume.volumeMode() == VolumeMode.FILESYSTEM) {
        rules.noteOtherGroup(
            volume.annotations().getOrDefault(Volume.GROUP_ID_ANNOTATION, ""), transfer.target());
      }
    } catch (IOException e) {
      throw ArchiveRules.failure("import", e);
    }
  }

  /** Asks for a volume like the snapshot's source, which belongs to no claim. */
  private VolumeSpec restoreRequest(ObjectRef claim, String snapshotName, String volumeName) {
    try {
      ObjectRef ref = ObjectRef.of(claim.namespace(), snapshotName);
      StoredSnapshot stored = new CopySources(volumes).ready(ref);
      Optional<ObjectRef> origin = volumes.catalog().snapshot(ref).flatMap(SnapshotObject::claim);
      if (!origin.equals(Optional.of(claim))) {
        throw ClaimRefusals.strangeSnapshot(ref, origin, claim);
      }
      return new CopySources(volumes).temporary(stored, volumeName);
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
      throw new ArchiveRules(claim.ref(), notices).notAlone(user.get());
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

  private VolumeContent content(Volume volume, Transfer transfer, OptionalLong rawSizeBytes) {
    return volume.volumeMode() == VolumeMode.BLOCK
        ? new DeviceBytes(transfer.target(), rawSizeBytes)
        : new FileTree(transfer.target(), volume.sizeBytes(), privileged, notices);
  }
}
