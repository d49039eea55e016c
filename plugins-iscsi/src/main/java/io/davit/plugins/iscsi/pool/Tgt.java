package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.IscsiName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * tgtd, through tgtadm. It keeps nothing, so each target also has a file that its service reads.
 */
final class Tgt implements TargetServer {
  /** tgt-admin opens a target to all unless it is given an address. No initiator has this one. */
  private static final String NOBODY = "0.0.0.0";

  private static final String LUN = String.valueOf(VolumeRecord.LUN);
  private static final int MAX_ROUNDS = 10;

  private final Pool pool;

  Tgt(Pool pool) {
    this.pool = pool;
  }

  /** tgtd's accounts belong to the whole host. */
  private record Account(String user, String password, boolean outgoing) {
    static List<Account> of(Chap chap) {
      return Stream.of(
              new Account(chap.reveal(Chap.USER), chap.reveal(Chap.PASSWORD), false),
              new Account(chap.reveal(Chap.MUTUAL_USER), chap.reveal(Chap.MUTUAL_PASSWORD), true))
          .filter(account -> !account.user().isEmpty())
          .toList();
    }

    @Override
    public String toString() {
      return outgoing ? user + " (outgoing)" : user;
    }
  }

  @Override
  public void checkReady(VolumeRecord record) {
    Script script =
        new Script()
            .hiding(record.chap())
            .add("need_own", settingsFile(record), backingStore(record));
    Account.of(record.chap())
        .forEach(account -> script.add("tgt_same_password", account.user(), account.password()));
    find(runAndShow(script), record);
  }

  /** Works in rounds until tgtd shows no difference, since initiators come and go meanwhile. */
  @Override
  public void export(VolumeRecord record) {
    Script script = pool.changing(record).add("save", settingsFile(record), settings(record));
    for (int round = 0; round < MAX_ROUNDS; round++) {
      List<TgtTarget> all = runAndShow(script);
      Optional<TgtTarget> live = find(all, record);
      script = pool.changing(record);
      if (live.isEmpty()) {
        script.add("tgt_create", freeTid(all, record), record.target());
        continue;
      }
      Script steps = evictions(live.get(), record);
      if (steps.isEmpty()) {
        steps = additions(live.get(), record);
      }
      if (steps.isEmpty()) {
        return;
      }
      script.add("tgt_use", tid(live.get()), record.target()).addAll(steps);
    }
    throw ErrorKind.OUTCOME_UNKNOWN.error(
        "tgtd did not settle on the settings of %s", record.target());
  }

  /** tgtd sees a new size only if the LUN is added again, which fails the writes under way. */
  @Override
  public void checkGrowable(VolumeRecord record) {
    Optional<TgtTarget> live = find(runAndShow(new Script()), record);
    if (live.isPresent() && isTooSmall(live.get(), record) && !live.get().connections().isEmpty()) {
      throw ErrorKind.IN_USE.error(
          "tgt cannot grow a volume that is in use: %s is connected, so unmount it there first",
          live.get().connections().get(0).initiator());
    }
  }

  @Override
  public void remove(VolumeRecord record) {
    if (runAndShow(new Script()).stream().anyMatch(target -> isAnothers(target, record))) {
      return;
    }
    List<TgtTarget> all = runAndShow(pool.changing(record).add("discard", settingsFile(record)));
    Script script = pool.changing(record);
    find(all, record)
        .ifPresent(
            live ->
                script
                    .add("tgt_use", tid(live), record.target())
                    .add("tgt", words(live, "target", "delete", "--force")));
    Account.of(record.chap()).forEach(account -> script.add("tgt_drop_account", account.user()));
    pool.run(script);
  }

  /** A volume of the same name in another pool has the same target name and settings file. */
  private boolean isAnothers(TgtTarget target, VolumeRecord record) {
    return target.name().equals(record.target())
        && target
            .disk()
            .filter(
                disk ->
                    !disk.file().equals(pool.disk(record.id()))
                        && !disk.scsiId().equals(record.naa()))
            .isPresent();
  }

  /** Taking an initiator off the list stops only its next login, so its connections go too. */
  private static Script evictions(TgtTarget live, VolumeRecord record) {
    Script script = new Script();
    for (String entry : live.admitted()) {
      if (!entry.equals(NOBODY) && !record.initiators().contains(entry)) {
        String kind = IscsiName.isValid(entry) ? "--initiator-name" : "--initiator-address";
        script.add("tgt", words(live, "target", "unbind", kind, entry));
      }
    }
    for (TgtTarget.Connection connection : live.connections()) {
      if (!record.initiators().contains(connection.initiator())) {
        script.add(
            "tgt_try",
            words(live, "conn", "delete", "--sid", connection.session(), "--cid", connection.id()));
      }
    }
    return script;
  }

  private Script additions(TgtTarget live, VolumeRecord record) {
    Script script = new Script();
    String file = pool.disk(record.id());
    boolean regrow = isTooSmall(live, record) && live.connections().isEmpty();
    if (live.disk().isEmpty() || regrow) {
      script.add("need", file, String.valueOf(record.sizeBytes()));
      if (regrow) {
        script
            .add("tgt_idle", tid(live))
            .add("tgt", words(live, "logicalunit", "delete", "--lun", LUN));
      }
      script.add("tgt", words(live, "logicalunit", "new", "--lun", LUN, "--backing-store", file));
    }
    if (regrow || live.disk().filter(disk -> disk.scsiId().equals(record.naa())).isEmpty()) {
      String identity = "scsi_id=" + record.naa() + ",scsi_sn=" + record.serial();
      script.add("tgt", words(live, "logicalunit", "update", "--lun", LUN, "--params", identity));
    }
    for (Account account : Account.of(record.chap())) {
      if (!live.accounts().contains(account.toString())) {
        List<String> bind = words(live, "account", "bind", "--user", account.user());
        script.add("tgt_add_account", account.user(), account.password());
        script.add(
            "tgt",
            account.outgoing()
                ? Stream.concat(bind.stream(), Stream.of("--outgoing")).toList()
                : bind);
      }
    }
    for (String initiator : record.initiators()) {
      if (!live.admitted().contains(initiator)) {
        script.add("tgt", words(live, "target", "bind", "--initiator-name", initiator));
      }
    }
    return script;
  }

  private String settings(VolumeRecord record) {
    List<String> lines = new ArrayList<>();
    lines.add(backingStore(record));
    lines.add("scsi_id " + record.naa());
    lines.add("scsi_sn " + record.serial());
    lines.add("initiator-address " + NOBODY);
    record.initiators().forEach(name -> lines.add("initiator-name " + name));
    for (Account account : Account.of(record.chap())) {
      lines.add(
          String.join(
              " ",
              account.outgoing() ? "outgoinguser" : "incominguser",
              account.user(),
              account.password()));
    }
    return "# Written by Davit, which replaces any change.\n<target %s>\n  %s\n</target>"
        .formatted(record.target(), String.join("\n  ", lines));
  }

  private String backingStore(VolumeRecord record) {
    return "backing-store " + pool.disk(record.id());
  }

  private Optional<TgtTarget> find(List<TgtTarget> all, VolumeRecord record) {
    Optional<TgtTarget> live =
        all.stream().filter(target -> target.name().equals(record.target())).findFirst();
    if (live.flatMap(TgtTarget::disk)
        .filter(disk -> !disk.file().equals(pool.disk(record.id())))
        .isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "tgt already has a target %s, for another file", record.target());
    }
    return live;
  }

  private List<TgtTarget> runAndShow(Script script) {
    return TgtTarget.parseAll(pool.run(script.add("tgt", "--mode", "target", "--op", "show")));
  }

  /** Numbers are spread out, so that volumes made at the same time seldom want the same one. */
  private static String freeTid(List<TgtTarget> all, VolumeRecord record) {
    Set<Integer> taken = new HashSet<>(all.stream().map(TgtTarget::tid).toList());
    int tid = 1000 + Integer.parseInt(record.serial().substring(0, 5), 16);
    while (taken.contains(tid)) {
      tid++;
    }
    return String.valueOf(tid);
  }

  private static boolean isTooSmall(TgtTarget live, VolumeRecord record) {
    return live.disk().filter(disk -> disk.isSmallerThan(record.sizeBytes())).isPresent();
  }

  private static List<String> words(TgtTarget live, String mode, String operation, String... more) {
    return Stream.concat(
            Stream.of("--mode", mode, "--op", operation, "--tid", tid(live)), Stream.of(more))
        .toList();
  }

  private static String tid(TgtTarget live) {
    return String.valueOf(live.tid());
  }

  private static String settingsFile(VolumeRecord record) {
    return "/etc/tgt/conf.d/davit-" + record.id() + ".conf";
  }
}
