package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;

/** Deletes a VolumeSnapshot, and waits until its data has followed its policy. */
record SnapshotRemoval(ClaimContext context, ObjectRef ref) {
  static String nothingToDelete(Key key) {
    return "the cluster has no " + key + ", so there is nothing to delete";
  }

  /** Takes whether to drop the content's object and leave the back end alone. */
  void run(boolean forget) {
    ClusterApi api = context.api();
    Key key = Key.snapshot(ref);
    context.lookup().requireSnapshotKinds();
    Optional<SnapshotObject> snapshot = context.lookup().findSnapshot(ref);
    // A content may outlive its snapshot, while its back end refuses the delete.
    List<SnapshotContentObject> contents =
        api.list(ApiResource.SNAPSHOT_CONTENT, "").stream()
            .map(SnapshotContentObject::new)
            .filter(content -> content.snapshotKey().equals(ref.toString()))
            .filter(
                content ->
                    content.isBeingDeleted()
                        || snapshot
                            .filter(own -> own.uid().equals(content.snapshotUid()))
                            .isPresent())
            .toList();
    if (snapshot.isEmpty() && contents.isEmpty()) {
      context.listener().notice(nothingToDelete(key));
      return;
    }
    if (forget) {
      contents.forEach(this::forget);
    }
    snapshot.ifPresent(found -> api.delete(ApiResource.SNAPSHOT, ref.namespace(), ref.name()));
    List<SnapshotContentObject> going =
        contents.stream()
            .filter(content -> forget || content.hasDeletePolicy() || content.isBeingDeleted())
            .toList();
    try {
      context.await(
          "it to go",
          () -> left(snapshot, going).isEmpty() ? Optional.of(true) : Optional.empty(),
          () -> left(snapshot, going).map(this::whyItStays).orElse(""));
    } catch (StorageException e) {
      throw e.in(key + " is being deleted, and the cluster keeps trying");
    }
    String kept =
        contents.stream()
            .filter(content -> !going.contains(content))
            .map(content -> "; its data is kept in VolumeSnapshotContent " + content.name())
            .findFirst()
            .orElse("");
    context
        .listener()
        .changed(key + (forget ? " forgotten; its data stays on the back end" : " deleted" + kept));
  }

  private void forget(SnapshotContentObject content) {
    ObjectNode patch = ClusterApi.newPatch();
    patch.putObject("spec").put("deletionPolicy", VolumeObject.RETAIN);
    context.api().patch(ApiResource.SNAPSHOT_CONTENT, content.json(), patch);
    context.api().delete(ApiResource.SNAPSHOT_CONTENT, "", content.name());
  }

  /** Returns an object that has yet to go. A content that is going knows best what holds it up. */
  private Optional<ObjectNode> left(
      Optional<SnapshotObject> snapshot, List<SnapshotContentObject> contents) {
    Optional<ObjectNode> content =
        contents.stream()
            .flatMap(
                one -> context.api().find(ApiResource.SNAPSHOT_CONTENT, "", one.name()).stream())
            .findFirst();
    return content
        .filter(Meta::isDeleting)
        .or(
            () ->
                snapshot.flatMap(
                    own ->
                        context
                            .api()
                            .find(ApiResource.SNAPSHOT, ref.namespace(), ref.name())
                            .filter(found -> Meta.uid(found).equals(own.uid()))))
        .or(() -> content);
  }

  private String whyItStays(ObjectNode object) {
    String warning = context.latestWarning(object);
    return warning.isEmpty()
        ? "%s %s has the finalizers %s"
            .formatted(
                object.path("kind").asText(),
                Meta.name(object),
                String.join(", ", Meta.finalizers(object)))
        : warning;
  }
}
