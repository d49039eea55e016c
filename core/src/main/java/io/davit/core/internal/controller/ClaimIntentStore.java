package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.GroupIdRange;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.GroupIds;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** The unfinished volumes. Each holds its group id until it goes. */
final class ClaimIntentStore extends IntentStore<StoredIntent, ClaimIntent> {
  private final Davit runtime;
  private final GroupIds groupIds;

  ClaimIntentStore(
      IntentConfigMaps configMaps,
      Davit runtime,
      Duration doubt,
      GroupIds groupIds,
      BiConsumer<String, IntentEntry> ended) {
    super(configMaps, new CopyHolds(runtime.home()), doubt, ended);
    this.runtime = runtime;
    this.groupIds = groupIds;
  }

  boolean has(String volumeName) {
    return entries().containsKey(volumeName);
  }

  boolean isFulfilledBy(ClusterState.VolumeState volume) {
    IntentEntry entry = entries().get(volume.name());
    return entry != null && !entry.uid.isEmpty() && entry.uid.equals(volume.intentUid());
  }

  int size() {
    return entries().size();
  }

  /** Reserves a group id if the class has a range, and writes the intent. */
  ClaimIntent create(
      ReconcileContext context,
      VolumeSpec request,
      Optional<GroupIdRange> range,
      String classUid,
      ObjectNode volumeFields,
      Map<String, String> choices) {
    String className = request.className().orElse("");
    VolumeSpec.Builder spec = request.toBuilder();
    range.ifPresent(ids -> spec.groupId(groupIds.reserve(className, holder(request.name()), ids)));
    return create(context, new StoredIntent(spec.build(), classUid, volumeFields, choices, false));
  }

  @Override
  List<ObjectNode> list() {
    return StoredIntent.configMaps(configMaps.api(), configMaps.namespace());
  }

  @Override
  StoredIntent parse(JsonNode configMap) {
    return StoredIntent.read(configMap);
  }

  @Override
  boolean mayHaveSource(JsonNode configMap) {
    return StoredIntent.mayHaveSource(configMap);
  }

  @Override
  ClaimIntent opened(
      ReconcileContext context, IntentEntry entry, StoredIntent stored, JsonNode configMap) {
    return new ClaimIntent(context, entry, stored, Meta.version(configMap));
  }

  /** Covers every plugin, since an intent that cannot be read does not tell its own. */
  @Override
  List<String> holdKeys(String name) {
    return runtime.plugins().stream()
        .map(plugin -> CopyHolds.volumeKey(plugin.id(), name))
        .toList();
  }

  @Override
  IntentEntry entryFor(StoredIntent stored) {
    VolumeSpec spec = stored.spec();
    Optional<String> source =
        spec.sourceSnapshot()
            .map(Snapshot::handle)
            .or(() -> spec.sourceVolume().map(Volume::handle));
    return new IntentEntry(
        spec.className().orElse(""),
        source.orElse(""),
        spec.claim().map(claim -> "claim " + claim).orElse("volume " + spec.name()));
  }

  @Override
  void inherited(StoredIntent stored) {
    VolumeSpec spec = stored.spec();
    spec.groupId()
        .ifPresent(id -> groupIds.hold(spec.className().orElse(""), holder(spec.name()), id));
  }

  @Override
  void forgotten(String name) {
    groupIds.release(holder(name));
  }

  /**
   * Returns the name under which an intent holds its group id. It differs from the volume's name,
   * so that releasing the intent's hold leaves the finished volume's hold on the same id.
   */
  private static String holder(String volumeName) {
    return "intent/" + volumeName;
  }
}
