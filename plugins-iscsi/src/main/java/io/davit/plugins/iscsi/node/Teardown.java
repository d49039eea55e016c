package io.davit.plugins.iscsi.node;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.host.CommandResult;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.node.Session.Block;
import io.davit.plugins.iscsi.node.Session.Unit;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Takes one LUN off this node, and then its sessions if nothing else needs them. */
final class Teardown {
  private static final Duration BUSY_WAIT = Duration.ofSeconds(5);
  private static final Duration OPEN_WAIT = Duration.ofMillis(1500);

  /** Outlasts a target's restart or failover. It is what multipath's own settings give LIO. */
  private static final Duration PATH_WAIT = Duration.ofMinutes(1);

  private final Tools tools;
  private final Kernel kernel;
  private final Request request;

  Teardown(Tools tools, Request request) {
    this.tools = tools;
    this.request = request;
    kernel = tools.kernel();
  }

  /**
   * Fails the I/O of a LUN that has lost every path, if it would wait for ever. The unmount would
   * hang, and the writes could land after another node has taken the volume over.
   */
  void endEndlessQueueing(Lun lun) {
    LunPaths paths = LunPaths.read(kernel, lun);
    if (paths.isReachable() || paths.maps().stream().noneMatch(tools.multipath()::queuesForEver)) {
      return;
    }
    request.progress("waiting for a path to " + lun);
    Backoff backoff = Kernel.backoff(request);
    while (backoff.pauseWithin(PATH_WAIT)) {
      if (LunPaths.read(kernel, lun).isReachable()) {
        return;
      }
    }
    paths.maps().forEach(tools.multipath()::stopQueueing);
    request.notice("every path to " + lun + " is down, so writes that were not synced are lost");
  }

  /**
   * Releases a LUN.
   *
   * @param fenced whether a detach will follow, which would cut off any user that is left
   */
  void release(Lun lun, boolean fenced) {
    String iface = Interfaces.nameFor(lun);
    LunPaths paths = LunPaths.read(kernel, lun);
    Optional<String> user = kernel.userOf(paths.units(), paths.snapshot());
    if (user.isPresent()) {
      boolean someoneElses =
          kernel.mountOf(paths.units(), paths.snapshot()).isPresent() || !hasOwnSession(lun, paths);
      if (fenced || !someoneElses) {
        throw ErrorKind.IN_USE.error("%s cannot be released: %s", lun, user.get());
      }
      request.notice(lun + " stays connected: " + user.get());
      return;
    }
    List<Unit> own = ownUnits(lun, paths);
    requireClosed(lun, fenced ? paths.units() : own);
    LunPaths after = removeDevices(lun, paths, own);
    tools.scans(lun).clear();
    lun.portals().forEach(tools.discovery()::release);
    // Any other disk counts: on any portal, whoever scanned for it, and mounted or not.
    if (after.snapshot().on(iface).stream()
        .flatMap(session -> session.units().stream())
        .noneMatch(unit -> isDisk(unit) && !after.units().contains(unit))) {
      tools.records(lun.target(), iface).release();
      tools.interfaces().release(iface);
    }
  }

  /** The kernel would remove a disk that is open. udev opens one for a moment, hence the wait. */
  void requireClosed(Lun lun, List<Unit> units) {
    Backoff backoff = Kernel.backoff(request);
    Optional<String> opener = kernel.openerOf(units);
    while (opener.isPresent()) {
      if (!backoff.pauseWithin(OPEN_WAIT)) {
        throw ErrorKind.IN_USE.error("%s cannot be released: %s", lun, opener.get());
      }
      opener = kernel.openerOf(units);
    }
  }

  /** Returns the paths that Davit brought to this node. Those that the host had before stay. */
  List<Unit> ownUnits(Lun lun, LunPaths paths) {
    NodeRecords records = tools.records(lun.target(), Interfaces.nameFor(lun));
    return paths.sessions().stream()
        .filter(
            session ->
                tools.scans(lun).find(session.portal().toString()).isPresent()
                    || records.isOurs(session.portal()))
        .flatMap(session -> session.unit(lun.number()).stream())
        .toList();
  }

  /** Flushes the LUN, then removes these paths and their map, which nothing may be using. */
  LunPaths removeDevices(Lun lun, LunPaths found, List<Unit> units) {
    if (!found.isReachable()) {
      found.maps().forEach(tools.multipath()::stopQueueing);
    } else if (found.maps().isEmpty()) {
      found.usable().forEach(unit -> unit.disk().ifPresent(kernel::flush));
    } else {
      found.maps().forEach(kernel::flush);
    }
    if (units.isEmpty()) {
      return found;
    }
    // Once it is off the list, multipathd does not make the map again before the paths have gone.
    if (!found.maps().isEmpty() && hasOwnSession(lun, found)) {
      found.maps().forEach(tools.multipath()::forget);
    }
    found.maps().forEach(map -> removeMap(lun, map));
    units.forEach(kernel::delete);
    List<String> addresses = units.stream().map(Unit::address).toList();

    Backoff backoff = Kernel.backoff(request);
    LunPaths left = LunPaths.read(kernel, lun);
    while (left.units().stream().map(Unit::address).anyMatch(addresses::contains)) {
      if (!backoff.pauseWithin(BUSY_WAIT)) {
        throw ErrorKind.FAILED.error(
            "the kernel did not remove the paths %s to %s", addresses, lun);
      }
      left = LunPaths.read(kernel, lun);
    }
    return left;
  }

  /** udev opens a device for a moment after each change, so one refusal means little. */
  private void removeMap(Lun lun, Block map) {
    Backoff backoff = Kernel.backoff(request);
    CommandResult result = tools.multipath().remove(map);
    while (!result.succeeded() && !LunPaths.read(kernel, lun).maps().isEmpty()) {
      if (!backoff.pauseWithin(BUSY_WAIT)) {
        throw ErrorKind.IN_USE
            .error("%s cannot be released: a program has %s open", lun, map.path())
            .withDetail(result.summary());
      }
      result = tools.multipath().remove(map);
    }
  }

  private boolean hasOwnSession(Lun lun, LunPaths paths) {
    NodeRecords records = tools.records(lun.target(), Interfaces.nameFor(lun));
    return paths.sessions().stream().map(Session::portal).anyMatch(records::isOurs);
  }

  private static boolean isDisk(Unit unit) {
    return unit.storage() || unit.disk().isPresent();
  }
}
