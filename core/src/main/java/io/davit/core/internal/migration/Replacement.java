package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import java.util.Optional;

/**
 * Puts another PersistentVolume under the name of one that is under Retain, a write at a time. A
 * migration and a move both do this; {@link Swap} says why it is safe. An instance stands for one
 * version of a journal's entry.
 */
public abstract class Replacement {
  /** On the new object: the UID of the one that it stands in for. */
  public static final String REPLACES = SwapMarks.REPLACES;

  private final ObjectApi api;
  private final String uid;
  private final Optional<ObjectNode> outgoing;

  /** Takes the UID of the object on record, and its version that is about to go, if any. */
  protected Replacement(ObjectApi api, String uid, Optional<ObjectNode> outgoing) {
    this.api = api;
    this.uid = uid;
    this.outgoing = outgoing;
  }

  /** Returns whether an object is the one on record or its replacement, and not someone else's. */
  public static boolean knows(JsonNode volume, String uid, boolean isOutgoing) {
    return Meta.uid(volume).equals(uid)
        || (isOutgoing && Meta.annotation(volume, REPLACES).equals(uid));
  }

  /** Stores this exact version in the journal, as outgoing. */
  protected abstract void record(ObjectNode volume);

  /** Returns the object to create in place of the recorded one. */
  protected abstract ObjectNode incoming(ObjectNode outgoing);

  /** Makes the next write towards removing the object. */
  public final void takeDown(ObjectNode volume) {
    if (!outgoing.map(Meta::version).equals(Optional.of(Meta.version(volume)))) {
      record(volume);
    } else if (!Meta.isDeleting(volume)) {
      // The finalizers cannot go first: Kubernetes would put its own back.
      api.delete(ApiResource.VOLUME, volume);
    } else {
      ObjectNode bare = volume.deepCopy();
      bare.withObjectProperty("metadata").remove("finalizers");
      api.update(ApiResource.VOLUME, bare);
    }
  }

  /** Creates the new object, once the outgoing one has gone. */
  public final ObjectNode create() {
    ObjectNode incoming = incoming(outgoing.orElseThrow());
    SwapMarks.annotations(incoming).put(REPLACES, uid);
    return api.create(ApiResource.VOLUME, incoming);
  }
}
