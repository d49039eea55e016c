package io.davit.core.internal.kubernetes.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.internal.claims.Json;
import io.davit.core.internal.claims.PersistentVolumes;
import io.davit.core.internal.claims.VolumeObject;
import io.davit.core.internal.kubernetes.ClusterApi;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.core.internal.kubernetes.Marks;
import io.davit.core.internal.kubernetes.Meta;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets nodes in and shuts them out, as VolumeAttachments ask. Its key is the attachment's name. */
final class Attaching implements Job {
  /** The node's id at the attach, for a detach that comes after its CSINode has gone. */
  private static final String NODE_ID = "csi.alpha.kubernetes.io/node-id";

  private static final Logger LOG = LoggerFactory.getLogger(Attaching.class);

  private final Workspace work;

  Attaching(Workspace work) {
    this.work = work;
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
  public Next run(String name) {
    return work.state()
        .attachments
        .find(name)
        .filter(known -> known.unsettled() && work.serves(known.driver()))
        .flatMap(known -> work.read(Kind.ATTACHMENT, name))
        .map(this::settle)
        .orElse(Next.DONE);
  }

  private Next settle(ObjectNode attachment) {
    ClusterState.AttachmentState state = ClusterState.AttachmentState.of(attachment);
    try {
      if (state.unsettled() && state.deleting()) {
        detach(attachment, state);
      } else if (state.unsettled()) {
        attach(attachment, state);
      }
      return Next.DONE;
    } catch (StorageException e) {
      Reporter.Subject subject = Reporter.Subject.of(Kind.ATTACHMENT, attachment);
      Next next =
          state.deleting()
              ? work.reporter().failed(subject, "DetachFailed", Operation.DETACH, e)
              : work.reporter().failed(subject, "AttachFailed", Operation.ATTACH, e);
      // Kubernetes copies this message into an event of the pod.
      ObjectNode status = ClusterApi.newPatch();
      status
          .putObject(state.deleting() ? "detachError" : "attachError")
          .put("time", Reporter.now())
          .put("message", Reporter.shortened(e.getMessage()));
      writeStatus(attachment, status);
      return next;
    }
  }

  private void attach(ObjectNode attachment, ClusterState.AttachmentState state) {
    ObjectNode status = ClusterApi.newPatch().put("attached", true).putNull("attachError");
    if (work.runtime().plugin(state.driver()).capabilities().contains(Capability.ATTACH)) {
      ObjectNode object =
          volumeOf(state)
              .orElseThrow(
                  () -> ErrorKind.NOT_FOUND.error("there is no volume \"%s\"", state.volume()));
      Volume volume = PersistentVolumes.readCsi(object);
      NodeId node = nodeId(attachment.at("/spec/nodeName").asText(), state.driver());
      holdVolume(object);
      String earlier = Meta.annotation(attachment, NODE_ID);
      if (!earlier.isEmpty() && !earlier.equals(node.toString())) {
        work.runtime().detach(volume, NodeId.parse(earlier));
      }
      if (invitesReaders(volume)) {
        holdAmongReaders(attachment, state, node, hasOneWriter(volume));
      } else {
        holdAttachment(attachment, node, hasOneWriter(volume));
      }
      status.set(
          "attachmentMetadata",
          Json.object(work.runtime().attach(volume, node, volume.readOnly())));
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
        work.state()
            .attachments
            .indexed(state.volume())
            .filter(other -> !other.name().equals(state.name()))
            .flatMap(other -> work.read(Kind.ATTACHMENT, other.name()).stream())
            .filter(other -> Meta.finalizers(other).contains(Marks.ATTACH_FINALIZER))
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
    return !Meta.annotation(attachment, Marks.MAY_WRITE).isEmpty();
  }

  private void holdVolume(ObjectNode object) {
    if (!Meta.isDeleting(object)) {
      work.api().setFinalizer(Kind.VOLUME, object, Marks.ATTACH_FINALIZER, true);
    } else if (!new VolumeObject(object).phase().equals("Bound")
        || !Meta.finalizers(object).contains(Marks.ATTACH_FINALIZER)) {
      // It can gain no finalizer, so it might go before the detach that needs it.
      throw ErrorKind.INVALID.error("volume %s is being deleted", Meta.name(object));
    }
  }

  private void holdAttachment(ObjectNode attachment, NodeId node, boolean writes) {
    Set<String> finalizers = new LinkedHashSet<>(Meta.finalizers(attachment));
    if (finalizers.add(Marks.ATTACH_FINALIZER)
        || !Meta.annotation(attachment, NODE_ID).equals(node.toString())
        || (writes && !mayWrite(attachment))) {
      ObjectNode patch = Workspace.annotationPatch(NODE_ID, node.toString());
      if (writes) {
        patch.withObject("/metadata/annotations").put(Marks.MAY_WRITE, "true");
      }
      patch.withObjectProperty("metadata").set("finalizers", Json.array(finalizers));
      work.api().patchIfUnchanged(Kind.ATTACHMENT, attachment, patch);
    }
  }

  private void detach(ObjectNode attachment, ClusterState.AttachmentState state) {
    String nodeName = attachment.at("/spec/nodeName").asText();
    String recorded = Meta.annotation(attachment, NODE_ID);
    Optional<ObjectNode> object = volumeOf(state);
    if (object.isPresent()) {
      work.runtime()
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
    work.change(
        Kind.ATTACHMENT,
        attachment,
        live -> {
          ObjectNode status =
              ClusterApi.newPatch()
                  .put("attached", false)
                  .putNull("attachmentMetadata")
                  .putNull("detachError");
          ObjectNode detached = work.api().patchStatus(Kind.ATTACHMENT, live, status);
          work.api().setFinalizer(Kind.ATTACHMENT, detached, Marks.ATTACH_FINALIZER, false);
        });
  }

  private Optional<ObjectNode> volumeOf(ClusterState.AttachmentState state) {
    if (state.volume().isEmpty()) {
      throw ErrorKind.UNSUPPORTED.error(
          "only a PersistentVolume can be attached, not an inline one");
    }
    return work.read(Kind.VOLUME, state.volume())
        .filter(volume -> volume.at("/spec/csi/driver").asText().equals(state.driver()));
  }

  /** A node writes its own CSINode, so it gives the identity from there but not the name. */
  private NodeId nodeId(String nodeName, String driver) {
    return work.read(Kind.CSI_NODE, nodeName).stream()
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
    work.change(
        Kind.ATTACHMENT, attachment, live -> work.api().patchStatus(Kind.ATTACHMENT, live, status));
  }
}
