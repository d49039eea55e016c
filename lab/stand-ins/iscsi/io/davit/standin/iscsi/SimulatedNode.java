package io.davit.standin.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.require;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import io.davit.core.DavitBuilder;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A {@link FakeNode} with open-iscsi and multipath. Scripts for the target host pass through it.
 */
public final class SimulatedNode {
  private final IscsiStandIn network;
  private final String name;
  private final FakeNode node = new FakeNode();
  private final ScsiLayer scsi;
  private final OpenIscsi openIscsi;
  private boolean named = true;

  SimulatedNode(IscsiStandIn network, String name) {
    this.network = network;
    this.name = name;
    scsi = new ScsiLayer(node);
    openIscsi = new OpenIscsi(network, scsi, "iqn.2026-01.test.node:" + name);
    program("iscsiadm", command -> openIscsi.run(new Options(tail(command))));
    program("multipath", command -> scsi.multipath(tail(command)));
    program("multipathd", command -> scsi.multipathd(tail(command)));
    program("tee", command -> scsi.write(tail(command).get(0), command.input()));
    program("sh", this::shell);
    program("sudo", this::shell);
    program(
        "cat",
        command -> {
          require(
              tail(command).equals(List.of("/etc/iscsi/initiatorname.iscsi")),
              "unknown file",
              command);
          Exit.unless(named, 1, "cat: /etc/iscsi/initiatorname.iscsi: No such file or directory");
          return "## DO NOT EDIT OR REMOVE THIS FILE!\nInitiatorName="
              + openIscsi.initiatorName
              + "\n";
        });
    program(
        "grep",
        command -> {
          require(tail(command).contains("/proc/net/unix"), "unknown file", command);
          Exit.unless(openIscsi.running, 1, "");
          return "";
        });
    program("udevadm", command -> scsi.udevadm(tail(command)));
    node.installed("iscsid");
  }

  /** Makes a runtime use this node, under its name. */
  public DavitBuilder install(DavitBuilder builder) {
    return node.install(builder).nodeName(name).decorate(Mounts.class, this::watchingUnmounts);
  }

  public FakeNode fake() {
    return node;
  }

  public void setInitiatorName(String initiator) {
    openIscsi.initiatorName = initiator;
  }

  /** Makes this a new host with systemd, which gets its initiator name when iscsid first starts. */
  public void neverStartedIscsid(boolean masked) {
    named = false;
    program(
        "systemctl",
        command -> {
          require(
              tail(command).equals(List.of("--no-ask-password", "start", "iscsid.service")),
              "unknown arguments",
              command);
          Exit.unless(!masked, 1, "Failed to start iscsid.service: Unit iscsid.service is masked.");
          named = true;
          return "";
        });
  }

  public void setIscsidRunning(boolean running) {
    openIscsi.running = running;
  }

  public void setMultipathdRunning(boolean running) {
    scsi.multipathdRunning = running;
  }

  public void setOpenIscsiVersion(String version) {
    openIscsi.version = version;
  }

  /** Takes a value of {@code find_multipaths} as multipathd prints it. */
  public void setFindMultipaths(String value) {
    scsi.findMultipaths = value;
  }

  /** Puts every disk on multipath's blacklist. */
  public void blacklistDisks() {
    scsi.blacklisted = true;
  }

  /** Sets {@code no_path_retry queue} for later maps. */
  public void queueForEver() {
    scsi.queueForEver = true;
  }

  /** Brings back a portal that was cut, and this node's sessions with it, as iscsid does. */
  public void reconnect(String portal) {
    synchronized (network) {
      network.deadPortals.remove(portal);
      scsi.sessions.stream()
          .filter(session -> session.portal.equals(portal) && !session.isUp())
          .forEach(session -> session.export.connections.add(session.link));
    }
  }

  /** Runs a discovery that stores its records, with this {@code node.startup} in iscsid.conf. */
  public void discover(String portal, String startup) {
    openIscsi.discoverAndStore(portal, startup);
  }

  /** Runs iscsiadm as an administrator would. */
  public CommandResult iscsiadm(String... arguments) {
    return node.commands().run(Command.of("iscsiadm").withArguments(arguments));
  }

  /** Stacks a device, as of LVM, on every disk that the node has now; or takes those away. */
  public void setDisksHeld(boolean held) {
    scsi.units().forEach(unit -> unit.held = held);
  }

  /** Has a program open every disk that the node has now; or close them. */
  public void setDisksOpen(boolean open) {
    scsi.units().forEach(unit -> unit.open = open);
  }

  /** Ends every session whatever uses its disks, as {@code iscsiadm --logout} does for raw ones. */
  public void dropSessions() {
    synchronized (network) {
      scsi.dropSessions();
    }
  }

  /** Returns {@code TARGET PORTAL} for each session, with "down" added to a broken one. */
  public List<String> sessions() {
    synchronized (network) {
      return scsi.sessions.stream()
          .map(
              session ->
                  session.export.name + " " + session.portal + (session.isUp() ? "" : " down"))
          .toList();
    }
  }

  /** Loses mounts, devices and sessions, and keeps open-iscsi's database. */
  public void reboot() {
    synchronized (network) {
      node.reboot();
      List.copyOf(scsi.sessions).forEach(scsi::end);
    }
  }

  Set<String> leftovers() {
    return Stream.of(sessions(), openIscsi.leftovers(), node.devices().keySet())
        .flatMap(Collection::stream)
        .map(thing -> name + ": " + thing)
        .collect(Collectors.toSet());
  }

  private Mounts watchingUnmounts(Mounts mounts) {
    return new Mounts() {
      @Override
      public List<MountEntry> table() {
        return mounts.table();
      }

      @Override
      public void mount(MountCall call) {
        synchronized (network) {
          scsi.judgeMount(call);
        }
        mounts.mount(call);
      }

      @Override
      public void unmount(Path target) {
        synchronized (network) {
          scsi.judgeUnmount(target);
        }
        mounts.unmount(target);
      }
    };
  }

  private String shell(Command command) {
    List<String> words = command.arguments();
    List<String> own = words.subList(words.indexOf("sh"), words.size());
    if (own.equals(List.of("sh", "-s", "steps"))) {
      return network.host().run(command.input());
    }
    if (own.get(2).equals("openers")) {
      return scsi.openers(own.subList(3, own.size()));
    }
    require(own.size() == 4 && own.get(2).equals("sessions"), "unknown script", command);
    return scsi.listing(own.get(3));
  }

  private void program(String program, Function<Command, String> behaviour) {
    node.program(
        program,
        command -> {
          synchronized (network) {
            return Exit.of(command, () -> behaviour.apply(command));
          }
        });
  }

  private static List<String> tail(Command command) {
    return command.arguments().subList(1, command.arguments().size());
  }
}
