package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.CsiNodeObject;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.cluster.SidecarFinalizers;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets nodes in and shuts them out, as VolumeAttachments ask. Its key is the attachment's name. */
final class AttachmentReconciler implements Reconciler {
  private static final Logger LOG = LoggerFactory.getLogger(AttachmentReconciler.class);

  private final ReconcileContext context;
  private final Fences fences;

  AttachmentReconciler(ReconcileContext context) {
    this.context = context;
    fences = new Fences(context);
  }

  @Override
  public String name() {
    return "attach";
  }

  /** Attachments go first, because a pod is waiting to start. */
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
        .map(known -> context.withAttachmentsLocked(known.volume(), () -> settleLive(name)))
        .orElse(Requeue.DONE);
  }

  private Requeue settleLive(String name) {
    return context
        .attachment(name)
        .filter(AttachmentObject::needsWork)
        .map(this::settle)
        .orElse(Requeue.DONE);
  }

  private Requeue settle(AttachmentObject attachment) {
    boolean leaving = attachment.isBeingDeleted();
    try {
      if (leaving) {
        detach(attachment);
      } else {
        attach(attachment);
      }
      return Requeue.DONE;
    } catch (StorageException e) {
      EventRecorder.Subject subject =
          EventRecorder.Subject.of(ApiResource.ATTACHMENT, attachment.json());
      Requeue requeue =
          leaving
              ? context.events().failed(subject, "DetachFailed", Operation.DETACH, e)
              : context.events().failed(subject, "AttachFailed", Operation.ATTACH, e);
      // Kubernetes copies this message into an event of the pod.
      ObjectNode status = ClusterApi.newPatch();
      status
          .putObject(leaving ? "detachError" : "attachError")
          .put("time", EventRecorder.now())
          .put("message", EventRecorder.shortened(e.getMessage()));
      writeStatus(attachment, status);
      return e instanceof Fences.StillFenced ? fences.nextLook() : requeue;
    }
  }

  private void attach(AttachmentObject attachment) {
    ObjectNode status = ClusterApi.newPatch().put("attached", true).putNull("attachError");
    if (context.runtime().plugin(attachment.driver()).capabilities().contains(Capability.ATTACH)) {
      ObjectNode object =
          volumeOf(attachment)
              .orElseThrow(
                  () ->
                      ErrorKind.NOT_FOUND.error(
                          "there is no volume \"%s\"", attachment.volumeName()));
      Volume volume = PersistentVolumes.readCsi(object);
      NodeId node = nodeId(attachment);
      Volumes backEnd =
          context.noting(EventRecorder.Subject.of(ApiResource.VOLUME, object), "VolumeAttach");
      holdVolume(object);
      attachment
          .recordedNode()
          .filter(earlier -> !earlier.equals(node))
          .ifPresent(earlier -> backEnd.detach(volume, earlier));
      refuseRival(attachment, volume);
      boolean writes = hasOneWriter(volume);
      fences.admit(object, node, writes, () -> holdAttachment(attachment, node, writes));
      status.set(
          "attachmentMetadata", Json.object(backEnd.attach(volume, node, volume.readOnly())));
      LOG.info("attached volume {} to {}", attachment.volumeName(), node.name());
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
    return !ReadOnly.isReadOnly(volume)
        && !volume.accessModes().contains(AccessMode.READ_WRITE_MANY);
  }

  /**
   * Refuses to put a writer beside another node. A volume's access modes can be edited, so an
   * earlier writer is recognised by the annotation on its attachment.
   */
  private void refuseRival(AttachmentObject attachment, Volume volume) {
    boolean writes = hasOneWriter(volume);
    if (!writes && !invitesReaders(volume)) {
      return;
    }
    List<AttachmentObject> rivals =
        context
            .state()
            .attachments
            .indexed(attachment.volumeName())
            .filter(other -> !other.name().equals(attachment.name()))
            .flatMap(other -> context.attachment(other.name()).stream())
            .filter(other -> other.isHeld() && (writes || other.mayWrite()))
            .toList();
    for (AttachmentObject rival : rivals) {
      if (rival.isBeingDeleted()) {
        throw ErrorKind.IN_USE.error(
            "volume %s has not yet been detached from %s",
            attachment.volumeName(), rival.nodeName());
      }
      if (invitesReaders(volume)) {
        throw ErrorKind.IN_USE.error(
            "volume %s may be written on %s; to share it, stop its pods and leave ReadOnlyMany as its only access mode",
            attachment.volumeName(), rival.nodeName());
      }
    }
  }

  private void holdVolume(ObjectNode object) {
    VolumeObject volume = new VolumeObject(object);
    if (!volume.isBeingDeleted()) {
      context.api().setFinalizer(ApiResource.VOLUME, object, WellKnownNames.ATTACH_FINALIZER, true);
    } else if (!volume.is(Phase.BOUND)
        || !volume.finalizers().contains(WellKnownNames.ATTACH_FINALIZER)) {
      // A volume that is being deleted cannot gain a finalizer, so it could vanish before the
      // detach, which needs to read it.
      throw ErrorKind.INVALID.error("volume %s is being deleted", volume.name());
    }
  }

  private void holdAttachment(AttachmentObject attachment, NodeId node, boolean writes) {
    Set<String> finalizers = new LinkedHashSet<>(attachment.finalizers());
    if (finalizers.add(WellKnownNames.ATTACH_FINALIZER)
        || !attachment.recordedNode().equals(Optional.of(node))
        || (writes && !attachment.mayWrite())) {
      Patch patch =
          new Patch().finalizers(finalizers).annotation(AttachmentObject.NODE_ID, node.toString());
      if (writes) {
        patch.annotation(WellKnownNames.MAY_WRITE, "true");
      }
      context.api().patchIfUnchanged(ApiResource.ATTACHMENT, attachment.json(), patch.json());
    }
  }

  private void detach(AttachmentObject attachment) {
    Optional<ObjectNode> object = volumeOf(attachment);
    if (object.isPresent()) {
      fences.shutOut(object.get(), attachment);
      LOG.info("detached volume {} from {}", attachment.volumeName(), attachment.nodeName());
    } else {
      LOG.warn(
          "volume {} was removed by force, so its back end may still let {} in",
          attachment.volumeName(),
          attachment.nodeName());
    }
    context.change(
        ApiResource.ATTACHMENT,
        attachment.json(),
        live -> {
          ObjectNode status =
              ClusterApi.newPatch()
                  .put("attached", false)
                  .putNull("attachmentMetadata")
                  .putNull("detachError");
          ObjectNode detached = context.api().patchStatus(ApiResource.ATTACHMENT, live, status);
          context.removeFinalizers(
              ApiResource.ATTACHMENT,
              detached,
              List.of(
                  WellKnownNames.ATTACH_FINALIZER,
                  SidecarFinalizers.attacher(attachment.driver())));
        });
  }

  private Optional<ObjectNode> volumeOf(AttachmentObject attachment) {
    if (attachment.volumeName().isEmpty()) {
      throw ErrorKind.UNSUPPORTED.error(
          "only a PersistentVolume can be attached, not an inline one");
    }
    return context
        .read(ApiResource.VOLUME, attachment.volumeName())
        .filter(
            volume -> new VolumeObject(volume).driver().equals(Optional.of(attachment.driver())));
  }

  /** A node writes its own CSINode, so that is trusted for its identity but not for its name. */
  private NodeId nodeId(AttachmentObject attachment) {
    return context
        .read(ApiResource.CSI_NODE, attachment.nodeName())
        .flatMap(node -> new CsiNodeObject(node).idFor(attachment.driver()))
        .map(registered -> NodeId.of(attachment.nodeName(), registered.identity().orElse("")))
        .orElseThrow(
            () ->
                ErrorKind.UNAVAILABLE.error(
                    "the CSINode of %s does not list %s: is Davit's node agent running there?",
                    attachment.nodeName(), attachment.driver()));
  }

  private void writeStatus(AttachmentObject attachment, ObjectNode status) {
    context.change(
        ApiResource.ATTACHMENT,
        attachment.json(),
        live -> context.api().patchStatus(ApiResource.ATTACHMENT, live, status));
  }
}
