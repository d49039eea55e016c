package io.davit.core.internal.cluster;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Lineage;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A claim's source and snapshots, as its namespace shows them. Whether a source that is ready fits
 * the claim, and how far the copy has come, the controller says in events.
 */
final class ClusterLineage implements Lineage {
  private final ClusterApi api;
  private final ClaimObject claim;
  private final List<String> moreLines;
  private final List<SnapshotObject> inNamespace = new ArrayList<>();
  private boolean snapshotsAreHidden;

  ClusterLineage(ClusterApi api, ClaimObject claim, List<String> moreLines) {
    this.moreLines = moreLines;
    this.api = api;
    this.claim = claim;
    try {
      if (api.has(ApiResource.SNAPSHOT)) {
        api.list(ApiResource.SNAPSHOT, claim.ref().namespace())
            .forEach(json -> inNamespace.add(new SnapshotObject(json)));
      }
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      snapshotsAreHidden = true;
    }
  }

  @Override
  public VolumeSpec withSource(VolumeSpec request, Key source) {
    if (source.kind() == Kind.CLAIM) {
      checkClaim(source);
    } else if (!snapshotsAreHidden) {
      checkSnapshot(source);
    }
    return request;
  }

  @Override
  public List<SnapshotObject> snapshots() {
    return inNamespace.stream()
        .filter(snapshot -> snapshot.claim().equals(Optional.of(claim.ref())))
        .toList();
  }

  @Override
  public List<String> lines() {
    List<String> lines = new ArrayList<>(moreLines);
    if (!claim.is(Phase.PENDING)) {
      source().ifPresent(source -> lines.add("its data source is " + source));
    }
    if (snapshotsAreHidden) {
      lines.add(
          "snapshots were not looked at: that needs the right to list %s.%s"
              .formatted(ApiResource.SNAPSHOT.plural(), Kind.SNAPSHOT_GROUP));
    }
    return lines;
  }

  private Optional<Key> source() {
    try {
      return claim.dataSource();
    } catch (StorageException anotherProvisionersSource) {
      return Optional.empty();
    }
  }

  private void checkClaim(Key key) {
    ClaimObject source =
        api.find(ApiResource.CLAIM, key.namespace(), key.name())
            .map(ClaimObject::new)
            .orElseThrow(() -> missing(key));
    if (!source.is(Phase.BOUND)) {
      throw ErrorKind.BUSY.error("%s is %s", key, source.phase());
    }
  }

  private void checkSnapshot(Key key) {
    SnapshotObject source =
        inNamespace.stream()
            .filter(snapshot -> snapshot.name().equals(key.name()))
            .findFirst()
            .orElseThrow(() -> missing(key));
    if (!source.isReady()) {
      throw ErrorKind.BUSY.error(
          "%s is not ready yet%s", key, source.lastFailure().map(": "::concat).orElse(""));
    }
  }

  private static StorageException missing(Key source) {
    return ErrorKind.NOT_FOUND.error("there is no %s", source);
  }
}
