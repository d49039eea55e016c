package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePlan;
import java.util.TreeSet;

/** Moves and plans for programs. What is not known is left out; a list is always there. */
final class MoveJson {
  private MoveJson() {}

  static ObjectNode of(MovePlan plan) {
    ObjectNode json = entry(plan.claim()).put("status", plan.status().toString());
    plan.fromClass().ifPresent(name -> json.put("fromClass", name));
    plan.toClass().ifPresent(name -> json.put("toClass", name));
    plan.fromNode().ifPresent(name -> json.put("fromNode", name));
    plan.toNode().ifPresent(name -> json.put("toNode", name));
    plan.sizeBytes().ifPresent(bytes -> json.put("sizeBytes", bytes));
    plan.usedBytes().ifPresent(bytes -> json.put("usedBytes", bytes));
    plan.method().ifPresent(words -> json.put("method", words));
    json.set("users", Json.array(plan.users()));
    json.set("lostFeatures", Json.array(new TreeSet<>(plan.lostFeatures())));
    json.set("lostAccessModes", Json.array(new TreeSet<>(plan.lostAccessModes())));
    json.set("reasons", Json.array(plan.reasons()));
    json.set("notes", Json.array(plan.notes()));
    return json;
  }

  static ObjectNode of(MoveInfo move) {
    ObjectNode json = entry(move.claim()).put("phase", move.phase().toString());
    move.fromClass().ifPresent(name -> json.put("fromClass", name));
    json.put("toClass", move.toClass()).put("oldVolume", move.oldVolume());
    move.fromNode().ifPresent(name -> json.put("fromNode", name));
    move.toNode().ifPresent(name -> json.put("toNode", name));
    move.newVolume().ifPresent(name -> json.put("newVolume", name));
    return json.put("startedAt", MoveList.startOf(move)).put("claimDeleted", move.claimDeleted());
  }

  static ObjectNode notTried(ObjectRef claim) {
    return entry(claim).put("status", "not-tried");
  }

  static void fail(ObjectNode entry, StorageException failure) {
    entry.put("status", "failed").put("error", failure.getMessage());
  }

  private static ObjectNode entry(ObjectRef claim) {
    return Json.object().put("claim", claim.toString());
  }
}
