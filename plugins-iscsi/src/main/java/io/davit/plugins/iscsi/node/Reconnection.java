package io.davit.plugins.iscsi.node;

import io.davit.api.DevicePaths;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.lun.Portal;
import io.davit.plugins.iscsi.node.Session.Block;
import io.davit.plugins.iscsi.node.Session.Unit;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds and restores the lost paths of a device that is in use. iscsid logs in again by itself for
 * as long as a session exists. This is for a session that has ended, or that never began.
 */
record Reconnection(Lun lun, Path device) {
  /** A map should have a path for each portal. A plain disk has one, and none once it has gone. */
  Optional<DevicePaths> paths(SessionReport report) {
    List<String> working = new ArrayList<>();
    List<String> lost = new ArrayList<>();
    for (Portal portal : lun.portals()) {
      List<Session> carriers =
          sessionsAt(portal, report).stream().filter(session -> own(session).isPresent()).toList();
      if (carriers.stream().anyMatch(this::works)) {
        working.add(portal.toString());
      } else if (isMap() || !carriers.isEmpty()) {
        lost.add(portal.toString());
      }
    }
    return working.isEmpty() && lost.isEmpty()
        ? Optional.empty()
        : Optional.of(DevicePaths.of(working, lost));
  }

  void restore(Tools tools, Request request) {
    SessionReport before = tools.kernel().read(lun.target());
    if (lostIn(before).isEmpty()) {
      return;
    }
    List<String> reasons = new ArrayList<>();
    if (isMap()) {
      // Only a login needs the Secret, which the caller may not have.
      if (lun.portals().stream().anyMatch(portal -> sessionsAt(portal, before).isEmpty())) {
        reasons.addAll(new Login(tools, lun, request).run());
      }
      if (!LunPaths.read(tools.kernel(), lun).loggedIn().isEmpty()) {
        new Disks(tools, lun, request).rejoinMap();
      }
    }
    SessionReport after = tools.kernel().read(lun.target());
    List<String> lost = lostIn(after);
    if (!lost.isEmpty()) {
      boolean isDown =
          lun.portals().stream()
              .flatMap(portal -> sessionsAt(portal, after).stream())
              .anyMatch(session -> !session.loggedIn());
      String otherwise =
          isDown
              ? "its session is down, and iscsid keeps trying"
              : "it is logged in, but its disk has not joined the multipath map";
      throw ErrorKind.UNAVAILABLE.error(
          "%s has no path through %s: %s",
          lun,
          String.join(" and ", lost),
          reasons.isEmpty() ? otherwise : String.join("; ", reasons));
    }
  }

  private List<String> lostIn(SessionReport report) {
    return paths(report)
        .orElseThrow(
            () -> ErrorKind.UNAVAILABLE.error("%s, the device of %s, has gone", device, lun))
        .lost();
  }

  private boolean isMap() {
    return device.toString().matches("/dev/(dm-|mapper/).*");
  }

  private List<Session> sessionsAt(Portal portal, SessionReport report) {
    return report.sessions().stream()
        .filter(session -> session.target().equals(lun.target()))
        .filter(session -> session.iface().equals(Interfaces.nameFor(lun)))
        .filter(session -> session.portal().isSameAs(portal))
        .toList();
  }

  private boolean works(Session session) {
    return session.loggedIn() && own(session).filter(Unit::isUsable).isPresent();
  }

  /** Returns the session's path to the LUN, if the device uses it. */
  private Optional<Unit> own(Session session) {
    return session
        .unit(lun.number())
        .filter(unit -> (isMap() ? unit.map() : unit.disk()).filter(this::isDevice).isPresent());
  }

  private boolean isDevice(Block block) {
    return block.isAt(device.toString());
  }
}
