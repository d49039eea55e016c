package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.migration.Replacement;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MoveListener;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** One look at a move: its entry, then its claim, then the volume that the claim names. */
final class MoveScene {
  final MoveApi api;
  final MoveEntry entry;
  final MoveListener listener;
  final String namespace;

  /** Present also while it is being deleted. */
  final Optional<ObjectNode> claim;

  /** Empty also if someone else has made an object of that name, or has given it away. */
  final Optional<ObjectNode> volume;

  final boolean volumeIsTaken;
  private final ClusterJournal journal;

  MoveScene(MoveApi api, ClusterJournal journal, MoveEntry entry, MoveListener listener) {
    this.api = api;
    this.journal = journal;
    this.entry = entry;
    this.listener = listener;
    namespace = entry.claim().namespace();
    claim = journal.claimOf(entry);
    Optional<ObjectNode> named = findVolume(entry.volumeName());
    volume =
        named
            .filter(one -> Replacement.knows(one, entry.volumeUid(), entry.outgoing().isPresent()))
            .filter(one -> !isGivenAway(new VolumeObject(one)));
    volumeIsTaken = named.isPresent() && volume.isEmpty();
  }

  /** Changing a {@code claimRef} is how people rescue the data of a Lost or deleted claim. */
  private boolean isGivenAway(VolumeObject named) {
    String key = named.claimKey();
    if (key.equals(Meta.key(namespace, entry.holderName()))) {
      return false;
    }
    return named.claimUid().isEmpty()
        ? isClaimDeleted() || !(key.isEmpty() || key.equals(entry.claim().toString()))
        : !named.claimUid().equals(entry.claimUid());
  }

  boolean isClaimDeleted() {
    return claim.filter(live -> !Meta.isDeleting(live)).isEmpty();
  }

  boolean isOnOld() {
    return volume.filter(entry::isOld).isPresent();
  }

  boolean isOnNew() {
    return volume.isPresent() && !isOnOld();
  }

  /** Returns whether the claim has had the new volume, so that it may have been written. */
  boolean isExposed() {
    return entry.isExposed() || (isOnNew() && !new Gate(this).isClosed());
  }

  /** Returns whether the entry is still as it was seen, so that the rest of the look is newer. */
  boolean isCurrent() {
    return journal.find(entry.claim()).map(MoveEntry::version).equals(Optional.of(entry.version()));
  }

  Optional<ObjectNode> findVolume(String name) {
    return api.find(ApiResource.VOLUME, "", name);
  }

  Optional<NextStep> save(MoveEntry changed) {
    journal.put(changed);
    return NextStep.AGAIN;
  }

  /** Stores the entry, and tells what that means. */
  Optional<NextStep> save(MoveEntry changed, String line) {
    journal.put(changed);
    listener.changed(line);
    return NextStep.AGAIN;
  }

  NextStep closeEntry() {
    journal.remove(entry);
    return NextStep.END;
  }

  Optional<NextStep> write(ObjectNode changedVolume) {
    api.update(ApiResource.VOLUME, changedVolume);
    return NextStep.AGAIN;
  }

  /** Starts an object that belongs to this move, and goes with the claim. */
  static ObjectNode owned(MoveEntry entry, ApiResource kind, String name) {
    ObjectNode object = kind.object(entry.claim().namespace(), name);
    object.withObject("/metadata/labels").put(WellKnownNames.MOVE, entry.id());
    object
        .withArray("/metadata/ownerReferences")
        .addObject()
        .put("apiVersion", "v1")
        .put("kind", ApiResource.CLAIM.toString())
        .put("name", entry.claim().name())
        .put("uid", entry.claimUid());
    return object;
  }

  List<ObjectNode> listOwned(ApiResource kind) {
    return api.list(kind, namespace, WellKnownNames.MOVE + "=" + entry.id(), "");
  }

  /** Waits until no node has one of these volumes attached. */
  Optional<NextStep> awaitDetach(Collection<String> volumeNames) {
    return api.list(ApiResource.ATTACHMENT, "", "", "").stream()
        .map(AttachmentObject::new)
        .filter(attachment -> volumeNames.contains(attachment.volumeName()))
        .findFirst()
        .flatMap(
            found ->
                NextStep.waitFor(
                    NextStep.Awaited.USERS,
                    "volume %s to be detached from %s"
                        .formatted(found.volumeName(), found.nodeName()),
                    found.json().at("/status/detachError/message").asText("")));
  }

  /** Returns an object's latest warning; empty text if it has none, or they cannot be read. */
  String warningAbout(JsonNode object) {
    return LatestEvent.warning(api, object, reason -> true);
  }
}
