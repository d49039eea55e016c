package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.Intent;
import io.davit.core.Snapshots;
import io.davit.core.Volumes;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.volumes.RoutedVolumes;

/** Turns a call into the same call on this node's runtime. */
final class CallDispatch {
  private CallDispatch() {}

  static JsonNode run(CallRequest request, Volumes runtime, Intent intent) {
    ObjectNode given = request.arguments();
    String name = request.subject();
    Snapshots snapshots = runtime.snapshots();
    return switch (request.kind()) {
      case PROVISION -> CallValues.about(runtime.provision(CallValues.spec(given), intent));
      case ABANDON -> done(() -> runtime.abandon(CallValues.spec(given), intent));
      case EXPAND ->
          CallValues.about(
              runtime.expand(CallValues.volume(given), given.path("sizeBytes").asLong()));
      case DELETE -> done(() -> runtime.delete(CallValues.volume(given)));
      case TAKE_SNAPSHOT ->
          CallValues.about(snapshots.take(CallValues.volume(given), name, intent));
      case ABANDON_SNAPSHOT ->
          done(() -> snapshots.abandon(CallValues.volume(given), name, intent));
      case DELETE_SNAPSHOT -> done(() -> snapshots.delete(CallValues.snapshot(given)));
      case RELEASE_SOURCE -> {
        CopyHolds holds = new CopyHolds(RoutedVolumes.hostOf(runtime).home());
        yield done(() -> Json.texts(given.path("keys")).forEach(holds::release));
      }
      case LIST -> CallValues.writeListing(runtime.list(CallValues.spec(given)));
      case EXISTS -> BooleanNode.valueOf(runtime.exists(CallValues.volume(given)));
      case ROOM -> CallValues.writeRooms(runtime.room(CallValues.spec(given)));
      case LIST_SNAPSHOTS ->
          CallValues.writeListing(snapshots.listOnBackEnd(CallValues.spec(given)));
      case FIND_SNAPSHOT ->
          snapshots
              .findOnBackEnd(CallValues.spec(given), given.path("handle").asText())
              .map(CallValues::about)
              .orElseGet(Json::object);
      case SNAPSHOT_EXISTS -> BooleanNode.valueOf(snapshots.exists(CallValues.snapshot(given)));
      case MOUNTS -> NodeMounts.answer(given, runtime);
    };
  }

  private static JsonNode done(Runnable work) {
    work.run();
    return Json.object();
  }
}
