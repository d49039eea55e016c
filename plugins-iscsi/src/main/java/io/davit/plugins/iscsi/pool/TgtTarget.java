package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One target of {@code tgtadm --mode target --op show}.
 *
 * @param accounts as printed: the outgoing one ends in {@code (outgoing)}
 * @param admitted the initiator names and addresses that may log in
 */
record TgtTarget(
    int tid,
    String name,
    List<Connection> connections,
    Optional<Disk> disk,
    List<String> accounts,
    List<String> admitted) {
  private static final Pattern HEAD = Pattern.compile("Target (\\d{1,9}): (\\S+)");
  private static final Pattern SIZE = Pattern.compile("Size: (\\d{1,18}) MB,.*");

  record Connection(String session, String id, String initiator) {}

  record Disk(String scsiId, long megabytes, String file) {
    /** tgt prints rounded millions of bytes, which is fine enough for sizes in whole MiB. */
    boolean isSmallerThan(long bytes) {
      return megabytes < (bytes + 500_000) / 1_000_000;
    }
  }

  static List<TgtTarget> parseAll(String output) {
    List<TgtTarget> targets = new ArrayList<>();
    for (String block : output.split("(?m)^(?=Target )", -1)) {
      Matcher head = HEAD.matcher(block.lines().findFirst().orElse(""));
      if (head.matches()) {
        targets.add(
            new TgtTarget(
                Integer.parseInt(head.group(1)),
                head.group(2),
                connections(section(block, "I_T nexus")),
                disk(section(block, "LUN")),
                section(block, "Account"),
                section(block, "ACL")));
      }
    }
    if (targets.isEmpty() && !output.isBlank()) {
      throw ErrorKind.FAILED.error("tgtadm's list of targets cannot be read");
    }
    return targets;
  }

  /** A missing section is an error: taking it as empty would pass for a finished fence. */
  private static List<String> section(String block, String title) {
    List<String> lines = block.lines().toList();
    int start = lines.indexOf("    " + title + " information:");
    if (start < 0) {
      throw ErrorKind.FAILED.error("tgtadm printed a target with no %s information", title);
    }
    return lines.stream()
        .skip(start + 1L)
        .takeWhile(line -> line.startsWith("     "))
        .map(String::strip)
        .toList();
  }

  private static List<Connection> connections(List<String> lines) {
    List<Connection> connections = new ArrayList<>();
    String session = "";
    String initiator = "";
    for (String line : lines) {
      if (line.startsWith("I_T nexus: ")) {
        session = value(line);
      } else if (line.startsWith("Initiator: ")) {
        initiator = value(line).split(" ", 2)[0];
      } else if (line.startsWith("Connection: ")) {
        connections.add(new Connection(session, value(line), initiator));
      }
    }
    return connections;
  }

  private static Optional<Disk> disk(List<String> lines) {
    int start = lines.indexOf("LUN: " + VolumeRecord.LUN);
    if (start < 0) {
      return Optional.empty();
    }
    String scsiId = "";
    String file = "";
    long megabytes = 0;
    for (String line :
        lines.stream().skip(start + 1L).takeWhile(next -> !next.startsWith("LUN: ")).toList()) {
      Matcher size = SIZE.matcher(line);
      if (size.matches()) {
        megabytes = Long.parseLong(size.group(1));
      } else if (line.startsWith("SCSI ID: ")) {
        scsiId = value(line);
      } else if (line.startsWith("Backing store path: ")) {
        file = value(line);
      }
    }
    return Optional.of(new Disk(scsiId, megabytes, file));
  }

  private static String value(String line) {
    return line.substring(line.indexOf(": ") + 2);
  }
}
