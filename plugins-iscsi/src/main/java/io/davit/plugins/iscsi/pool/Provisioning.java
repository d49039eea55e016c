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
import io.davit.api.host.Host;
import io.davit.api.host.Secrets;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.lun.Portal;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes, grows, lists and deletes the volumes of a pool. */
public final class Provisioning implements Provisioner, Expander, Lister {
  /**
   * The serials of the disks that this intent has set out to make, each remembered just before the
   * first change. A disk with another serial was only found, and is never abandoned.
   */
  private static final String STARTED = "started";

  /** What release 0.1.0 remembered in place of a serial. */
  private static final String ANY_SERIAL = "true";

  /** An earlier try's script may still arrive, so a few of them are kept. */
  private static final int SERIALS_KEPT = 8;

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
    ClassSettings settings = ClassSettings.of(request.parameters());
    // Credentials that a target would misread are refused before its host is asked anything.
    settings.chapSecret(request).ifPresent(this::chap);
    Survey survey =
        hosts
            .pool(settings.host(), request)
            .survey(PoolVolume.idFor(host.installationId(), request.name()));
    return survey.record().isPresent() || survey.diskBytes().isPresent();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    ClassSettings settings = ClassSettings.of(request.parameters());
    String id = PoolVolume.idFor(host.installationId(), request.name());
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
      String id = PoolVolume.idFor(host.installationId(), request.name());
      Pool.retrying(request, () -> undo(request, pool, id));
    }
  }

  @Override
  public void delete(VolumeRequest request) {
    PoolVolume volume = toChange(request, "deleted");
    Pool.retrying(
        request, () -> volume.find().map(survey -> remove(volume.pool(), volume.id(), survey)));
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    PoolVolume volume = toChange(request, "grown");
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
                          "its file or record has gone, its file was cut, or a delete did not end"));
            });
    return listed;
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return hosts.get(request, "looked up").find().filter(PoolVolume::isWhole).isPresent();
  }

  /** A copied volume whose handle or target was edited must not reach either volume's disk. */
  private PoolVolume toChange(VolumeRequest request, String action) {
    PoolVolume volume = hosts.get(request, action);
    String target = Lun.of(request.volume()).target();
    if (!target.endsWith(":" + volume.id())) {
      throw ErrorKind.INVALID.error(
          "volume %s cannot be %s: its handle is %s, but its iqn is another volume's, %s",
          request.volume().name(), action, request.volume().handle(), target);
    }
    return volume;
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
      request.remember(
          STARTED,
          Stream.concat(Stream.of(wanted.serial()), serials(request).stream())
              .distinct()
              .limit(SERIALS_KEPT)
              .collect(Collectors.joining(",")));
      pool.save(
          pool.changing(id, survey)
              .add("need_blank", pool.disk(id))
              .add("name_pool", pool.path(), randomHex(16))
              .add("grow", pool.disk(id), String.valueOf(wanted.sizeBytes())),
          wanted);
      survey = pool.survey(id);
    }
    if (!PoolVolume.isWhole(survey)) {
      throw ErrorKind.NOT_FOUND.error(
          "the file of the volume %s has gone from %s, or has been cut", id, pool);
    }
    VolumeRecord record = survey.record().orElseThrow();
    if (record.sizeBytes() < wanted.sizeBytes()
        || record.chap().isEmpty() != wanted.chap().isEmpty()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "%s has a volume %s with another size or CHAP setting", pool, id);
    }
    pool.server().export(record);
    return survey;
  }

  /** Removes the disk if this intent made it. Its blank file may be all that there is so far. */
  private static boolean undo(ProvisionRequest request, Pool pool, String id) {
    Survey survey = pool.survey(id);
    if (survey.record().isPresent()) {
      List<String> own = serials(request);
      return (own.contains(survey.record().get().serial()) || own.contains(ANY_SERIAL))
          && remove(pool, id, survey);
    }
    try {
      pool.run(pool.changing(id, survey).add("need_blank", pool.disk(id)));
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.ALREADY_EXISTS) {
        return false;
      }
      throw e;
    }
    return remove(pool, id, survey);
  }

  private static List<String> serials(ProvisionRequest request) {
    return request.recall(STARTED).map(text -> List.of(text.split(","))).orElse(List.of());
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

  /**
   * Returns the smallest size that mkfs accepts. A smaller volume would fail only at its first
   * mount.
   */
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
