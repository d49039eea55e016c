package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Portal;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The kernel's target, through configfs. A systemd unit runs the same steps at boot: targetcli's
 * saved configuration covers the whole host, and is not ours to overwrite.
 */
final class Lio implements TargetServer {
  private static final String UNITS = "/etc/systemd/system";

  /** The service that restores targetcli's configuration, under its usual name and Debian's. */
  private static final List<String> RESTORERS =
      List.of("target.service", "rtslib-fb-targetctl.service");

  /**
   * That service wipes every target when it starts, and may bring back a copy with old ACLs. {@code
   * PartOf=} would reach only the units that have run since boot, and none that 0.1.0 wrote.
   */
  private static final String AFTER_RESTORE =
      """
      # Written by Davit: sets up its targets again after this service has replaced them.
      [Service]
      ExecStartPost=-/bin/sh -c 'cd %s/multi-user.target.wants && systemctl --no-block restart davit-lio-*.service'"""
          .formatted(UNITS);

  private final Pool pool;

  Lio(Pool pool) {
    this.pool = pool;
  }

  @Override
  public void checkReady(VolumeRecord record) {
    pool.run(
        ownTarget(record)
            .add("lio_load")
            .add("need_own", unitFile(record), " " + bootScript(record)));
  }

  @Override
  public void export(VolumeRecord record) {
    Script atBoot = new Script().add("lock", pool.path()).addAll(steps(record));
    pool.run(
        pool.changing(record)
            .addAll(ownTarget(record))
            .add("save", bootScript(record), atBoot.toText())
            .add("save_unit", unitFile(record), unit(record), unitLink(record))
            .addAll(steps(record))
            .addAll(dropIns()));
  }

  /** LIO grows under a running writer. */
  @Override
  public void checkGrowable(VolumeRecord record) {}

  @Override
  public void remove(VolumeRecord record) {
    try {
      pool.run(
          pool.changing(record)
              .addAll(ownTarget(record))
              .add("drop_unit", unitFile(record), unitLink(record))
              .add("discard", bootScript(record))
              .add("lio_remove", record.target(), record.id())
              .addAll(dropIns()));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.ALREADY_EXISTS) {
        throw e;
      }
      // The target and its systemd unit belong to another pool, so they stay.
      pool.run(pool.changing(record).add("discard", bootScript(record)));
    }
  }

  private static Script dropIns() {
    return new Script()
        .add(
            "drop_ins",
            Stream.concat(Stream.of(UNITS, AFTER_RESTORE), RESTORERS.stream()).toList());
  }

  private Script ownTarget(VolumeRecord record) {
    return new Script().add("lio_own", record.id(), pool.disk(record.id()), record.serial());
  }

  /** The target is switched on last, so that a node that comes back never sees half of it. */
  private Script steps(VolumeRecord record) {
    String target = record.target();
    // The kernel turns a name to lower case before it looks for the ACL.
    List<String> initiators =
        record.initiators().stream().map(name -> name.toLowerCase(Locale.ROOT)).distinct().toList();
    Script script = new Script().add("lio_load");
    script.add("lio_admit_only", Stream.concat(Stream.of(target), initiators.stream()).toList());
    script.add(
        "lio_disk",
        target,
        record.id(),
        pool.disk(record.id()),
        "" + record.sizeBytes(),
        record.serial());
    for (String initiator : initiators) {
      script.add(
          "lio_admit",
          Stream.concat(
                  Stream.of(target, initiator), Chap.FIELDS.stream().map(record.chap()::reveal))
              .toList());
    }
    return script.add(
        "lio_enable",
        Stream.concat(
                Stream.of(target, record.chap().isEmpty() ? "0" : "1"),
                record.listen().stream().map(Portal::toString))
            .toList());
  }

  private String unit(VolumeRecord record) {
    return """
        [Unit]
        Description=iSCSI target %s
        RequiresMountsFor=%s
        Wants=network-online.target
        After=network-online.target sys-kernel-config.mount %s

        [Service]
        Type=oneshot
        RemainAfterExit=yes
        ExecStart=/bin/sh %s
        Restart=on-failure
        RestartSec=5

        [Install]
        WantedBy=multi-user.target"""
        .formatted(record.target(), pool.path(), String.join(" ", RESTORERS), bootScript(record));
  }

  private String bootScript(VolumeRecord record) {
    return pool.file(record.id(), ".lio.sh");
  }

  private static String unitFile(VolumeRecord record) {
    return UNITS + "/davit-lio-" + record.id() + ".service";
  }

  private static String unitLink(VolumeRecord record) {
    return UNITS + "/multi-user.target.wants/davit-lio-" + record.id() + ".service";
  }
}
