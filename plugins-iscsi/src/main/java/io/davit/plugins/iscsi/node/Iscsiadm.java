package io.davit.plugins.iscsi.node;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Portal;
import jakarta.inject.Inject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Runs {@code iscsiadm}, and knows its exit codes and its way of printing records. */
final class Iscsiadm {
  static final int NO_SUCH_SESSION = 2;
  static final int DATABASE_ERROR = 6;
  static final int SESSION_EXISTS = 15;
  static final int FATAL_LOGIN = 19;
  static final int NOTHING_FOUND = 21;
  static final int REFUSED = 24;
  static final Set<Integer> UNREACHABLE = Set.of(4, 5, 8, 11, 32, 33);

  private static final Duration LIMIT = Duration.ofSeconds(60);

  private final Commands commands;

  @Inject
  Iscsiadm(Commands commands) {
    this.commands = commands;
  }

  static Command mode(String mode, String... arguments) {
    return Command.of("iscsiadm", "-m", mode).withArguments(arguments).withTimeout(LIMIT);
  }

  static Command node(String target, Portal portal, String iface) {
    return mode("node", "-T", target, "-p", portal.toString(), "-I", iface);
  }

  /** Returns the command that changes a record. iscsiadm takes a password in no other way. */
  static Command update(Command record, Map<String, String> settings, Chap chap) {
    Command update = record.withArguments("-o", "update");
    for (Map.Entry<String, String> setting : new TreeMap<>(settings).entrySet()) {
      update = update.withArguments("-n", setting.getKey(), "-v", setting.getValue());
    }
    if (!chap.isEmpty()) {
      update = update.withArguments("-n", chap.prefix() + "authmethod", "-v", "CHAP");
    }
    for (String field : chap.values().keySet()) {
      update = update.withArguments("-n", chap.prefix() + field, "-v", chap.reveal(field));
    }
    return chap.hiddenIn(update);
  }

  /** Reads what {@code -o show} prints, leaving out the settings that are empty. */
  static List<Map<String, String>> parseRecords(String output) {
    List<Map<String, String>> records = new ArrayList<>();
    for (String line : output.lines().toList()) {
      String[] parts = line.split(" = ", 2);
      if (line.startsWith("# BEGIN RECORD")) {
        records.add(new LinkedHashMap<>());
      } else if (parts.length == 2 && !records.isEmpty() && !parts[1].equals("<empty>")) {
        records.get(records.size() - 1).put(parts[0], parts[1].strip());
      }
    }
    if (records.isEmpty() && !output.isBlank()) {
      throw ErrorKind.FAILED.error("iscsiadm's records cannot be read");
    }
    return records;
  }

  /** Returns whether this is 2.1.10, whose iscsid never answers a login that scans nothing. */
  boolean staysSilentAfterLogin() {
    return run(Command.of("iscsiadm", "--version").withTimeout(LIMIT))
        .stdout()
        .matches("(?s).*\\b2\\.1\\.10\\b.*");
  }

  CommandResult run(Command command) {
    return commands.run(command);
  }

  /** Runs a command that must succeed, or end with a code that means "already so". */
  CommandResult check(Command command, int... alreadySo) {
    CommandResult result = commands.run(command);
    if (!result.succeeded()
        && Arrays.stream(alreadySo).noneMatch(code -> code == result.exitCode())) {
      throw failure(result).withDetail(command.toString());
    }
    return result;
  }

  static StorageException failure(CommandResult result) {
    int code = result.exitCode();
    String said = result.summary();
    return switch (code) {
      case 12 ->
          ErrorKind.UNAVAILABLE.error(
              "the iSCSI transport's kernel module is not loaded: %s", said);
      case 13 -> ErrorKind.DENIED.error("iscsiadm needs root: %s", said);
      case 18, 20 ->
          ErrorKind.UNAVAILABLE.error("iscsid is not running or does not answer: start it");
      case 28, 29 -> ErrorKind.BUSY.error("iscsiadm is busy: %s", said);
      default ->
          (UNREACHABLE.contains(code) ? ErrorKind.UNAVAILABLE : ErrorKind.FAILED)
              .error("iscsiadm exited with %d: %s", code, said);
    };
  }
}
