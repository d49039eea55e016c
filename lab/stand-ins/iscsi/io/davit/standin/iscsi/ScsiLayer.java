package io.davit.standin.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.require;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A node's sessions, disks and multipath maps, as Linux 6.1 and multipath-tools 0.9 show them. */
final class ScsiLayer {
  private static final Pattern SCAN = Pattern.compile("/sys/class/scsi_host/host(\\d+)/scan");
  private static final Pattern DEVICE =
      Pattern.compile("/sys/class/scsi_device/([\\d:]+)/device/(rescan|delete)");

  final List<Session> sessions = new ArrayList<>();
  boolean multipathdRunning = true;
  String findMultipaths = "strict";
  boolean blacklisted;
  boolean queueForEver;

  private final FakeNode node;
  private final Set<String> listedWwids = new HashSet<>();
  private final List<PathMap> maps = new ArrayList<>();
  private final Set<Path> staleBinds = new HashSet<>();
  private int lastSession;

  ScsiLayer(FakeNode node) {
    this.node = node;
  }

  static final class Session {
    final Export export;
    final Export.Connection link;
    final String portal;
    final String iface;
    final List<Unit> units = new ArrayList<>();

    Session(Export export, Export.Connection link, String portal, String iface) {
      this.export = export;
      this.link = link;
      this.portal = portal;
      this.iface = iface;
    }

    boolean isUp() {
      return export.connections.contains(link);
    }
  }

  /** A path. It keeps the identity and size that it last read, whatever the target does. */
  static final class Unit {
    final Session session;
    final int lun;
    final String name;
    Export.Disk seen;
    boolean held;
    boolean open;
    boolean knownToUdev;

    Unit(Session session, int lun, String name, Export.Disk seen) {
      this.session = session;
      this.lun = lun;
      this.name = name;
      this.seen = seen;
    }

    String number() {
      return "8:" + 16 * (name.charAt(2) - 'a');
    }

    String address() {
      return session.link.id() + ":0:0:" + lun;
    }
  }

  private static final class PathMap {
    final String name;
    final String wwid;
    final List<Unit> paths = new ArrayList<>();
    long sizeBytes;
    boolean queues;

    PathMap(String name, Export.Disk disk, boolean queues) {
      this.queues = queues;
      this.name = name;
      wwid = "3" + disk.naa();
      sizeBytes = disk.sizeBytes();
    }
  }

  static String bareHost(String portal) {
    return portal.substring(0, portal.lastIndexOf(':')).replaceAll("[\\[\\]]", "");
  }

  static String port(String portal) {
    return portal.substring(portal.lastIndexOf(':') + 1);
  }

  Stream<Unit> units() {
    return sessions.stream().flatMap(session -> session.units.stream());
  }

  void begin(
      Export export,
      String portal,
      String address,
      String iface,
      String initiator,
      boolean scanAll) {
    lastSession =
        1
            + Math.max(
                lastSession,
                export.connections.stream().mapToInt(Export.Connection::id).max().orElse(0));
    Session session =
        new Session(export, new Export.Connection(lastSession, initiator, address), portal, iface);
    export.connections.add(session.link);
    sessions.add(session);
    if (scanAll) {
      export.luns.keySet().forEach(lun -> scan(session, lun));
    }
  }

  void end(Session session) {
    List.copyOf(session.units).forEach(this::remove);
    session.export.connections.remove(session.link);
    sessions.remove(session);
  }

  void dropSessions() {
    node.mounts().table().stream()
        .filter(entry -> units().anyMatch(unit -> entry.root().equals("/" + unit.name)))
        .forEach(entry -> staleBinds.add(entry.target()));
    List.copyOf(sessions).forEach(this::end);
  }

  /** Prints what the plugin's script prints. multipathd keeps every path open. */
  String openers(List<String> numbers) {
    StringBuilder lines = new StringBuilder();
    for (Unit unit : units().filter(one -> numbers.contains(one.number())).toList()) {
      lines.append(multipathdRunning ? unit.number() + " 135 multipathd\n" : "");
      lines.append(unit.open ? unit.number() + " 4711 postgres\n" : "");
    }
    return lines.toString();
  }

  String write(String file, String value) {
    Matcher scan = SCAN.matcher(file);
    if (scan.matches()) {
      require(value.matches("0 0 \\d+\n"), "a scan of more than one LUN", value);
      sessions.stream()
          .filter(session -> scan.group(1).equals("" + session.link.id()) && session.isUp())
          .forEach(session -> scan(session, Integer.parseInt(value.substring(4).strip())));
      return value;
    }
    Matcher device = DEVICE.matcher(file);
    require(device.matches() && value.equals("1\n"), "unknown file or value", file);
    Unit unit =
        units()
            .filter(one -> one.address().equals(device.group(1)))
            .findFirst()
            .orElseThrow(() -> new Exit(1, "tee: " + file + ": No such file or directory"));
    if (device.group(2).equals("delete")) {
      require(mapOf(unit).isEmpty(), "a path is deleted under its map", unit.name);
      remove(unit);
    } else if (unit.session.isUp()) {
      unit.seen = unit.session.export.luns.getOrDefault(unit.lun, unit.seen);
      plug(unit);
    }
    return value;
  }

  String udevadm(List<String> words) {
    require(words.get(0).equals("settle"), "unknown arguments", words);
    units()
        .filter(unit -> words.contains("--exit-if-exists=/run/udev/data/b" + unit.number()))
        .forEach(unit -> unit.knownToUdev = true);
    return "";
  }

  /** multipathd wins the race for a disk that it maps unasked. */
  void judgeMount(MountCall call) {
    if (multipathdRunning
        && mapsEveryDisk()
        && !blacklisted
        && units().anyMatch(unit -> call.source().equals("/dev/" + unit.name))) {
      throw FakeNode.mountFailure(call, call.source() + " already mounted or mount point busy");
    }
  }

  /** The last unmount of a file system writes to its disk. */
  void judgeUnmount(Path target) {
    for (PathMap map : maps) {
      List<Path> mounts =
          node.mounts().table().stream()
              .filter(entry -> entry.source().equals("/dev/" + map.name))
              .map(MountEntry::target)
              .toList();
      if (mounts.equals(List.of(target))
          && map.queues
          && map.paths.stream().noneMatch(path -> path.session.isUp())) {
        throw ErrorKind.OUTCOME_UNKNOWN.error("umount did not end within its limit");
      }
    }
  }

  String multipath(List<String> words) {
    switch (words.get(0)) {
      case "-a" -> listedWwids.add("3" + unit(words.get(1)).seen.naa());
      case "-c" -> {
        Unit unit = unit(words.get(1));
        Exit.unless(
            !isBlacklisted(unit)
                && (findMultipaths.equals("greedy") || listedWwids.contains("3" + unit.seen.naa())),
            1,
            "");
      }
      case "-w" -> listedWwids.remove(words.get(1));
      case "-f" -> {
        PathMap map = map(words.get(1));
        Exit.unless(!isMounted(map.name), 1, words.get(1) + ": map in use");
        maps.remove(map);
        node.unplug(Path.of("/dev", map.name));
      }
      default -> require(false, "unknown arguments", words);
    }
    return "";
  }

  String multipathd(List<String> words) {
    Exit.unless(multipathdRunning, 1, "");
    switch (words.get(0) + " " + words.get(1)) {
      case "show daemon" -> {
        return "pid 135 idle\n";
      }
      case "show config" -> {
        return "defaults {\n\tfind_multipaths \"%s\"\n\tfind_multipaths_timeout 0\n}\n"
            .formatted(findMultipaths);
      }
      case "show maps" -> {
        require(words.subList(2, 5).equals(List.of("raw", "format", "%n=%Q=%f")), "format", words);
        return maps.stream()
            .map(map -> map.wwid + (map.queues ? "=on=1 queue_if_no_path\n" : "=-=0\n"))
            .collect(Collectors.joining());
      }
      case "add path" -> {
        Unit unit = unit("/dev/" + words.get(2));
        if (isBlacklisted(unit)) {
          return "blacklisted\n";
        }
        addPath(unit);
      }
      case "resize map" -> {
        PathMap map = map(words.get(2));
        Exit.unless(
            map.paths.stream().map(path -> path.seen.sizeBytes()).distinct().count() == 1,
            1,
            "fail");
        map.sizeBytes = map.paths.get(0).seen.sizeBytes();
        map.paths.get(0).seen.content().seenBytes.set(map.sizeBytes);
      }
      case "disablequeueing map" -> map(words.get(2)).queues = false;
      default -> require(false, "unknown arguments", words);
    }
    return "ok\n";
  }

  /** Prints what the plugin's script prints on a real node. */
  String listing(String target) {
    List<String> lines = new ArrayList<>();
    for (Session session : sessions) {
      if (target.isEmpty() || target.equals(session.export.name)) {
        int id = session.link.id();
        String connection =
            "device/connection%1$d:0/iscsi_connection/connection%1$d:0/".formatted(id);
        Stream.concat(
                Stream.of(
                    "targetname:" + session.export.name,
                    "ifacename:" + session.iface,
                    "state:" + (session.isUp() ? "LOGGED_IN" : "FREE"),
                    "target_id:0",
                    "device/../scsi_host/host" + id + "/proc_name:iscsi_tcp",
                    connection + "persistent_address:" + bareHost(session.portal),
                    connection + "persistent_port:" + port(session.portal)),
                session.units.stream().flatMap(this::listing))
            .forEach(line -> lines.add("session" + id + "/" + line + "\n"));
      }
    }
    staleBinds.retainAll(node.mounts().table().stream().map(MountEntry::target).toList());
    node.mounts().table().stream()
        .filter(entry -> staleBinds.contains(entry.target()))
        .forEach(
            entry ->
                lines.add("stale:%s %s\n".formatted(entry.root().substring(1), entry.target())));
    return String.join("", lines) + "filesystem:features\n";
  }

  private Stream<String> listing(Unit unit) {
    String block = "block/" + unit.name + "/";
    List<String> lines =
        new ArrayList<>(
            List.of(
                "state:" + (unit.session.isUp() ? "running" : "transport-offline"),
                "type:0",
                "wwid:naa." + unit.seen.naa(),
                block + "dev:" + unit.number(),
                block + "size:" + unit.seen.sizeBytes() / 512));
    mapOf(unit)
        .ifPresent(
            map ->
                lines.addAll(
                    holder(block, map.name, map.sizeBytes, map.wwid, "mpath-" + map.wwid)));
    if (unit.held) {
      lines.addAll(holder(block, "dm-99", Sizes.MIB, "vg-data", "LVM-abc"));
    }
    return lines.stream()
        .map(
            line ->
                "device/target%d:0:0/%s/%s"
                    .formatted(unit.session.link.id(), unit.address(), line));
  }

  private static List<String> holder(
      String block, String name, long bytes, String mapperName, String uuid) {
    return Stream.of(
            "dev:253:" + name.substring(3),
            "size:" + bytes / 512,
            "dm/name:" + mapperName,
            "dm/uuid:" + uuid)
        .map(line -> block + "holders/" + name + "/" + line)
        .toList();
  }

  /** Like the kernel's, a scan leaves a device that is already there as it is. */
  private void scan(Session session, int lun) {
    Export.Disk disk = session.export.luns.get(lun);
    if (disk != null && session.units.stream().noneMatch(unit -> unit.lun == lun)) {
      Unit unit =
          new Unit(
              session,
              lun,
              freeName(number -> "sd" + (char) ('a' + number % 26) + "a".repeat(number / 26)),
              disk);
      session.units.add(unit);
      plug(unit);
    }
  }

  private void plug(Unit unit) {
    if (mapOf(unit).isEmpty()) {
      unit.seen.content().seenBytes.set(unit.seen.sizeBytes());
    }
    node.plug(Path.of("/dev", unit.name), unit.seen.content().data);
  }

  private boolean mapsEveryDisk() {
    return List.of("no", "off", "greedy").contains(findMultipaths);
  }

  /** The default blacklist has every disk that lacks udev's properties. */
  private boolean isBlacklisted(Unit unit) {
    return blacklisted || !unit.knownToUdev;
  }

  private void addPath(Unit unit) {
    String wwid = "3" + unit.seen.naa();
    if (!(mapsEveryDisk() || listedWwids.contains(wwid))
        || mapOf(unit).isPresent()
        || isMounted(unit.name)) {
      return;
    }
    if (maps.stream().noneMatch(map -> map.wwid.equals(wwid))) {
      maps.add(new PathMap(freeName(number -> "dm-" + number), unit.seen, queueForEver));
      node.plug(Path.of("/dev", map(wwid).name), unit.seen.content().data);
    }
    map(wwid).paths.add(unit);
  }

  private void remove(Unit unit) {
    require(!isMounted(unit.name), "a mounted disk is removed", unit.name);
    mapOf(unit)
        .ifPresent(
            map -> {
              map.paths.remove(unit);
              if (map.paths.isEmpty()) {
                require(!isMounted(map.name), "a mounted map loses its last path", map.name);
                maps.remove(map);
                node.unplug(Path.of("/dev", map.name));
              }
            });
    unit.session.units.remove(unit);
    node.unplug(Path.of("/dev", unit.name));
  }

  /** Names are used again at once, as the kernel's are. */
  private String freeName(IntFunction<String> names) {
    return IntStream.range(0, 1000)
        .mapToObj(names)
        .filter(name -> !node.devices().containsKey(Path.of("/dev", name)))
        .findFirst()
        .orElseThrow();
  }

  private boolean isMounted(String name) {
    return node.mounts().table().stream()
        .filter(entry -> !staleBinds.contains(entry.target()))
        .anyMatch(
            entry -> entry.source().equals("/dev/" + name) || entry.root().equals("/" + name));
  }

  private Optional<PathMap> mapOf(Unit unit) {
    return maps.stream().filter(map -> map.paths.contains(unit)).findFirst();
  }

  private PathMap map(String wwid) {
    return maps.stream()
        .filter(map -> map.wwid.equals(wwid))
        .findFirst()
        .orElseThrow(() -> new Exit(1, "fail"));
  }

  private Unit unit(String device) {
    return units()
        .filter(unit -> device.equals("/dev/" + unit.name))
        .findFirst()
        .orElseThrow(() -> new Exit(1, "'" + device + "' is not a valid argument"));
  }
}
