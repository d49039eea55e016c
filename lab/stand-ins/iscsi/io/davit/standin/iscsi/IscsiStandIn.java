package io.davit.standin.iscsi;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A stand-in for a storage network: one Linux target host with tgt and LIO, any other targets that
 * a test exports, and nodes with open-iscsi and multipath. It answers the plugin's commands as the
 * lab's real programs were recorded to, and throws {@link AssertionError} at a command that it does
 * not know or that would endanger data. The target host's shell functions are imitated, not run.
 *
 * <pre>{@code
 * IscsiStandIn san = new IscsiStandIn();
 * Davit davit = san.addNode("one").install(Davit.builder())...build();
 * davit.provision(VolumeSpec.builder("data", "iscsi").parameters(san.parameters("tgt"))...);
 * assertThat(san.leftovers()).isEmpty();
 * }</pre>
 */
public final class IscsiStandIn {
  public static final String POOL = "/srv/pool";

  /** Another pool of the same host, on a disk of its own. */
  public static final String SECOND_POOL = "/srv/second";

  public static final String PORTAL = "192.0.2.1:3260";
  public static final String SECOND_PORTAL = "198.51.100.1:3260";

  final List<Export> foreignExports = new ArrayList<>();
  final Set<String> deadPortals = new HashSet<>();
  final Map<String, Export.Account> discoveryAccounts = new HashMap<>();

  private final TargetHost host = new TargetHost(this);
  private final List<SimulatedNode> nodes = new ArrayList<>();

  /** Returns a valid class for {@code lio} or {@code tgt}. */
  public Map<String, String> parameters(String target) {
    return new HashMap<>(Map.of("target", target, "pool", POOL, "portals", PORTAL));
  }

  public TargetHost host() {
    return host;
  }

  public synchronized SimulatedNode addNode(String name) {
    SimulatedNode node = new SimulatedNode(this, name);
    nodes.add(node);
    return node;
  }

  /** Adds a target that Davit does not manage, open to all, at these {@code ADDRESS:PORT}s. */
  public synchronized Export export(String name, String... portals) {
    Export export = new Export(name, false);
    export.portals.addAll(List.of(portals));
    export.admitted.add(Export.ANYONE);
    export.enabled = true;
    foreignExports.add(export);
    return export;
  }

  /** Makes a portal stop answering, and breaks its sessions. */
  public synchronized void cut(String portal) {
    deadPortals.add(portal);
    exports().forEach(export -> export.connections.removeIf(link -> link.portal().equals(portal)));
  }

  public synchronized void requireDiscoveryChap(String portal, String user, String password) {
    discoveryAccounts.put(portal, new Export.Account(user, password));
  }

  /**
   * Names everything that volumes, snapshots and half-made copies have left on the target host and
   * on the nodes.
   */
  public synchronized Set<String> leftovers() {
    Set<String> all = new TreeSet<>(host.leftovers());
    nodes.forEach(node -> all.addAll(node.leftovers()));
    return all;
  }

  List<Export> exports() {
    return Stream.concat(foreignExports.stream(), host.exports()).toList();
  }

  boolean answers(String portal) {
    return !deadPortals.contains(portal)
        && (portal.equals(PORTAL)
            || portal.equals(SECOND_PORTAL)
            || exports().stream().anyMatch(export -> export.portals.contains(portal)));
  }

  static void require(boolean condition, String rule, Object subject) {
    if (!condition) {
      throw new AssertionError("the iSCSI stand-in refuses: " + rule + ": " + subject);
    }
  }
}
