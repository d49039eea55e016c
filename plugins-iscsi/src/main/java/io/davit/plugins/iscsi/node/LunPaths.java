package io.davit.plugins.iscsi.node;

import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.node.Session.Block;
import io.davit.plugins.iscsi.node.Session.Unit;
import java.util.List;

/** This node's paths to one LUN, as they are at one moment. */
record LunPaths(SessionReport snapshot, List<Session> sessions, List<Unit> units) {
  static LunPaths read(Kernel kernel, Lun lun) {
    SessionReport snapshot = kernel.read(lun.target());
    List<Session> sessions =
        snapshot.on(Interfaces.nameFor(lun)).stream()
            .filter(session -> lun.portals().stream().anyMatch(session.portal()::isSameAs))
            .toList();
    return new LunPaths(
        snapshot,
        sessions,
        sessions.stream().flatMap(session -> session.unit(lun.number()).stream()).toList());
  }

  List<Session> loggedIn() {
    return sessions.stream().filter(Session::loggedIn).toList();
  }

  List<Unit> usable() {
    return loggedIn().stream()
        .flatMap(session -> session.units().stream())
        .filter(unit -> units.contains(unit) && unit.isUsable())
        .toList();
  }

  /** Returns whether any path works, also one that the host has added to the map by itself. */
  boolean isReachable() {
    return snapshot.sessions().stream()
        .filter(Session::loggedIn)
        .flatMap(session -> session.units().stream())
        .filter(unit -> units.contains(unit) || unit.map().filter(maps()::contains).isPresent())
        .anyMatch(Unit::isUsable);
  }

  List<Block> maps() {
    return units.stream().flatMap(unit -> unit.map().stream()).distinct().toList();
  }
}
