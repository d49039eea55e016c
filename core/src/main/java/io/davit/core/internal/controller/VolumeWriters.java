package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds what can write to a volume now, through any PersistentVolume that has its handle.
 *
 * @param namespace that of the tenant who reads the answer
 */
record VolumeWriters(ReconcileContext context, Volume volume, String namespace) {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeWriters.class);

  /**
   * Returns words that follow "it is", or throws if the pods cannot be seen.
   *
   * @param trustTheWatch whether to list pods only if their informer shows a writer
   */
  Optional<String> any(boolean trustTheWatch) {
    return context
        .volumesWith(volume.driver(), volume.handle())
        .flatMap(known -> context.volume(known.name()).stream())
        .filter(object -> !object.spec().path("csi").path("readOnly").asBoolean())
        .flatMap(
            object ->
                pod(object, trustTheWatch)
                    .or(() -> attachment(object))
                    .map(words -> forTenant(object, words))
                    .stream())
        .findFirst();
  }

  /** Refuses a copy that has just ended, if its source has a writer. */
  void requireNone() {
    Optional<String> writer = any(false);
    if (writer.isPresent()) {
      throw ErrorKind.IN_USE.error(
          "volume %s may have changed during its copy, since it is %s",
          volume.name(), writer.get());
    }
  }

  private String forTenant(VolumeObject object, String words) {
    if (object.claim().filter(claim -> claim.namespace().equals(namespace)).isPresent()) {
      return words;
    }
    LOG.info(
        "volume {} cannot be copied: as volume {} it is {}", volume.name(), object.name(), words);
    return "in use outside this namespace; the controller's log says by what";
  }

  private Optional<String> pod(VolumeObject object, boolean trustTheWatch) {
    for (ObjectRef claim : claimsOf(object)) {
      if (!trustTheWatch || watchShowsWriter(claim)) {
        for (ObjectNode pod : podsIn(claim.namespace())) {
          if (new PodObject(pod).writableClaimKeys().contains(claim.toString())) {
            return Optional.of("used by the pod " + Meta.key(pod));
          }
        }
      }
    }
    return Optional.empty();
  }

  /**
   * A move hands a volume to a claim of its own, while the first claim's pods are still running.
   */
  private List<ObjectRef> claimsOf(VolumeObject object) {
    if (object.isReleased() || object.claim().isEmpty()) {
      return List.of();
    }
    ObjectRef holder = object.claim().get();
    String prefix = holder.namespace() + "/";
    Stream<ObjectRef> naming =
        context.state().claims.all().stream()
            .filter(claim -> claim.volumeName().equals(object.name()))
            .map(ClusterState.ClaimState::key)
            .filter(key -> key.startsWith(prefix))
            .map(key -> ObjectRef.of(holder.namespace(), key.substring(prefix.length())));
    return Stream.concat(Stream.of(holder), naming).distinct().toList();
  }

  private boolean watchShowsWriter(ObjectRef claim) {
    String key = claim.toString();
    return context.state().pods.indexed(key).anyMatch(pod -> pod.writableClaimKeys().contains(key));
  }

  /** An attachment outlasts its pod, until the node has unmounted and flushed the volume. */
  private Optional<String> attachment(VolumeObject object) {
    return context
        .state()
        .attachments
        .indexed(object.name())
        .filter(any -> !object.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY)))
        .findFirst()
        .map(
            attachment ->
                "attached to the node %s by the VolumeAttachment %s"
                    .formatted(attachment.nodeName(), attachment.name()));
  }

  private List<ObjectNode> podsIn(String where) {
    try {
      return context.api().list(ApiResource.POD, where);
    } catch (StorageException e) {
      throw e.in(
          "volume %s can be copied only while no pod writes to it, so the controller must list pods"
              .formatted(volume.name()));
    }
  }
}
