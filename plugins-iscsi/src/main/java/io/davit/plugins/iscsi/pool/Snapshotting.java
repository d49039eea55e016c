package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.FindSnapshotRequest;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotLister;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.Volume;
import io.davit.api.host.Host;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Takes, lists and deletes snapshots. Each is a file of its own in its source's pool. */
public final class Snapshotting implements Snapshotter, SnapshotLister {
  private static final String DRIVER = "iscsi.davit.io";

  private final Host host;
  private final TargetHosts hosts;

  @Inject
  Snapshotting(Host host, TargetHosts hosts) {
    this.host = host;
    this.hosts = hosts;
  }

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    OriginalVolume source = sourceOf(request);
    PoolSnapshot snapshot = snapshotOf(request, source.volume());
    Survey made = Pool.retrying(request, () -> take(request, source, snapshot));
    return describe(snapshot.id(), snapshot.requireWhole(made), request.volume());
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    if (request.recall(CopyJob.BEGUN).isPresent()) {
      OriginalVolume source = sourceOf(request);
      PoolSnapshot snapshot = snapshotOf(request, source.volume());
      Pool.retrying(
          request,
          () -> {
            new CopyJob(snapshot.pool(), snapshot.id(), source).drop();
            return snapshot.remove();
          });
    }
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    Pool.retrying(request, hosts.get(request)::remove);
  }

  @Override
  public List<ListedVolume> listSnapshots(ListRequest request) {
    Pool pool = hosts.pool(ClassSettings.of(request.parameters()).host(), request);
    String prefix = PoolSnapshot.idFor(host.installationId(), "");
    List<ListedVolume> listed = new ArrayList<>();
    pool.volumes(prefix)
        .forEach(
            (id, whole) -> {
              ListedVolume snapshot =
                  ListedVolume.of(PoolVolume.handleOf(id), id.substring(prefix.length()));
              listed.add(
                  whole
                      ? snapshot
                      : snapshot.withDamage(
                          "its copy or its delete has not ended, or its file or record has gone or was cut"));
            });
    return listed;
  }

  @Override
  public boolean snapshotExists(SnapshotRequest request) {
    return PoolSnapshot.wholeIn(hosts.get(request).survey()).isPresent();
  }

  @Override
  public Optional<Snapshot> findSnapshot(FindSnapshotRequest request) {
    if (!PoolSnapshot.isHandle(request.handle())) {
      return Optional.empty();
    }
    HostSettings settings = ClassSettings.of(request.parameters()).host();
    Survey survey = hosts.pool(settings, request).survey(PoolSnapshot.idOf(request.handle()));
    return PoolSnapshot.wholeIn(survey)
        .map(
            record -> {
              Volume.Builder source =
                  Volume.builder(DRIVER)
                      .handle(PoolVolume.handleOf(record.sourceId()))
                      .sizeBytes(record.sizeBytes())
                      .volumeMode(record.mode())
                      .attributes(settings.toAttributes())
                      .attribute(HostSettings.POOL_ID, survey.poolId());
              record.fsType().ifPresent(source::fsType);
              return describe(survey.id(), record, source.build());
            });
  }

  private static Survey take(
      TakeSnapshotRequest request, OriginalVolume source, PoolSnapshot snapshot) {
    Pool pool = snapshot.pool();
    CopyJob job = new CopyJob(pool, snapshot.id(), source);
    Survey survey = snapshot.survey();
    Optional<SnapshotRecord> found = PoolSnapshot.recordIn(survey);
    if (found.isPresent()) {
      if (!found.get().wwid().equals(source.name())) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "%s has a snapshot %s of another volume", pool, request.name());
      }
      return job.resumePlacing(survey);
    }
    // Even a reflink takes room, as soon as its source is written.
    CopyStatus whole =
        job.advance(
            survey,
            bytes -> bytes,
            () -> pool.checkRoom(survey, Sizes.MIB),
            new CopyJob.Notes(request::recall, request::remember));
    Volume volume = request.volume();
    SnapshotRecord record =
        new SnapshotRecord(
            source.id(),
            source.name(),
            whole.sizeBytes(),
            volume.volumeMode(),
            volume.fsType(),
            whole.writtenAt());
    return job.place(pool.changing(snapshot.id(), survey), record.toText());
  }

  private OriginalVolume sourceOf(TakeSnapshotRequest request) {
    return new OriginalVolume(hosts.getExactly(request, "snapshotted"), request);
  }

  private PoolSnapshot snapshotOf(TakeSnapshotRequest request, PoolVolume source) {
    return new PoolSnapshot(
        source.pool(), PoolSnapshot.idFor(host.installationId(), request.name()), source.poolId());
  }

  private static Snapshot describe(String id, SnapshotRecord record, Volume source) {
    return Snapshot.builder(PoolVolume.handleOf(id), source, record.takenAt())
        .sizeBytes(record.sizeBytes())
        .build();
  }
}
