package io.davit.plugins.iscsi.node;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.host.CommandResult;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.node.Session.Block;
import io.davit.plugins.iscsi.node.Session.Unit;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Finds a LUN's device on sessions that are up, and makes sure that it is the right disk. */
final class Disks {
  private static final Duration LUN_WAIT = Duration.ofSeconds(3);
  private static final Duration DISK_WAIT = Duration.ofSeconds(30);
  private static final Duration MAP_WAIT = Duration.ofSeconds(10);

  private final Tools tools;
  private final Kernel kernel;
  private final Lun lun;
  private final Request request;

  Disks(Tools tools, Lun lun, Request request) {
    this.tools = tools;
    this.lun = lun;
    this.request = request;
    kernel = tools.kernel();
  }

  /** Returns the multipath map, or else the only path. */
  Path find() {
    dropStale();
    LunPaths paths = scan();
    checkIdentity(paths);
    refuseStaleBinds(paths);
    Optional<Block> map = map(paths);
    map.ifPresent(made -> refuseStaleBinds(read()));
    Block device = map.orElseGet(() -> paths.usable().get(0).disk().orElseThrow());
    Backoff backoff = Kernel.backoff(request);
    while (!kernel.canOpen(device)) {
      if (!backoff.pauseWithin(DISK_WAIT)) {
        throw ErrorKind.UNAVAILABLE.error(
            "%s, the device of %s, cannot be opened", device.path(), lun);
      }
    }
    return device.path();
  }

  /** Finds the LUN on sessions that lack it, and adds it to the map, which stays in use. */
  void rejoinMap() {
    LunPaths paths = scan();
    checkIdentity(paths);
    refuseStaleBinds(paths);
    if (!unmapped(paths).isEmpty() && tools.multipath().isRunning()) {
      unmapped(paths).forEach(unit -> unit.disk().ifPresent(kernel::awaitUdev));
      awaitMap(read());
    }
  }

  /** Makes every path, and then the map, as large as the LUN. */
  void refreshSize() {
    LunPaths paths = rescan(read());
    if (paths.usable().isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error("this node has no working path to %s", lun);
    }
    checkIdentity(paths);
    resizeMaps(paths);
  }

  /**
   * Removes the device of an earlier scan if the target has since given its LUN number to another
   * disk.
   */
  private void dropStale() {
    LunPaths before = read();
    if (before.units().isEmpty()) {
      return;
    }
    LunPaths after = rescan(before);
    boolean unchanged = wwids(before.units()).equals(wwids(after.units()));
    Optional<String> user = kernel.userOf(after.units(), after.snapshot());
    if (user.isEmpty() && !(unchanged && after.usable().equals(after.units()))) {
      Teardown teardown = new Teardown(tools, request);
      List<Unit> units = unchanged ? teardown.ownUnits(lun, after) : after.units();
      teardown.requireClosed(lun, units);
      teardown.removeDevices(lun, after, units);
    } else if (!unchanged) {
      throw ErrorKind.IN_USE.error(
          "%s is now another disk, and the earlier one's device cannot be removed: %s",
          lun, user.orElseThrow());
    }
  }

  /**
   * A raw target whose device has gone, as after a logout by hand, would show this LUN if it has
   * got that device's name. The unstage that follows the refusal takes the LUN off the node again.
   */
  private void refuseStaleBinds(LunPaths paths) {
    for (Block block : paths.units().stream().flatMap(unit -> unit.blocks().stream()).toList()) {
      List<String> targets = paths.snapshot().staleBindsOf(block);
      if (!targets.isEmpty()) {
        throw ErrorKind.IN_USE.error(
            "%s would show where an earlier %s is still bound, at %s: unmount that volume first",
            lun, block.path(), String.join(" and ", targets));
      }
    }
  }

  private LunPaths rescan(LunPaths paths) {
    for (Unit unit : paths.usable()) {
      if (!kernel.rescan(unit)) {
        throw ErrorKind.UNAVAILABLE.error("path %s to %s cannot be read", unit.address(), lun);
      }
    }
    return read();
  }

  private LunPaths scan() {
    Backoff backoff = Kernel.backoff(request);
    LunPaths paths = read();
    do {
      for (Session session : paths.loggedIn()) {
        if (session.unit(lun.number()).isEmpty()) {
          tools.scans(lun).add(session.portal().toString(), "true");
          kernel.scan(session, lun.number());
        }
      }
      paths = read();
    } while ((paths.usable().isEmpty() || paths.usable().size() < paths.loggedIn().size())
        && backoff.pauseWithin(isBeingProbed(paths) ? DISK_WAIT : LUN_WAIT));
    if (paths.usable().isEmpty()) {
      throw paths.loggedIn().isEmpty() || isBeingProbed(paths)
          ? ErrorKind.UNAVAILABLE.error("%s did not come up as a disk", lun)
          : ErrorKind.NOT_FOUND.error(
              "%s shows this initiator no disk at LUN %d", lun.target(), lun.number());
    }
    return paths;
  }

  private static boolean isBeingProbed(LunPaths paths) {
    return paths.units().stream()
        .anyMatch(unit -> unit.running() && unit.storage() && !unit.isUsable());
  }

  private void checkIdentity(LunPaths paths) {
    Set<String> seen = wwids(paths.usable());
    if (lun.wwid().isPresent() && !seen.equals(Set.of(lun.wwid().get()))) {
      throw ErrorKind.NOT_FOUND.error(
          "%s is another disk: its WWID is %s, and the volume's is %s",
          lun, String.join(" and ", seen), lun.wwid().get());
    }
    if (seen.size() > 1) {
      throw ErrorKind.FAILED.error(
          "the portals of %s lead to different disks: %s", lun, String.join(" and ", seen));
    }
  }

  private Optional<Block> map(LunPaths found) {
    Multipath multipath = tools.multipath();
    int portals = lun.portals().size();
    LunPaths paths = found;
    String why = "";
    if (multipath.isRunning()) {
      unmapped(paths).forEach(unit -> unit.disk().ifPresent(kernel::awaitUdev));
      if (portals > 1
          || (paths.maps().isEmpty()
              && multipath.claims(paths.usable().get(0).disk().orElseThrow()))) {
        paths = awaitMap(paths);
        why = paths.maps().isEmpty() ? ": multipathd made no map, see its blacklist" : "";
      }
      resizeMaps(paths);
    } else if (paths.maps().isEmpty()) {
      why = ": multipathd is not running";
    }
    long working =
        paths.maps().isEmpty()
            ? 1
            : paths.usable().stream().filter(unit -> unit.map().isPresent()).count();
    if (working < portals) {
      request.notice(
          "%s is used through %d of its %d portals%s".formatted(lun, working, portals, why));
    }
    return paths.maps().stream().findFirst();
  }

  private LunPaths awaitMap(LunPaths found) {
    Backoff backoff = Kernel.backoff(request);
    LunPaths paths = found;
    boolean wanted = true;
    while (wanted && !unmapped(paths).isEmpty() && backoff.pauseWithin(MAP_WAIT)) {
      wanted = tools.multipath().add(unmapped(paths));
      paths = read();
    }
    return paths;
  }

  private static List<Unit> unmapped(LunPaths paths) {
    return paths.usable().stream()
        .filter(unit -> unit.map().filter(map -> map.sectors() > 0).isEmpty())
        .toList();
  }

  private void resizeMaps(LunPaths found) {
    long sectors =
        found.usable().stream()
            .flatMap(unit -> unit.disk().stream())
            .mapToLong(Block::sectors)
            .max()
            .orElse(0);
    Backoff backoff = Kernel.backoff(request);
    LunPaths paths = found;
    while (paths.maps().stream().anyMatch(map -> map.sectors() < sectors)) {
      if (paths.usable().size() < paths.units().size()) {
        throw ErrorKind.UNAVAILABLE.error("%s cannot grow on this node while a path is down", lun);
      }
      CommandResult result = tools.multipath().resize(paths.maps().get(0));
      if (!backoff.pauseWithin(MAP_WAIT)) {
        throw ErrorKind.FAILED.error(
            "multipathd did not grow the map of %s: %s", lun, result.summary());
      }
      paths = read();
    }
  }

  private static Set<String> wwids(List<Unit> units) {
    return new TreeSet<>(units.stream().map(Unit::wwid).toList());
  }

  private LunPaths read() {
    return LunPaths.read(kernel, lun);
  }
}
