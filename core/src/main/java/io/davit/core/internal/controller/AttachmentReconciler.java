package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets nodes in and shuts them out, as VolumeAttachments ask. Its key is the attachment's name. */
final class AttachmentReconciler implements Reconciler {
  /** The node's id at the attach, for a detach that comes after its CSINode has gone. */
  private static final String NODE_ID = "csi.alpha.kubernetes.io/node-id";

  private static final Logger LOG = LoggerFactory.getLogger(AttachmentReconciler.class);

  private final ReconcileContext context;

  AttachmentReconciler(ReconcileContext context) {
    this.context = context;
  }

  @Override
  public String name() {
    return "attach";
  }

  /** A pod is waiting to start. */
  @Override
  public boolean isUrgent() {
    return true;
  }

  @Override
  public Requeue reconcile(String name) {
    return context
        .state()
        .attachments
        .find(name)
        .filter(known -> known.unsettled() && context.serves(known.driver()))
        .flatMap(known -> context.read(ApiResource.ATTACHMENT, name))
        .map(this::settle)
        .orElse(Requeue.DONE);
  }

  private Requeue settle(ObjectNode attachment) {
    ClusterState.AttachmentState state = ClusterState.AttachmentState.of(attachment);
    try {
      if (state.unsettled() && state.deleting()) {
        detach(attachment, state);
      } else if (state.unsettled()) {
        attach(attachment, state);
      }
      return Requeue.DONE;
    } catch (StorageException e) {
      EventRecorder.Subject subject = EventRecorder.Subject.of(ApiResource.ATTACHMENT, attachment);
      Requeue requeue =
          state.deleting()
              ? context.events().failed(subject, "DetachFailed", Operation.DETACH, e)
              : context.events().failed(subject, "AttachFailed", Operation.ATTACH, e);
      // Kubernetes copies this message into an event of the pod.
      ObjectNode status = ClusterApi.newPatch();
      status
          .putObject(state.deleting() ? "detachError" : "attachError")
          .put("time", EventRecorder.now())
          .put("message", EventRecorder.shortened(e.getMessage()));
      writeStatus(attachment, status);
      return requeue;
    }
  }

  private void attach(ObjectNode attachment, ClusterState.AttachmentState state) {
    ObjectNode status = ClusterApi.newPatch().put("attached", true).putNull("attachError");
    if (context.runtime().plugin(state.driver()).capabilities().contains(Capability.ATTACH)) {
      ObjectNode object =
          volumeOf(state)
              .orElseThrow(
                  () -> ErrorKind.NOT_FOUND.error("there is no volume \"%s\"", state.volume()));
      Volume volume = PersistentVolumes.readCsi(object);
      NodeId node = nodeId(attachment.at("/spec/nodeName").asText(), state.driver());
      holdVolume(object);
      String earlier = Meta.annotation(attachment, NODE_ID);
      if (!earlier.isEmpty() && !earlier.equals(node.toString())) {
        context.runtime().detach(volume, NodeId.parse(earlier));
      }
      if (invitesReaders(volume)) {
        holdAmongReaders(attachment, state, node, hasOneWriter(volume));
      } else {
        holdAttachment(attachment, node, hasOneWriter(volume));
      }
      status.set(
          "attachmentMetadata",
          Json.object(context.runtime().attach(volume, node, volume.readOnly())));
      LOG.info("attached volume {} to {}", state.volume(), node.name());
    }
    writeStatus(attachment, status);
  }

  /**
   * Kubernetes attaches any volume that lists ReadOnlyMany to several nodes, and kubelet does not
   * say at staging that its pods only read. Each node would mount the file system for writing.
   */
  private static boolean invitesReaders(Volume volume) {
    return volume.accessModes().contains(AccessMode.READ_ONLY_MANY)
        && !volume.accessModes().contains(AccessMode.READ_WRITE_MANY);
  }

  private static boolean hasOneWriter(Volume volume) {
    return !volume.readOnly()
        && !volume.accessModes().contains(AccessMode.READ_WRITE_MANY)
        && !volume.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY));
  }

  /** A volume's modes can be edited, so an earlier writer is known by its attachment's mark. */
  private synchronized void holdAmongReaders(
      ObjectNode attachment, ClusterState.AttachmentState state, NodeId node, boolean writes) {
    Optional<ObjectNode> rival =
        context
            .state()
            .attachments
            .indexed(state.volume())
            .filter(other -> !other.name().equals(state.name()))
            .flatMap(other -> context.read(ApiResource.ATTACHMENT, other.name()).stream())
            .filter(other -> Meta.finalizers(other).contains(WellKnownNames.ATTACH_FINALIZER))
            .filter(other -> writes || mayWrite(other))
            .findAny();
    if (rival.isPresent()) {
      throw ErrorKind.IN_USE.error(
          "volume %s may be written on %s; to share it, stop its pods and leave ReadOnlyMany as its only access mode",
          state.volume(), rival.get().at("/spec/nodeName").asText());
    }
    holdAttachment(attachment, node, writes);
  }

  private static boolean mayWrite(ObjectNode attachment) {
    return !Meta.annotation(attachment, WellKnownNames.MAY_WRITE).isEmpty();
  }

  private void holdVolume(ObjectNode object) {
    if (!Meta.isDeleting(object)) {
      context.api().setFinalizer(ApiResource.VOLUME, object, WellKnownNames.ATTACH_FINALIZER, true);
    } else if (!new VolumeObject(object).phase().equals("Bound")
        || !Meta.finalizers(object).contains(WellKnownNames.ATTACH_FINALIZER)) {
      // It can gain no finalizer, so it might go before the detach that needs it.
      throw ErrorKind.INVALID.error("volume %s is being deleted", Meta.name(object));
    }
  }

  private void holdAttachment(ObjectNode attachment, NodeId node, boolean writes) {
    Set<String> finalizers = new LinkedHashSet<>(Meta.finalizers(attachment));
    if (finalizers.add(WellKnownNames.ATTACH_FINALIZER)
        || !Meta.annotation(attachment, NODE_ID).equals(node.toString())
        || (writes && !mayWrite(attachment))) {
      ObjectNode patch = ReconcileContext.annotationPatch(NODE_ID, node.toString());
      if (writes) {
        patch.withObject("/metadata/annotations").put(WellKnownNames.MAY_WRITE, "true");
      }
      patch.withObjectProperty("metadata").set("finalizers", Json.array(finalizers));
      context.api().patchIfUnchanged(ApiResource.ATTACHMENT, attachment, patch);
    }
  }

  private void detach(ObjectNode attachment, ClusterState.AttachmentState state) {
    String nodeName = attachment.at("/spec/nodeName").asText();
    String recorded = Meta.annotation(attachment, NODE_ID);
    Optional<ObjectNode> object = volumeOf(state);
    if (object.isPresent()) {
      context
          .runtime()
          .detach(
              PersistentVolumes.readCsi(object.get()),
              recorded.isEmpty() ? NodeId.of(nodeName) : NodeId.parse(recorded));
      LOG.info("detached volume {} from {}", state.volume(), nodeName);
    } else {
      LOG.warn(
          "volume {} was removed by force, so its back end may still let {} in",
          state.volume(),
          nodeName);
    }
    context.change(
        ApiResource.ATTACHMENT,
        attachment,
        live -> {
          ObjectNode status =
              ClusterApi.newPatch()
                  .put("attached", false)
                  .putNull("attachmentMetadata")
                  .putNull("detachError");
          ObjectNode detached = context.api().patchStatus(ApiResource.ATTACHMENT, live, status);
          context
              .api()
              .setFinalizer(
                  ApiResource.ATTACHMENT, detached, WellKnownNames.ATTACH_FINALIZER, false);
        });
  }

  private Optional<ObjectNode> volumeOf(ClusterState.AttachmentState state) {
    if (state.volume().isEmpty()) {
      throw ErrorKind.UNSUPPORTED.error(
          "only a PersistentVolume can be attached, not an inline one");
    }
    return context
        .read(ApiResource.VOLUME, state.volume())
        .filter(volume -> volume.at("/spec/csi/driver").asText().equals(state.driver()));
  }

  /** A node writes its own CSINode, so it gives the identity from there but not the name. */
  private NodeId nodeId(String nodeName, String driver) {
    return context.read(ApiResource.CSI_NODE, nodeName).stream()
        .flatMap(node -> node.at("/spec/drivers").valueStream())
        .filter(entry -> entry.path("name").asText().equals(driver))
        .map(
            entry ->
                NodeId.of(
                    nodeName, NodeId.parse(entry.path("nodeID").asText()).identity().orElse("")))
        .findFirst()
        .orElseThrow(
            () ->
                ErrorKind.UNAVAILABLE.error(
                    "the CSINode of %s does not list %s: is Davit's node agent running there?",
                    nodeName, driver));
  }

  private void writeStatus(ObjectNode attachment, ObjectNode status) {
    context.change(
        ApiResource.ATTACHMENT,
        attachment,
        live -> context.api().patchStatus(ApiResource.ATTACHMENT, live, status));
  }
}
