package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Secrets;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.lun.Portal;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Makes, grows, lists and deletes the volumes of a pool. */
public final class Provisioning implements Provisioner, Expander, Lister {
  /** Remembered just before the first change, so that a class that never worked can be given up. */
  private static final String STARTED = "started";

  private final String installation;
  private final TargetHosts hosts;
  private final Secrets secrets;

  public Provisioning(String installation, TargetHosts hosts, Secrets secrets) {
    this.installation = installation;
    this.hosts = hosts;
    this.secrets = secrets;
  }

  @Override
  public void validate(Parameters parameters) {
    ClassSettings.of(parameters);
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    ClassSettings settings = ClassSettings.of(request.parameters());
    String id = PoolVolume.idFor(installation, request.name());
    Optional<ObjectRef> chapSecret = settings.chapSecret(request);
    VolumeRecord wanted =
        new VolumeRecord(
            id,
            settings.targetName(id),
            randomHex(25),
            request.sizeBytes(Sizes.MIB, smallestSize(request)),
            settings.listen(),
            chapSecret.map(this::chap).orElse(Chap.none(Chap.SESSION)),
            List.of(),
            List.of(),
            false);
    Pool pool = hosts.pool(settings.host(), request);
    Survey made = Pool.retrying(request, () -> make(request, pool, wanted));
    VolumeRecord record = made.record().orElseThrow();

    List<Portal> portals = settings.portals();
    ProvisionResult.Builder result =
        ProvisionResult.builder(PoolVolume.handleOf(id), record.sizeBytes())
            .attributes(settings.host().toAttributes())
            .attribute(HostSettings.POOL_ID, made.poolId())
            .attribute(Lun.TARGET_PORTAL, portals.get(0).toString())
            .attribute(Lun.IQN, record.target())
            .attribute(Lun.LUN, String.valueOf(VolumeRecord.LUN))
            .attribute(Lun.WWID, record.wwid());
    if (portals.size() > 1) {
      result.attribute(Lun.PORTALS, Portal.join(portals.subList(1, portals.size())));
    }
    chapSecret.ifPresent(
        ref -> result.attribute(Lun.CHAP_SESSION, "true").secretRef(SecretUse.MOUNT, ref));
    return result.build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    if (request.recall(STARTED).isPresent()) {
      Pool pool = hosts.pool(ClassSettings.of(request.parameters()).host(), request);
      String id = PoolVolume.idFor(installation, request.name());
      Pool.retrying(request, () -> remove(pool, id, pool.survey(id)));
    }
  }

  @Override
  public void delete(VolumeRequest request) {
    PoolVolume volume = hosts.get(request, "deleted");
    Pool.retrying(
        request, () -> volume.find().map(survey -> remove(volume.pool(), volume.id(), survey)));
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    PoolVolume volume = hosts.get(request, "grown");
    long wanted = Sizes.roundUp(request.sizeBytes(), Sizes.MIB);
    return Expansion.pendingOnNode(Pool.retrying(request, () -> grow(volume, wanted)));
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    Pool pool = hosts.pool(ClassSettings.of(request.parameters()).host(), request);
    return pool.ids(installation + "-").stream()
        .map(id -> ListedVolume.of(PoolVolume.handleOf(id), pool.disk(id)))
        .toList();
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return hosts.get(request, "looked up").find().filter(PoolVolume::isWhole).isPresent();
  }

  /** The file comes before the record, so a record with no file means lost data, not a retry. */
  private static Survey make(ProvisionRequest request, Pool pool, VolumeRecord wanted) {
    String id = wanted.id();
    Survey survey = pool.survey(id);
    if (survey.record().filter(VolumeRecord::deleting).isPresent()) {
      remove(pool, id, survey);
      survey = pool.survey(id);
    }
    if (survey.record().isEmpty()) {
      pool.checkRoom(survey, wanted.sizeBytes());
      pool.server().checkReady(wanted);
      request.remember(STARTED, "true");
      pool.save(
          pool.changing(id, survey)
              .add("name_pool", pool.path(), randomHex(16))
              .add("grow", pool.disk(id), String.valueOf(wanted.sizeBytes())),
          wanted);
      survey = pool.survey(id);
    }
    if (!PoolVolume.isWhole(survey)) {
      throw ErrorKind.NOT_FOUND.error("the file of the volume %s has gone from %s", id, pool);
    }
    VolumeRecord record = survey.record().orElseThrow();
    if (record.sizeBytes() < wanted.sizeBytes()
        || record.chap().isEmpty() != wanted.chap().isEmpty()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "%s has a volume %s with another size or CHAP setting", pool, id);
    }
    if (request.recall(STARTED).isEmpty()) {
      request.remember(STARTED, "true");
    }
    pool.server().export(record);
    return survey;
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
            .add("need", disk)
            .add("grow", disk, String.valueOf(record.sizeBytes())),
        record);
    pool.server().export(record);
    // An initiator may have connected since the first look.
    pool.server().checkGrowable(record);
    return record.sizeBytes();
  }

  /** The record is marked first, so that no node is let in meanwhile, and goes last. */
  private static boolean remove(Pool pool, String id, Survey survey) {
    Script last = pool.changing(id, survey);
    if (survey.record().isPresent()) {
      VolumeRecord record = survey.record().get().markedDeleting();
      if (!record.attachments().isEmpty()) {
        throw ErrorKind.IN_USE.error(
            "the volume is attached to node %s: unmount it there, or use detach --force if that node is dead",
            record.attachments().get(0).node());
      }
      pool.save(last, record);
      pool.server().remove(record);
      last = pool.changing(record);
    }
    pool.run(last.add("destroy", pool.disk(id), pool.file(id, ".record")));
    return true;
  }

  /** mkfs refuses anything smaller, which would only show at the first mount. */
  private static long smallestSize(ProvisionRequest request) {
    if (request.volumeMode() == VolumeMode.BLOCK) {
      return Sizes.MIB;
    }
    return (request.fsType().equals(Optional.of("xfs")) ? 300 : 2) * Sizes.MIB;
  }

  private Chap chap(ObjectRef secret) {
    try {
      return VolumeRecord.checked(Chap.from(secrets.get(secret), Chap.SESSION));
    } catch (StorageException e) {
      throw e.kind() == ErrorKind.INVALID ? e.in("Secret " + secret) : e;
    }
  }

  private static String randomHex(int digits) {
    return Names.digest(UUID.randomUUID().toString(), digits);
  }
}
