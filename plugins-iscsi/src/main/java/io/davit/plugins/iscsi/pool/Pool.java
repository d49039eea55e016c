package io.davit.plugins.iscsi.pool;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A pool directory on a target host, for the length of one call. */
final class Pool {
  // The exit codes of steps.sh and copies.sh.
  private static final int NOT_BLANK = 65;
  private static final int DISK_MISSING = 66;
  private static final int NO_MARKER = 69;
  private static final int NO_LIO = 72;
  private static final int LOCKED = 73;
  private static final int BEING_READ = 74;
  private static final int CHANGED = 75;
  private static final int NOT_ROOT = 77;
  private static final int OTHER_PASSWORD = 78;
  private static final int OTHER_FILE = 79;
  private static final int NO_TGTD = 107;
  private static final int NO_PROGRAM = 127;

  private static final Duration RETRY_FOR = Duration.ofSeconds(2);
  private static final Pattern SURVEY =
      Pattern.compile(
          "pool ([^\n]*)\nfree (\\d{1,15}) (\\d{1,9})\n(?:disk (\\d{1,18}) (\\d{1,14}) (\\d{1,4})\n)?(copying\n)?(?:record\n(.*))?",
          Pattern.DOTALL);

  private final Commands commands;
  private final HostSettings settings;

  Pool(Commands commands, HostSettings settings) {
    this.commands = commands;
    this.settings = settings;
  }

  /**
   * A pool's state, and that of one volume or snapshot in it.
   *
   * @param poolId what the marker file holds; empty before the pool's first volume
   * @param allocatedBytes the room that the disk's sparse file takes
   * @param copying whether a copy that is to have this id has been begun and not cleared away
   * @param found the record as it was read
   */
  record Survey(
      String id,
      String poolId,
      long freeBytes,
      OptionalLong diskBytes,
      long allocatedBytes,
      boolean copying,
      Optional<String> found) {
    static Survey parse(String id, String output) {
      Matcher parts = SURVEY.matcher(output);
      if (!parts.matches()) {
        throw unreadable();
      }
      return new Survey(
          id,
          parts.group(1).strip(),
          (long) (Double.parseDouble(parts.group(2)) * Double.parseDouble(parts.group(3))),
          parts.group(4) == null
              ? OptionalLong.empty()
              : OptionalLong.of(Long.parseLong(parts.group(4))),
          parts.group(4) == null
              ? 0
              : Long.parseLong(parts.group(5)) * Long.parseLong(parts.group(6)),
          parts.group(7) != null,
          Optional.ofNullable(parts.group(8)).map(String::stripTrailing));
    }

    String text() {
      return found.orElse("");
    }

    Optional<VolumeRecord> record() {
      return found.map(lines -> VolumeRecord.parse(id, lines));
    }

    @Override
    public String toString() {
      return "survey of pool " + poolId;
    }
  }

  /** It does not quote the answer, which may hold passwords. */
  static StorageException unreadable() {
    return ErrorKind.FAILED.error(
        "the target host's answer cannot be read; does its login shell print something?");
  }

  /** Someone else changed the volume between our reading and our writing. */
  private static final class Changed extends StorageException {
    private static final long serialVersionUID = 1L;

    Changed() {
      super(ErrorKind.BUSY, "others keep changing the volume on the target host");
    }
  }

  /** Has {@link #retrying} start the operation again. */
  static StorageException changed() {
    return new Changed();
  }

  /** Runs an operation again for as long as others get in between its steps. */
  static <T> T retrying(Request request, Supplier<T> operation) {
    Backoff backoff = Backoff.doubling(request, Duration.ofMillis(10), Duration.ofMillis(100));
    while (true) {
      try {
        return operation.get();
      } catch (Changed e) {
        if (!backoff.pauseWithin(RETRY_FOR)) {
          throw e;
        }
      }
    }
  }

  TargetServer server() {
    return settings.isLio() ? new Lio(this) : new Tgt(this);
  }

  HostSettings settings() {
    return settings;
  }

  String path() {
    return settings.pool();
  }

  String file(String id, String suffix) {
    return path() + "/" + id + suffix;
  }

  String disk(String id) {
    return file(id, ".img");
  }

  Survey survey(String id) {
    return Survey.parse(id, run(new Script().add("survey", path(), id)));
  }

  /** Surveys the pool that a volume or a snapshot was made in, and no other in its place. */
  Survey survey(String id, String poolId) {
    Survey survey = survey(id);
    requireSame(survey.poolId(), poolId);
    return survey;
  }

  void requireSame(String foundId, String recordedId) {
    if (!foundId.equals(recordedId)) {
      throw ErrorKind.UNAVAILABLE.error(
          "%s is not the pool that this volume was made in, whose .davit-pool holds %s",
          this, recordedId);
    }
  }

  Space space() {
    return Space.parse(run(new Script().add("space", path())));
  }

  byte[] firstBytes(String id, int count) {
    String output = run(new Script().add("first_bytes", disk(id), String.valueOf(count)));
    try {
      return HexFormat.of().parseHex(output.replaceAll("\\s", ""));
    } catch (IllegalArgumentException e) {
      throw unreadable();
    }
  }

  /** Returns the ids that start with this text, and for each whether its volume is whole. */
  Map<String, Boolean> volumes(String prefix) {
    Map<String, Boolean> whole = new TreeMap<>();
    run(new Script().add("volumes", path(), prefix))
        .lines()
        .filter(line -> line.startsWith(prefix))
        .forEach(line -> whole.put(line.replaceFirst(" damaged$", ""), !line.endsWith(" damaged")));
    return whole;
  }

  void checkRoom(Survey survey, long moreBytes) {
    if (moreBytes > 0 && survey.freeBytes() - settings.reserveBytes() < moreBytes) {
      throw ErrorKind.NO_ROOM.error(
          "%s has no room for %s: %dMi are free, and the reserve is %s",
          this,
          Sizes.format(moreBytes),
          survey.freeBytes() / Sizes.MIB,
          Sizes.format(settings.reserveBytes()));
    }
  }

  /** Starts a script that runs only if the volume's record is still the one surveyed. */
  Script changing(String id, Survey seen) {
    Script script =
        new Script().add("lock", path()).add("expect", file(id, ".record"), seen.text());
    if (!PoolSnapshot.isId(id)) {
      seen.record().ifPresent(record -> script.hiding(record.chap()));
    }
    return script;
  }

  /** Starts a script that runs only if this is still the volume's record. */
  Script changing(VolumeRecord record) {
    return new Script()
        .hiding(record.chap())
        .add("lock", path())
        .add("expect", file(record.id(), ".record"), record.toText());
  }

  /** Ends a script with the writing of a record, and runs it. */
  void save(Script script, VolumeRecord record) {
    run(script.hiding(record.chap()).add("save", file(record.id(), ".record"), record.toText()));
  }

  String run(Script script) {
    Command command = script.toCommand();
    CommandResult result = commands.run(settings.asRoot(command));
    if (result.succeeded()) {
      return result.stdout();
    }
    if (result.exitCode() == CHANGED) {
      throw new Changed();
    }
    // Standard output may hold a record, and so passwords that this command does not know.
    String said = CommandResult.of(command, result.exitCode(), "", result.stderr()).summary();
    throw said.isEmpty()
        ? failure(result.exitCode(), said)
        : failure(result.exitCode(), said).withDetail(said);
  }

  /** Explains a step's exit code and message. */
  StorageException failure(int code, String said) {
    String host = settings.hostName();
    if (code == NOT_ROOT || said.startsWith("sudo:")) {
      return ErrorKind.DENIED.error(
          "managing targets on %s needs root, or sudo with no password", host);
    }
    if (said.contains("No space left on device") || said.contains("Disk quota exceeded")) {
      return ErrorKind.NO_ROOM.error("%s or that host's /etc is full", this);
    }
    if (said.contains("File too large")) {
      return ErrorKind.OUT_OF_RANGE.error("%s cannot hold a file of that size", this);
    }
    return switch (code) {
      case NOT_BLANK ->
          ErrorKind.ALREADY_EXISTS.error(
              "%s has data under this name but has lost its record: restore that, or move the .img file away",
              this);
      case DISK_MISSING ->
          ErrorKind.NOT_FOUND.error("the volume's file is missing from %s, or has been cut", this);
      case NO_MARKER ->
          ErrorKind.UNAVAILABLE.error(
              "%s has no file .davit-pool: mount the pool's disk or, for a new pool, create that file",
              this);
      case NO_LIO ->
          ErrorKind.UNAVAILABLE.error("LIO's kernel modules cannot be loaded on %s", host);
      case LOCKED -> ErrorKind.BUSY.error("%s is locked by other work", this);
      case BEING_READ ->
          ErrorKind.IN_USE.error("a restore is still reading this snapshot in %s", this);
      case OTHER_PASSWORD ->
          ErrorKind.ALREADY_EXISTS.error(
              "tgt on %s has this CHAP user name with another password, and keeps only one for each name",
              host);
      case OTHER_FILE ->
          ErrorKind.ALREADY_EXISTS.error("%s already has this target, for another file", host);
      case NO_TGTD ->
          ErrorKind.UNAVAILABLE.error(
              "tgtd is not running on %s: start its service, tgt or tgtd", host);
      case NO_PROGRAM -> ErrorKind.UNAVAILABLE.error("a program is missing on %s: %s", host, said);
      default -> ErrorKind.FAILED.error("a step failed on %s with exit code %d", host, code);
    };
  }

  @Override
  public String toString() {
    return "pool " + path() + " on " + settings.hostName();
  }
}
