package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.api.host.Secrets;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.lun.Portal;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import io.davit.plugins.iscsi.pool.VolumeRecord.Origin;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One try at making a volume, blank or as a copy, or at abandoning it. */
final class NewVolume {
  /**
   * The serials of the disks that this intent has set out to make, each remembered just before the
   * first change. A disk with another serial was only found, and is never abandoned.
   */
  private static final String STARTED = "started";

  /** What release 0.1.0 remembered in place of a serial. */
  private static final String ANY_SERIAL = "true";

  /** An earlier try's script may still arrive, so a few of them are kept. */
  private static final int SERIALS_KEPT = 8;

  private final ProvisionRequest request;
  private final Secrets secrets;
  private final ClassSettings settings;
  private final Pool pool;
  private final String id;

  NewVolume(ProvisionRequest request, String installation, TargetHosts hosts, Secrets secrets) {
    this.request = request;
    this.secrets = secrets;
    settings = ClassSettings.of(request.parameters());
    pool = hosts.pool(settings.host(), request);
    id = PoolVolume.idFor(installation, request.name());
  }

  static boolean wasStarted(ProvisionRequest request) {
    return request.recall(STARTED).isPresent();
  }

  boolean isNameTaken() {
    // Credentials that a target would misread are refused before its host is asked anything.
    chap();
    Survey survey = pool.survey(id);
    return survey.record().isPresent() || survey.diskBytes().isPresent() || survey.copying();
  }

  ProvisionResult createBlank() {
    return create(this::makeBlank);
  }

  ProvisionResult createFrom(Original original) {
    String from = original.pool().settings().address();
    String to = settings.host().address();
    if (!from.equals(to)) {
      throw ErrorKind.UNSUPPORTED.error(
          "the source is on %s, and the class points at %s: a copy cannot go to another target host",
          from, to);
    }
    return create(wanted -> makeCopy(wanted, original));
  }

  CopyJob copyOf(Original original) {
    return new CopyJob(pool, id, original);
  }

  void abandon() {
    Pool.retrying(request, this::undo);
  }

  private ProvisionResult create(Function<VolumeRecord, Survey> make) {
    VolumeRecord wanted =
        new VolumeRecord(
            id,
            settings.targetName(id),
            randomHex(25),
            request.sizeBytes(Sizes.MIB, smallestSize()),
            settings.listen(),
            chap(),
            Optional.empty(),
            List.of(),
            List.of(),
            List.of(),
            false);
    return describe(Pool.retrying(request, () -> export(make.apply(wanted), wanted)));
  }

  /** The file comes before the record, so a record with no file means lost data, not a retry. */
  private Survey makeBlank(VolumeRecord wanted) {
    Survey survey = surveyFor(Optional.empty());
    if (survey.record().isPresent()) {
      return survey;
    }
    if (survey.copying()) {
      throw ErrorKind.ALREADY_EXISTS.error("%s has an unfinished copy called %s", pool, id);
    }
    checkReady(survey, wanted);
    remember(wanted);
    pool.save(
        pool.changing(id, survey)
            .add("need_blank", pool.disk(id))
            .add("name_pool", pool.path(), randomHex(16))
            .add("grow", pool.disk(id), String.valueOf(wanted.sizeBytes())),
        wanted);
    return pool.survey(id);
  }

  private Survey makeCopy(VolumeRecord wanted, Original original) {
    Survey survey = surveyFor(Optional.of(original.name()));
    CopyJob job = copyOf(original);
    if (survey.record().isPresent()) {
      return job.resumePlacing(survey);
    }
    CopyStatus whole =
        job.advance(
            survey,
            sourceBytes -> {
              if (sourceBytes > wanted.sizeBytes()) {
                throw ErrorKind.OUT_OF_RANGE.error(
                    "the source has %s by now, so its copy cannot have only %s",
                    Sizes.format(sourceBytes), Sizes.format(wanted.sizeBytes()));
              }
              return wanted.sizeBytes();
            },
            () -> checkReady(survey, wanted),
            new CopyJob.Notes(request::recall, request::remember));
    remember(wanted);
    VolumeRecord record =
        wanted.withSize(whole.sizeBytes()).withOrigin(new Origin(original.name(), whole.isBlank()));
    return job.place(
        pool.changing(id, survey)
            .hiding(record.chap())
            .add("name_pool", pool.path(), randomHex(16)),
        record.toText());
  }

  /** Ends an unfinished delete, and refuses a volume that came from another source. */
  private Survey surveyFor(Optional<String> source) {
    Survey survey = pool.survey(id);
    if (survey.record().filter(VolumeRecord::deleting).isPresent()) {
      PoolVolume.remove(pool, survey);
      survey = pool.survey(id);
    }
    if (survey.record().filter(old -> !old.origin().map(Origin::name).equals(source)).isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "%s has a volume %s that is %s",
          pool, id, source.isPresent() ? "no copy of this source" : "a copy");
    }
    return survey;
  }

  private void checkReady(Survey survey, VolumeRecord wanted) {
    pool.checkRoom(survey, wanted.sizeBytes());
    pool.server().checkReady(wanted);
  }

  private Survey export(Survey survey, VolumeRecord wanted) {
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

  private ProvisionResult describe(Survey made) {
    VolumeRecord record = made.record().orElseThrow();
    List<Portal> portals = settings.portals();
    ProvisionResult.Builder result =
        ProvisionResult.builder(PoolVolume.handleOf(id), record.sizeBytes())
            .attributes(settings.host().toAttributes())
            .attribute(HostSettings.POOL_ID, made.poolId())
            .attribute(Lun.TARGET_PORTAL, portals.get(0).toString())
            .attribute(Lun.IQN, record.target())
            .attribute(Lun.LUN, String.valueOf(VolumeRecord.LUN))
            .attribute(Lun.WWID, record.wwid())
            .neverWritten(record.origin().filter(Origin::blank).isPresent());
    if (portals.size() > 1) {
      result.attribute(Lun.PORTALS, Portal.join(portals.subList(1, portals.size())));
    }
    settings
        .chapSecret(request)
        .ifPresent(
            ref -> result.attribute(Lun.CHAP_SESSION, "true").secretRef(SecretUse.MOUNT, ref));
    return result.build();
  }

  /** Removes the disk if this intent made it. Its blank file may be all that there is so far. */
  private boolean undo() {
    Survey survey = pool.survey(id);
    if (survey.record().isPresent()) {
      List<String> own = serials();
      return (own.contains(survey.record().get().serial()) || own.contains(ANY_SERIAL))
          && PoolVolume.remove(pool, survey);
    }
    try {
      pool.run(pool.changing(id, survey).add("need_blank", pool.disk(id)));
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.ALREADY_EXISTS) {
        return false;
      }
      throw e;
    }
    return PoolVolume.remove(pool, survey);
  }

  private void remember(VolumeRecord wanted) {
    request.remember(
        STARTED,
        Stream.concat(Stream.of(wanted.serial()), serials().stream())
            .distinct()
            .limit(SERIALS_KEPT)
            .collect(Collectors.joining(",")));
  }

  private List<String> serials() {
    return request.recall(STARTED).map(text -> List.of(text.split(","))).orElse(List.of());
  }

  /**
   * Returns the smallest size that mkfs accepts. A smaller volume would fail only at its first
   * mount.
   */
  private long smallestSize() {
    if (request.volumeMode() == VolumeMode.BLOCK) {
      return Sizes.MIB;
    }
    return (request.fsType().equals(Optional.of("xfs")) ? 300 : 2) * Sizes.MIB;
  }

  private Chap chap() {
    return settings.chapSecret(request).map(this::chapIn).orElse(Chap.none(Chap.SESSION));
  }

  private Chap chapIn(ObjectRef secret) {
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
