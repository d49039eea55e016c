package io.davit.api;

import java.util.List;
import java.util.Optional;
import org.pf4j.ExtensionPoint;

/**
 * A storage back end. Name the class in {@code META-INF/services/io.davit.api.StoragePlugin}, and
 * ask for the services of {@link io.davit.api.host} through an {@code @Inject} constructor.
 *
 * <p>A small plugin implements the capabilities that it has. A larger one overrides the methods
 * here to hand out separate objects. They are asked for once, when the plugin loads, so defer
 * costly set-up until a volume is used. Davit refuses a call for a capability that the plugin lacks
 * with {@link ErrorKind#UNSUPPORTED}, but skips attaching and the node's step of a growth.
 *
 * <p>If the constructor, {@link #info} or a method that hands out a capability throws anything, the
 * plugin does not load. {@code davit plugins} shows the reason, and other plugins are not affected.
 */
public interface StoragePlugin extends ExtensionPoint {
  /** Returns what the plugin is called and what it accepts. */
  PluginInfo info();

  /** Returns the part that creates and deletes volumes. */
  default Optional<Provisioner> provisioner() {
    return as(Provisioner.class);
  }

  /** Returns the part that grows volumes on the back end. */
  default Optional<Expander> expander() {
    return as(Expander.class);
  }

  /** Returns the part that grants and revokes a node's access. */
  default Optional<Attacher> attacher() {
    return as(Attacher.class);
  }

  /** Returns the part that makes volumes usable on this node. */
  default Optional<Mounter> mounter() {
    return as(Mounter.class);
  }

  /** Returns the part that makes this node see a grown device. */
  default Optional<NodeExpander> nodeExpander() {
    return as(NodeExpander.class);
  }

  /** Returns the part that reports a device's lost paths, and connects them again. */
  default Optional<PathKeeper> pathKeeper() {
    return as(PathKeeper.class);
  }

  /** Returns the part that reports what the back end holds. */
  default Optional<Lister> lister() {
    return as(Lister.class);
  }

  /** Returns the part that takes and deletes snapshots. */
  default Optional<Snapshotter> snapshotter() {
    return as(Snapshotter.class);
  }

  /** Returns the part that creates volumes from snapshots. */
  default Optional<Restorer> restorer() {
    return as(Restorer.class);
  }

  /** Returns the part that creates volumes as copies of others. */
  default Optional<Cloner> cloner() {
    return as(Cloner.class);
  }

  /** Returns the part that reports the back end's snapshots. */
  default Optional<SnapshotLister> snapshotLister() {
    return as(SnapshotLister.class);
  }

  /** Returns the part that reports how full the back end is. */
  default Optional<CapacityReporter> capacityReporter() {
    return as(CapacityReporter.class);
  }

  /** Returns the part that reports how much a volume holds. */
  default Optional<UsageReporter> usageReporter() {
    return as(UsageReporter.class);
  }

  /** Returns the part that says where this node is. */
  default Optional<NodeLocator> nodeLocator() {
    return as(NodeLocator.class);
  }

  /** Returns the part that understands a Kubernetes in-tree volume source. */
  default Optional<SourceReader> sourceReader() {
    return as(SourceReader.class);
  }

  /**
   * Returns what would stop this node from mounting, beyond missing programs: a sentence each. It
   * changes nothing. {@code davit doctor} prints the result.
   *
   * @throws StorageException of any kind, if the check itself fails. Davit reports its message as
   *     the plugin's one problem, and goes on to the other plugins.
   */
  default List<String> diagnose() {
    return List.of();
  }

  /**
   * Stops this instance's threads, after its last call. Mounts must stay up.
   *
   * <p>In an upgrade the old and the new instance overlap: the new one is constructed and takes
   * calls before the old one is closed. They share a directory and locks, so release only what this
   * instance holds, and hold nothing that would keep a successor from starting, such as a fixed
   * port.
   *
   * <p>If it throws, Davit logs a warning and unloads the plugin all the same.
   */
  default void close() {}

  private <T> Optional<T> as(Class<T> capability) {
    return Optional.of(this).filter(capability::isInstance).map(capability::cast);
  }
}
