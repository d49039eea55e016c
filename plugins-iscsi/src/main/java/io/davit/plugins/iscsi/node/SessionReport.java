package io.davit.plugins.iscsi.node;

import io.davit.api.ErrorKind;
import io.davit.plugins.iscsi.lun.Portal;
import io.davit.plugins.iscsi.node.Session.Block;
import io.davit.plugins.iscsi.node.Session.Unit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What {@code sessions.sh} printed.
 *
 * @param liveFileSystems the devices that some mount namespace still has mounted
 * @param kernelUsers by device name, "swap" or the loop device that is on it
 * @param staleBinds by mount point, the name of the removed device whose file is still bound there
 */
record SessionReport(
    List<Session> sessions,
    Set<String> liveFileSystems,
    Map<String, String> kernelUsers,
    Map<String, String> staleBinds) {
  private static final Pattern USE = Pattern.compile("(user|stale):(\\S+) (\\S+)");
  private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");
  private static final String FILE_SYSTEM = "filesystem:";

  /** Both a path and a value may hold colons, so the file's name marks where one ends. */
  private static final Pattern LINE =
      Pattern.compile(
          "(session\\d+)/(.*?/)??(targetname|ifacename|state|target_id|proc_name|persistent_address"
              + "|persistent_port|type|wwid|dev|size|dm/name|dm/uuid):(.*)");

  private static final Pattern UNIT =
      Pattern.compile("device/target[\\d:]+/(\\d+:\\d+:\\d+:(\\d{1,9}))/(.*)");
  private static final Pattern BLOCK = Pattern.compile("block/(?:.*/)?([-\\w]+)/");
  private static final Pattern HOST = Pattern.compile(".*/scsi_host/(host\\d+)/");

  static SessionReport parse(String output) {
    Map<String, Folder> sessions = new LinkedHashMap<>();
    Set<String> live = new HashSet<>();
    Map<String, String> users = new HashMap<>();
    Map<String, String> stale = new LinkedHashMap<>();
    for (String line : output.lines().toList()) {
      Matcher use = USE.matcher(line);
      Matcher parts = LINE.matcher(line);
      if (line.startsWith(FILE_SYSTEM)) {
        live.add(line.substring(FILE_SYSTEM.length()));
      } else if (use.matches() && use.group(1).equals("user")) {
        users.put(use.group(2), use.group(3));
      } else if (use.matches()) {
        stale.put(unescape(use.group(3)), use.group(2));
      } else if (parts.matches()) {
        sessions
            .computeIfAbsent(parts.group(1), name -> new Folder())
            .add(Objects.toString(parts.group(2), ""), parts.group(3), parts.group(4).strip());
      }
    }
    if (sessions.isEmpty()
        && live.isEmpty()
        && users.isEmpty()
        && stale.isEmpty()
        && !output.isBlank()) {
      throw ErrorKind.FAILED.error("the list of iSCSI sessions cannot be read");
    }
    return new SessionReport(
        sessions.values().stream().map(SessionReport::session).toList(), live, users, stale);
  }

  /** The mount table writes a space, a tab, a line break and a backslash in octal. */
  private static String unescape(String path) {
    return ESCAPE
        .matcher(path)
        .replaceAll(
            code ->
                Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
  }

  /** Returns where the file of an earlier device with this one's name is still bound. */
  List<String> staleBindsOf(Block block) {
    return staleBinds.keySet().stream()
        .filter(at -> block.name().equals(staleBinds.get(at)))
        .toList();
  }

  /** Returns the sessions of one interface. */
  List<Session> on(String iface) {
    return sessions.stream().filter(session -> session.iface().equals(iface)).toList();
  }

  private static Session session(Folder folder) {
    List<Unit> units = new ArrayList<>();
    folder.children.forEach((address, unit) -> units.add(unit(address, unit)));
    return new Session(
        folder.get("targetname"),
        folder.get("ifacename"),
        new Portal(folder.get("persistent_address"), (int) folder.number("persistent_port")),
        folder.get("state").equals("LOGGED_IN"),
        folder.get("host"),
        folder.get("target_id"),
        List.copyOf(units));
  }

  private static Unit unit(String address, Folder folder) {
    List<Block> blocks = new ArrayList<>();
    folder.children.forEach(
        (name, block) ->
            blocks.add(
                new Block(
                    name,
                    block.get("dev"),
                    block.number("size"),
                    block.get("dm/name"),
                    block.get("dm/uuid"))));
    return new Unit(
        address,
        (int) folder.number("lun"),
        folder.get("state").equals("running"),
        Set.of("0", "14").contains(folder.get("type")),
        folder.get("wwid").toLowerCase(Locale.ROOT),
        blocks.stream().findFirst(),
        blocks.stream().skip(1).toList());
  }

  /** The values of a session, unit or block device, and of those below it, in the order printed. */
  private static final class Folder {
    final Map<String, String> values = new HashMap<>();
    final Map<String, Folder> children = new LinkedHashMap<>();

    void add(String path, String file, String value) {
      Matcher unit = UNIT.matcher(path);
      Matcher block = BLOCK.matcher(path);
      Matcher host = HOST.matcher(path);
      if (unit.matches()) {
        child(unit.group(1)).values.put("lun", unit.group(2));
        child(unit.group(1)).add(unit.group(3), file, value);
      } else if (block.matches()) {
        child(block.group(1)).values.put(file, value);
      } else if (host.matches()) {
        values.put("host", host.group(1));
      } else {
        values.put(file, value);
      }
    }

    Folder child(String name) {
      return children.computeIfAbsent(name, unused -> new Folder());
    }

    String get(String file) {
      return values.getOrDefault(file, "");
    }

    long number(String file) {
      return get(file).matches("\\d{1,18}") ? Long.parseLong(get(file)) : 0;
    }
  }
}
