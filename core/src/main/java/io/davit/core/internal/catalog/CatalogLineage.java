package io.davit.core.internal.catalog;

import io.davit.core.VolumeSpec;
import io.davit.core.internal.node.MountSurvey;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Lineage;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A claim's source and snapshots, as the catalog has them. */
record CatalogLineage(CatalogVolumes volumes, ClaimObject claim) implements Lineage {
  @Override
  public VolumeSpec withSource(VolumeSpec request, Key source) {
    return new CopySources(volumes).withSource(request, source);
  }

  @Override
  public List<SnapshotObject> snapshots() {
    return volumes.catalog().list(Kind.SNAPSHOT).stream()
        .map(SnapshotObject::new)
        .filter(snapshot -> snapshot.claim().equals(Optional.of(claim.ref())))
        .toList();
  }

  @Override
  public List<String> lines() {
    Catalog catalog = volumes.catalog();
    List<String> lines = new ArrayList<>(mountLines());
    MountFailures.describe(claim).ifPresent(lines::add);
    catalog
        .moves
        .find(claim.ref())
        .ifPresent(move -> lines.add(catalog.moves.view(move).describe()));
    claim.volumeName().flatMap(catalog::request).flatMap(this::origin).ifPresent(lines::add);
    for (VolumeSpec request : catalog.intents.of(claim.ref())) {
      if (request.claimUid().equals(Optional.of(claim.uid()))) {
        CopyProblems.unfinished(catalog, request).ifPresent(copy -> lines.add(copy.message()));
      }
    }
    return lines;
  }

  private List<String> mountLines() {
    return MountSurvey.of(
            volumes.runtime(),
            volume -> claim.volumeName().equals(Optional.of(volume.name())),
            false)
        .stream()
        .map(
            mount ->
                mount
                    .problem()
                    .map(why -> "its mount at %s is broken: %s".formatted(mount.target(), why))
                    .orElse("it is mounted at " + mount.target() + ", which answers"))
        .toList();
  }

  /** The volume's own request tells, since a restore in place leaves the claim's spec as it was. */
  private Optional<String> origin(VolumeSpec request) {
    return request
        .sourceSnapshot()
        .map(
            source ->
                "it was restored from snapshot %s of %s"
                    .formatted(source.name(), Statuses.time(source.takenAt())))
        .or(
            () ->
                request
                    .sourceVolume()
                    .map(source -> claim.dataSource().orElse(Key.volume(source.name())))
                    .map(source -> "it began as a clone of " + source));
  }
}
