package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.NodeId;
import io.davit.core.internal.objects.Json;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.List;

/**
 * A node that was fenced from a volume and has not been seen to let go of it. The volume's
 * annotation {@link WellKnownNames#FENCED} holds these.
 *
 * @param bootId the first that the node was seen to have at or after the fence; empty if none
 * @param stale whether another node has been let in to write since, so that what this one has
 *     cached no longer matches the disk
 */
public record FencedNode(NodeId id, String bootId, Instant since, boolean stale) {
  public static List<FencedNode> listedOn(JsonNode volume) {
    String text = Meta.annotation(volume, WellKnownNames.FENCED);
    if (text.isEmpty()) {
      return List.of();
    }
    try {
      return Json.parse(text)
          .propertyStream()
          .map(entry -> read(entry.getKey(), entry.getValue()))
          .toList();
    } catch (StorageException | DateTimeException e) {
      throw ErrorKind.INVALID
          .error(
              "the annotation %s of volume %s is damaged: remove it once the nodes in it have unmounted the volume",
              WellKnownNames.FENCED, Meta.name(volume))
          .withCause(e);
    }
  }

  /** Returns the patch that makes a volume list these nodes and no others. */
  public static Patch listing(List<FencedNode> nodes) {
    ObjectNode json = Json.object();
    for (FencedNode node : nodes) {
      json.putObject(node.id.toString())
          .put("bootID", node.bootId)
          .put("since", node.since.toString())
          .put("stale", node.stale);
    }
    return new Patch().annotation(WellKnownNames.FENCED, nodes.isEmpty() ? null : Json.write(json));
  }

  public boolean hasNameOf(NodeId node) {
    return id.name().equals(node.name());
  }

  /** Fills in an unknown boot id, so that the node's next restart is recognised. */
  public FencedNode seenIn(String currentBootId) {
    return bootId.isEmpty() ? new FencedNode(id, currentBootId, since, stale) : this;
  }

  public FencedNode asStale() {
    return new FencedNode(id, bootId, since, true);
  }

  private static FencedNode read(String id, JsonNode fields) {
    return new FencedNode(
        NodeId.parse(id),
        fields.path("bootID").asText(""),
        Instant.parse(fields.path("since").asText("")),
        fields.path("stale").asBoolean());
  }
}
