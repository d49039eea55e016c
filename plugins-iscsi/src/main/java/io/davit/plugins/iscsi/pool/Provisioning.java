package io.davit.plugins.iscsi.pool;

import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.api.host.Secrets;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;

/** Makes, grows, lists and deletes the volumes of a pool. */
public final class Provisioning implements Provisioner, Expander, Lister {
  private final Host host;
  private final TargetHosts hosts;
  private final Secrets secrets;

  @Inject
  Provisioning(Host host, TargetHosts hosts, Secrets secrets) {
    this.host = host;
    this.hosts = hosts;
    this.secrets = secrets;
  }

  @Override
  public void validate(Parameters parameters) {
    ClassSettings.of(parameters);
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return newVolume(request).isNameTaken();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return newVolume(request).createBlank();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    if (NewVolume.wasStarted(request)) {
      newVolume(request).abandon();
    }
  }

  @Override
  public void delete(VolumeRequest request) {
    PoolVolume volume = hosts.getExactly(request, "deleted");
    Pool.retrying(
        request, () -> volume.find().map(survey -> PoolVolume.remove(volume.pool(), survey)));
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    PoolVolume volume = hosts.getExactly(request, "grown");
    long wanted = Sizes.roundUp(request.sizeBytes(), Sizes.MIB);
    return Expansion.pendingOnNode(Pool.retrying(request, () -> grow(volume, wanted)));
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    Pool pool = hosts.pool(ClassSettings.of(request.parameters()).host(), request);
    List<ListedVolume> listed = new ArrayList<>();
    pool.volumes(host.installationId() + "-")
        .forEach(
            (id, whole) -> {
              ListedVolume volume = ListedVolume.of(PoolVolume.handleOf(id), pool.disk(id));
              listed.add(
                  whole
                      ? volume
                      : volume.withDamage(
                          "its file or record has gone, its file was cut, or a copy or a delete has not ended"));
            });
    return listed;
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return hosts.get(request, "looked up").find().filter(PoolVolume::isWhole).isPresent();
  }

  NewVolume newVolume(ProvisionRequest request) {
    return new NewVolume(request, host.installationId(), hosts, secrets);
  }

  private static long grow(PoolVolume volume, long wanted) {
    Pool pool = volume.pool();
    Survey survey = volume.get();
    VolumeRecord before = survey.record().orElseThrow();
    long fileBytes = survey.diskBytes().orElseThrow();
    VolumeRecord record =
        before.withSize(Math.max(wanted, Math.max(fileBytes, before.sizeBytes())));
    pool.checkRoom(survey, record.sizeBytes() - fileBytes);
    pool.server().checkGrowable(record);
    String disk = pool.disk(volume.id());
    pool.save(
        pool.changing(volume.id(), survey)
            .add("need", disk, String.valueOf(before.sizeBytes()))
            .add("grow", disk, String.valueOf(record.sizeBytes())),
        record);
    pool.server().export(record);
    // An initiator may have connected since the first look.
    pool.server().checkGrowable(record);
    return record.sizeBytes();
  }
}
