package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.moving.OpenMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * What the journal holds on one move. Its fields are a stored format. Each method that changes one
 * returns a copy.
 *
 * @param version the entry's resource version; empty text until it is stored
 * @param startedAt by the API server's clock, once it is stored
 */
public record MoveEntry(ObjectNode json, String version, Instant startedAt) {
  private static final int LONGEST_NAME = 200;

  /** Starts an entry for a claim and its volume. */
  static MoveEntry begin(ClaimObject claim, VolumeObject volume, Target target) {
    String id = Names.digest(UUID.randomUUID().toString(), 12);
    ObjectNode json =
        Json.object()
            .put("id", id)
            .put("claim", claim.ref().toString())
            .put("claimUid", claim.uid())
            .put("phase", MovePhase.COPYING.name())
            .put("volume", volume.name())
            .put("volumeUid", volume.uid())
            .put("oldSource", MoveMarks.sourceOf(volume.json()))
            .put("fromClass", volume.className())
            .put("toClass", target.className())
            .put("sizeBytes", target.sizeBytes())
            .put("keepsRetain", target.keepsRetain());
    json.set("accessModes", Json.array(target.accessModes()));
    return new MoveEntry(json, "", Instant.EPOCH);
  }

  /**
   * What the new volume is to be.
   *
   * @param keepsRetain whether it gets Retain in place of its class's policy
   */
  record Target(
      String className, long sizeBytes, Set<AccessMode> accessModes, boolean keepsRetain) {}

  public String id() {
    return text("id");
  }

  public ObjectRef claim() {
    return ObjectRef.parse(text("claim"));
  }

  public String claimUid() {
    return text("claimUid");
  }

  public MovePhase phase() {
    return MovePhase.valueOf(text("phase"));
  }

  /** Returns the name that the claim's volume has, before and after the swap. */
  public String volumeName() {
    return text("volume");
  }

  /** Returns the name under which the old volume is kept after the swap. */
  public String keptName() {
    return asideName("old");
  }

  /** Returns the new volume's own name, which it has whenever it is not under the claim. */
  public Optional<String> targetName() {
    return Json.text(json.path("targetVolume"));
  }

  /** Returns every name that the two volumes may have. Two of them may share a handle. */
  public Set<String> volumeNames() {
    Set<String> names = new TreeSet<>(List.of(volumeName(), keptName()));
    targetName().ifPresent(names::add);
    return names;
  }

  /** Returns the name of the claim that provisions the new volume, in the claim's namespace. */
  public String targetClaimName() {
    return objectName("new");
  }

  /** Returns the name of the claim that holds the old volume for the last pass. */
  public String holderName() {
    return objectName("old");
  }

  /** Returns the move as people see it. */
  public OpenMove info(boolean claimDeleted) {
    boolean swapped = isSwapped();
    return new OpenMove(
        claim(),
        phase(),
        Json.text(json.path("fromClass")),
        text("toClass"),
        swapped ? keptName() : volumeName(),
        swapped ? Optional.of(volumeName()) : targetName(),
        startedAt,
        claimDeleted,
        /* inCluster= */ true,
        fromNode(),
        toNode(),
        snapshot());
  }

  /** Returns the snapshot that the new volume is made from, just if this is a restore. */
  Optional<String> snapshot() {
    return Json.text(json.path("snapshot"));
  }

  String snapshotUid() {
    return text("snapshotUid");
  }

  MoveEntry restoring(String snapshot, String uid) {
    return edit(copy -> copy.put("snapshot", snapshot).put("snapshotUid", uid));
  }

  /** Returns the old volume's node, in a move between nodes whose volume has one. */
  Optional<String> fromNode() {
    return Json.text(json.path("fromNode"));
  }

  /** Returns the new volume's node, just if this is a move between nodes. */
  Optional<String> toNode() {
    return Json.text(json.path("toNode"));
  }

  /** Takes whether the pods have other claims on a node, and so cannot come back by this move. */
  MoveEntry between(Optional<String> from, String to, boolean podsAreTied) {
    return edit(
        copy ->
            copy.put("fromNode", from.orElse(""))
                .put("toNode", to)
                .put("podsAreTied", podsAreTied));
  }

  Target target() {
    Set<AccessMode> modes = EnumSet.noneOf(AccessMode.class);
    Json.texts(json.path("accessModes")).forEach(mode -> modes.add(AccessMode.parse(mode)));
    return new Target(
        text("toClass"),
        json.path("sizeBytes").asLong(),
        modes,
        json.path("keepsRetain").asBoolean());
  }

  String objectName(String suffix) {
    return "davit-move-" + id() + "-" + suffix;
  }

  /** Returns whether an object points to the old volume's data. */
  boolean isOld(JsonNode volume) {
    return MoveMarks.sourceOf(volume).equals(text("oldSource"));
  }

  /**
   * Enters a phase, in a new round. Nothing of the last round counts in it: no Job, no list of
   * writers and no pass.
   */
  MoveEntry in(MovePhase next) {
    MoveEntry entry = nextRound();
    entry.json.put("phase", next.name()).remove(List.of("writers", "copied"));
    if (next == MovePhase.STOPPING || next == MovePhase.ROLLING_BACK) {
      entry.json.put("gate", entry.round());
    }
    return entry;
  }

  /** Gives up the current Jobs. */
  MoveEntry nextRound() {
    return edit(copy -> copy.put("round", round() + 1).remove(List.of("jobUid", "peerJobUid")));
  }

  /** Returns a number that only grows. A round has at most one Job, or one pair. */
  int round() {
    return json.path("round").asInt();
  }

  /** Returns the round in which the gate was last to be closed. */
  int gate() {
    return json.path("gate").asInt();
  }

  /** Returns empty text until this round's Job may start. */
  String jobUid() {
    return text("jobUid");
  }

  MoveEntry withJob(String uid) {
    return edit(copy -> copy.put("jobUid", uid));
  }

  /** Returns the same for the second Job of a pair, which has the new volume. */
  String peerJobUid() {
    return text("peerJobUid");
  }

  MoveEntry withPeerJob(String uid) {
    return edit(copy -> copy.put("peerJobUid", uid));
  }

  /** Returns the UID of one of the two temporary claims; empty text until it is on record. */
  String uidOfClaim(String name) {
    return json.path("claims").path(name).asText("");
  }

  MoveEntry withClaim(String name, String uid) {
    return edit(copy -> copy.withObjectProperty("claims").put(name, uid));
  }

  MoveEntry withTarget(String name) {
    return edit(copy -> copy.put("targetVolume", name));
  }

  /** Gives the new volume a name to return to, which no run that lags behind would remove. */
  MoveEntry withTargetAside() {
    return withTarget(asideName("new" + round()));
  }

  /** Returns where the claim's pods may run, as the fields of a pod's spec. */
  ObjectNode placement() {
    return json.path("placement") instanceof ObjectNode saved ? saved.deepCopy() : Json.object();
  }

  MoveEntry withPlacement(ObjectNode placement) {
    return edit(copy -> copy.set("placement", placement));
  }

  /** Returns the UIDs of the pods that were let in before the gate closed, once they are known. */
  Optional<List<String>> writers() {
    return Optional.ofNullable(json.get("writers")).map(Json::texts);
  }

  MoveEntry withWriters(List<String> uids) {
    return edit(copy -> copy.set("writers", Json.array(uids)));
  }

  /** Returns how many pods are to come back, in place of evicted ones. */
  int replacements() {
    return json.path("podsAreTied").asBoolean() ? 0 : json.path("replacements").asInt();
  }

  MoveEntry withReplacements(int count) {
    return edit(copy -> copy.put("replacements", count));
  }

  /** Returns whether the last pass is done. */
  boolean isCopied() {
    return json.path("copied").asBoolean();
  }

  MoveEntry copied() {
    return nextRound().edit(copy -> copy.put("copied", true));
  }

  /** Returns whether the claim is known to have had the new volume. */
  boolean isExposed() {
    return json.path("exposed").asBoolean();
  }

  MoveEntry exposed() {
    return edit(copy -> copy.put("exposed", true));
  }

  /** Returns whether the new volume is known to be under the claim's volume name. */
  boolean isSwapped() {
    return json.path("swapped").asBoolean();
  }

  /** Returns the UID of the one object under the claim's volume name that the move may change. */
  String volumeUid() {
    return text("volumeUid");
  }

  /** Returns that object as last seen, from before it is deleted until another is in its place. */
  Optional<ObjectNode> outgoing() {
    return object("outgoing");
  }

  Optional<ObjectNode> incoming() {
    return object("incoming");
  }

  MoveEntry replacing(ObjectNode outgoing, ObjectNode incoming) {
    ObjectNode lean = outgoing.deepCopy();
    lean.withObjectProperty("metadata").remove("managedFields");
    return edit(copy -> copy.setAll(Map.of("outgoing", lean, "incoming", incoming)));
  }

  /** Returns the entry for when this object is under the claim's volume name, and is staying. */
  MoveEntry restingOn(JsonNode volume) {
    return edit(
        copy ->
            copy.put("volumeUid", Meta.uid(volume))
                .put("swapped", !isOld(volume))
                .remove(List.of("outgoing", "incoming")));
  }

  private String asideName(String side) {
    return Names.safe(volumeName(), LONGEST_NAME) + "-" + side + "-" + id();
  }

  private Optional<ObjectNode> object(String field) {
    return json.path(field) instanceof ObjectNode found
        ? Optional.of(found.deepCopy())
        : Optional.empty();
  }

  private String text(String field) {
    return json.path(field).asText("");
  }

  private MoveEntry edit(Consumer<ObjectNode> change) {
    ObjectNode copy = json.deepCopy();
    change.accept(copy);
    return new MoveEntry(copy, version, startedAt);
  }
}
