package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ObjectRef;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.lifecycle.HandWrittenVolume;
import io.davit.core.internal.lifecycle.NameGuard;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.objects.VolumeSpecs;
import io.davit.core.internal.volumes.InlineKeys;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** One row of the table {@code intents}. Its user holds the catalog's lock on the volume. */
final class CatalogIntent extends RowIntent {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final VolumeSpec request;

  CatalogIntent(CatalogVolumes volumes, VolumeSpec request) {
    super(volumes.clock());
    this.volumes = volumes;
    this.request = request;
    catalog = volumes.catalog();
  }

  VolumeSpec request() {
    return request;
  }

  /** Returns whether finishing it gives the volume that is wanted now. */
  boolean canBecome(VolumeSpec wanted) {
    return !isAbandoning()
        && comparable(request).equals(comparable(MachinePlace.narrow(wanted, volumes.runtime())));
  }

  @Override
  public Map<String, String> choices() {
    return catalog.intents.choices(request.name());
  }

  @Override
  public void remember(String key, String value) {
    catalog.intents.remember(request.name(), key, value);
  }

  @Override
  public boolean hasNewName() {
    return !NameGuard.isNeeded(request, this);
  }

  @Override
  public Optional<String> reasonToKeep() {
    // No volume was written by hand for one that only a move or a restore knows the name of.
    Optional<ObjectRef> claim =
        request.claimUid().filter(request.name()::endsWith).flatMap(uid -> request.claim());
    Stream<VolumeObject> forTheClaim =
        claim.stream()
            .flatMap(
                ref ->
                    Stream.concat(
                        catalog.volumesOf(ref).stream().filter(this::mayStandIn),
                        catalog.claim(ref).flatMap(volumes::existingFor).stream()));
    return Stream.concat(
            forTheClaim.map(volume -> reasonToKeep(volume, true)),
            volumes.search().mentioning(request.name()).stream()
                .map(volume -> reasonToKeep(volume, false)))
        .flatMap(Optional::stream)
        .findFirst();
  }

  @Override
  public void end() {
    catalog.intents.drop(request.name());
    // One that is kept or forgotten still holds its source. The hold goes last: a stray one is
    // reported, but a copy that could go on without its hold might mix two points in time.
    if (request.sourceVolume().isPresent()) {
      volumes
          .runtime()
          .findPlugin(request.provisioner())
          .map(plugin -> CopyHolds.volumeKey(plugin.id(), request.name()))
          .ifPresent(new CopyHolds(volumes.runtime().home())::release);
    }
  }

  /** A copy takes no volume that is only reserved for its name, or that a namesake has left. */
  private boolean mayStandIn(VolumeObject volume) {
    return Copies.sourceOf(request).isEmpty()
        || request.claimUid().equals(Optional.of(volume.claimUid()));
  }

  private Optional<String> reasonToKeep(VolumeObject volume, boolean forTheClaim) {
    return catalog.owns(volume.name())
        ? Optional.empty()
        : new HandWrittenVolume(volume.name(), volume.driver(), volume.handle(), forTheClaim)
            .reasonToKeep(request, volumes.runtime());
  }

  private static JsonNode comparable(VolumeSpec spec) {
    return VolumeSpecs.write(
            spec.toBuilder().parameters(InlineKeys.withoutReferences(spec.parameters())).build())
        .without("groupId");
  }
}
