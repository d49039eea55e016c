package io.davit.core.internal.catalog;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.StagedVolume;
import io.davit.core.internal.lifecycle.VolumeRecord;
import io.davit.core.internal.node.VolumeMounts;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.AttachmentRecords;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What the catalog knows about a volume that is to go. Each answer is read afresh.
 *
 * @param stored the object as it was when the work began
 * @param anyClaimCounts whether even a claim that has released or only reserved it is in the way. A
 *     CSI client must not decide the fate of a claim's data.
 */
record CatalogVolumeRecord(CatalogVolumes volumes, VolumeObject stored, boolean anyClaimCounts)
    implements VolumeRecord {
  /**
   * Avoids {@link #volume}, so that a volume whose in-tree source no plugin reads can be dropped.
   */
  @Override
  public String name() {
    return stored.name();
  }

  @Override
  public Volume volume() {
    return volumes.read(stored);
  }

  @Override
  public boolean isOwned() {
    return volumes.catalog().owns(name());
  }

  @Override
  public Optional<ObjectRef> claim() {
    Catalog catalog = volumes.catalog();
    return catalog
        .volume(name())
        .flatMap(
            volume ->
                volume
                    .claim()
                    .filter(
                        ref ->
                            anyClaimCounts
                                || (volume.is(Phase.BOUND)
                                    && catalog
                                        .claim(ref)
                                        .filter(ClaimObject::isBeingDeleted)
                                        .isEmpty())));
  }

  @Override
  public List<String> twins() {
    return volumes.search().twinsOf(stored).stream().map(VolumeObject::name).toList();
  }

  @Override
  public List<String> copies() {
    return new CopySources(volumes).readersOf(name());
  }

  @Override
  public List<String> attachedNodes() {
    return attachments().map(records -> records.nodesOf(stored.handle())).orElse(List.of());
  }

  /** Drops the record of its attachments, and returns their nodes. */
  List<String> dropAttachments() {
    List<String> nodes = attachedNodes();
    attachments().ifPresent(records -> records.write(stored.handle(), Map.of()));
    return nodes;
  }

  @Override
  public List<Path> mounts() {
    return Stream.concat(
            VolumeMounts.of(volumes.runtime()).targetsOf(name(), stored.handle()).stream(),
            staged().filter(staged -> staged.targets().isEmpty()).map(StagedVolume::stagingPath))
        .toList();
  }

  @Override
  public void markDeleting(Runnable check) {
    Catalog catalog = volumes.catalog();
    catalog.atomically(
        () -> {
          check.run();
          catalog.editVolume(name(), object -> Statuses.setDeleting(object, true));
        });
  }

  @Override
  public void unmarkDeleting() {
    if (!stored.isBeingDeleted()) {
      volumes.catalog().editVolume(name(), object -> Statuses.setDeleting(object, false));
    }
  }

  /**
   * Does what must not wait inside a transaction: loads the plugin, recovers a lost node record,
   * and unstages a mount that was cut short before it had a target that the user could unmount.
   */
  CatalogVolumeRecord prepared() {
    Davit runtime = volumes.runtime();
    if (stored.driver().flatMap(runtime::findPlugin).isPresent()) {
      VolumeMounts.of(runtime).recover(volume());
    }
    staged()
        .filter(staged -> staged.targets().isEmpty())
        .filter(staged -> staged.stagingPath().startsWith(runtime.home()))
        .forEach(
            staged ->
                runtime
                    .node()
                    .unstage(
                        staged.volume().driver(), staged.volume().handle(), staged.stagingPath()));
    return this;
  }

  /**
   * Attachments are recorded by handle. If several volumes share the handle, the attachments belong
   * to the owned volume, which is the one that CSI clients see.
   */
  private Optional<AttachmentRecords> attachments() {
    Davit runtime = volumes.runtime();
    return stored
        .driver()
        .filter(driver -> isOwned() || twins().isEmpty())
        .flatMap(runtime::findPlugin)
        .map(plugin -> new AttachmentRecords(runtime.home(), plugin.id()));
  }

  private Stream<StagedVolume> staged() {
    return volumes.runtime().node().staged().stream()
        .filter(staged -> staged.volume().name().equals(name()));
  }
}
