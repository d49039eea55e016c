package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.Volumes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.nodecalls.NodeVolumes;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.PluginNames;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What the reconcilers of one session share.
 *
 * @param agents empty if the controller runs node-local plugins itself
 */
record ReconcileContext(
    ClusterApi api,
    Davit runtime,
    Optional<NodeVolumes> agents,
    ClusterState state,
    ClaimIntentStore intents,
    SnapshotIntentStore snapshotIntents,
    EventRecorder events,
    ControllerSettings settings) {
  /**
   * Returns whether a driver name is Davit's to serve. One in Davit's domain is, even with no such
   * plugin, so that the user is told why nothing happens.
   */
  boolean serves(String driver) {
    return driver.endsWith(".davit.io")
        || (!driver.isEmpty()
            && runtime
                .findPlugin(driver)
                .filter(plugin -> plugin.info().driverName().equals(driver))
                .isPresent());
  }

  /** Returns the way to the back ends. */
  Volumes volumes() {
    return agents.isPresent() ? agents.get() : runtime;
  }

  /** Returns a volume with its node, if an agent serves it. */
  Volume located(Volume volume) {
    return agents.map(view -> view.located(volume)).orElse(volume);
  }

  Snapshot located(Snapshot snapshot) {
    return agents.map(view -> view.located(snapshot)).orElse(snapshot);
  }

  /** Fails for an agent's volume if no agent is called: from here it would seem to have gone. */
  void requireReach(Volume volume) {
    if (agents.isEmpty() && NodeVolumes.isTied(volume) && api.has(ApiResource.NODE_CALL)) {
      throw outOfReach(volume.node().orElseThrow());
    }
  }

  static StorageException outOfReach(String node) {
    return ErrorKind.UNAVAILABLE.error(
        "only the agent of node %s can reach it, and this controller runs without --node-calls",
        node);
  }

  /** Reads a live object by the key that its informer uses. */
  Optional<ObjectNode> read(ApiResource kind, String key) {
    int slash = key.indexOf('/');
    return api.find(kind, key.substring(0, Math.max(slash, 0)), key.substring(slash + 1));
  }

  /** Reads an object again; empty if it has gone, or another has its name. */
  Optional<ObjectNode> reread(ApiResource kind, JsonNode object) {
    return read(kind, Meta.key(object)).filter(live -> Meta.uid(live).equals(Meta.uid(object)));
  }

  /**
   * Applies a write to the live object, retrying on conflicts. Used after a call to a back end,
   * which a requeue of the whole reconciler would repeat.
   */
  void change(ApiResource kind, JsonNode object, Consumer<ObjectNode> write) {
    for (int triesLeft = 4; ; triesLeft--) {
      try {
        reread(kind, object).ifPresent(write);
        return;
      } catch (ClusterApi.Conflict e) {
        if (triesLeft == 0) {
          throw e;
        }
      }
    }
  }

  /** Removes finalizers in one write, unless the object has changed since it was read. */
  ObjectNode removeFinalizers(ApiResource kind, ObjectNode object, List<String> names) {
    List<String> left = new ArrayList<>(Meta.finalizers(object));
    return left.removeAll(names)
        ? api.patchIfUnchanged(kind, object, new Patch().finalizers(left).json())
        : object;
  }

  /** Returns the runtime, with a back end's notices recorded as events. */
  Volumes noting(EventRecorder.Subject subject, String reason) {
    return volumes().withNotices(notice -> events.note(subject, reason, notice));
  }

  /** Runs work that decides which nodes may use a volume, while no other such work runs. */
  <T> T withAttachmentsLocked(String volumeName, Supplier<T> work) {
    return RoutedVolumes.hostOf(runtime)
        .locks()
        .call("the attachments of volume " + volumeName, work);
  }

  /** Returns the volumes that have a handle, under any name of a driver's plugin. */
  Stream<ClusterState.VolumeState> volumesWith(String driver, String handle) {
    Set<String> drivers = PluginNames.of(runtime, driver);
    return state.withHandle(handle).filter(volume -> drivers.contains(volume.driver()));
  }

  /** Names the snapshots, restores and clones that may still read a volume or a snapshot. */
  List<String> unfinishedCopiesOf(String handle) {
    return Stream.of(intents.entries(), snapshotIntents.entries())
        .flatMap(entries -> entries.values().stream())
        .filter(entry -> entry.mayCopy(handle))
        .map(entry -> entry.description)
        .sorted()
        .toList();
  }

  Optional<SnapshotContentObject> content(String name) {
    return read(ApiResource.SNAPSHOT_CONTENT, name).map(SnapshotContentObject::new);
  }

  Optional<ClaimObject> claim(String key) {
    return read(ApiResource.CLAIM, key).map(ClaimObject::new);
  }

  Optional<VolumeObject> volume(String name) {
    return read(ApiResource.VOLUME, name).map(VolumeObject::new);
  }

  Optional<AttachmentObject> attachment(String name) {
    return read(ApiResource.ATTACHMENT, name).map(AttachmentObject::new);
  }
}
