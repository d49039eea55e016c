package io.davit.plugins.iscsi.node;

import io.davit.api.DevicePaths;
import io.davit.api.Mounter;
import io.davit.api.NodeExpandRequest;
import io.davit.api.NodeExpander;
import io.davit.api.PathKeeper;
import io.davit.api.PathsRequest;
import io.davit.api.RestorePathsRequest;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.api.host.Locks;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.lun.Portal;
import io.davit.plugins.iscsi.node.Session.Unit;
import io.davit.plugins.iscsi.pool.HostSettings;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes a LUN a device on this node, and takes it away again. */
public final class Initiator implements Mounter, NodeExpander, PathKeeper {
  private final Commands commands;
  private final Locks locks;
  private final Tools tools;

  @Inject
  Initiator(Commands commands, Locks locks, Tools tools) {
    this.commands = commands;
    this.locks = locks;
    this.tools = tools;
  }

  public List<String> diagnose() {
    List<String> problems = new ArrayList<>();
    // Logins work if anything listens on this socket: iscsid, or systemd, which then starts it.
    Command listening = Command.of("grep", "-q", "@ISCSIADM_ABSTRACT_NAMESPACE", "/proc/net/unix");
    if (!commands.has("iscsid")) {
      problems.add(
          "iscsid is not installed, so no iSCSI volume can be mounted: install open-iscsi.");
    } else if (!commands.run(listening).succeeded()) {
      problems.add("iscsid is not running, so no iSCSI volume can be mounted: start it.");
    }
    if (!tools.multipath().isRunning()) {
      problems.add(
          "multipathd is not %s, so a volume with several portals will use only one."
              .formatted(tools.multipath().isInstalled() ? "running" : "installed"));
    }
    return problems;
  }

  @Override
  public void validate(Volume volume) {
    Lun.of(volume);
    // Reading the settings refuses malformed ones.
    boolean unused = isManaged(volume);
  }

  @Override
  public Optional<String> location(Volume volume) {
    Lun lun = Lun.of(volume);
    return Optional.of(Portal.join(lun.portals()) + "/" + lun.target() + "/" + lun.number());
  }

  @Override
  public Staged stage(StageRequest request) {
    Lun lun = Lun.of(request.volume());
    return locks.call(
        lockOf(lun),
        () -> {
          new Login(tools, lun, request).run().forEach(request::notice);
          return Staged.asDevice(new Disks(tools, lun, request).find());
        });
  }

  @Override
  public void beforeUnmount(UnstageRequest request) {
    lunOf(request).ifPresent(new Teardown(tools, request)::endEndlessQueueing);
  }

  @Override
  public void unstage(UnstageRequest request) {
    // No device means that staging failed early. Whoever uses the disk is then another home on this
    // node.
    boolean fenced =
        request.device().isPresent() && request.volume().filter(Initiator::isManaged).isPresent();
    lunOf(request)
        .ifPresent(
            lun -> locks.run(lockOf(lun), () -> new Teardown(tools, request).release(lun, fenced)));
  }

  @Override
  public void refreshSize(NodeExpandRequest request) {
    Lun lun = Lun.of(request.volume());
    locks.run(lockOf(lun), () -> new Disks(tools, lun, request).refreshSize());
  }

  @Override
  public Map<Path, DevicePaths> paths(PathsRequest request) {
    SessionReport report = tools.kernel().read("");
    Map<Path, DevicePaths> all = new HashMap<>();
    request
        .devices()
        .forEach(
            (device, volume) ->
                new Reconnection(Lun.of(volume), device)
                    .paths(report)
                    .ifPresent(paths -> all.put(device, paths)));
    return all;
  }

  @Override
  public void restorePaths(RestorePathsRequest request) {
    Lun lun = Lun.of(request.volume());
    locks.run(lockOf(lun), () -> new Reconnection(lun, request.device()).restore(tools, request));
  }

  private Optional<Lun> lunOf(UnstageRequest request) {
    return request.volume().map(Lun::of).or(() -> request.device().flatMap(this::lunBehind));
  }

  /** Recovers from sysfs alone which LUN a device is, and every portal that leads to it. */
  private Optional<Lun> lunBehind(Path device) {
    SessionReport snapshot = tools.kernel().read("");
    for (Session session : snapshot.sessions()) {
      for (Unit unit : session.units()) {
        if (unit.disk().filter(disk -> disk.isAt(device.toString())).isPresent()
            || unit.map().filter(map -> map.isAt(device.toString())).isPresent()) {
          List<Portal> portals =
              snapshot.on(session.iface()).stream()
                  .filter(other -> other.target().equals(session.target()))
                  .filter(
                      other ->
                          other.unit(unit.lun()).map(Unit::wwid).equals(Optional.of(unit.wwid())))
                  .map(Session::portal)
                  .toList();
          return Optional.of(
              new Lun(
                  portals,
                  session.target(),
                  unit.lun(),
                  session.iface(),
                  Optional.empty(),
                  false,
                  false,
                  Optional.empty()));
        }
      }
    }
    return Optional.empty();
  }

  /** Returns whether the volume's target is one that Davit manages. */
  private static boolean isManaged(Volume volume) {
    return HostSettings.of(volume).isPresent();
  }

  private static String lockOf(Lun lun) {
    return "target " + lun.target();
  }
}
