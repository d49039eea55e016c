package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.Usage;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.CallOptions;
import io.davit.core.internal.node.MountSurvey;
import io.davit.core.internal.objects.Json;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Both ends of the call that asks an agent for its node's mounts. */
public final class NodeMounts {
  private static final Duration TIMEOUT = MountSurvey.PATIENCE.multipliedBy(3);

  /**
   * One target on a node.
   *
   * @param impairment what is wrong with a mount that still works
   */
  public record Mounted(
      String driver,
      String handle,
      String target,
      boolean readOnly,
      OptionalLong usedBytes,
      Optional<String> problem,
      Optional<String> impairment) {
    /** Kubelet puts the pod's UID in the path, of a file system and of a raw device alike. */
    public boolean isOf(String podUid) {
      return List.of(target.split("/", -1)).contains(podUid);
    }
  }

  private NodeMounts() {}

  /**
   * Asks a node.
   *
   * @param driver any that the node's agent must have registered
   * @param handles those of the volumes to check; empty for all
   */
  public static List<Mounted> ask(
      NodeCaller caller, String node, String driver, Collection<String> handles, boolean measure) {
    ObjectNode arguments = Json.object().put("measure", measure);
    arguments.set("handles", Json.array(handles));
    return caller
        .call(
            new CallRequest(node, driver, CallKind.MOUNTS, "", arguments),
            Intent.inMemory(),
            new CallOptions(TIMEOUT, Optional.empty(), notice -> {}))
        .valueStream()
        .map(NodeMounts::read)
        .toList();
  }

  static JsonNode answer(JsonNode arguments, Volumes runtime) {
    Set<String> handles = Set.copyOf(Json.texts(arguments.path("handles")));
    return Json.array(
        MountSurvey.of(
                runtime,
                volume -> handles.isEmpty() || handles.contains(volume.handle()),
                arguments.path("measure").asBoolean())
            .stream()
            .map(NodeMounts::write)
            .toList());
  }

  private static ObjectNode write(MountSurvey.Checked mount) {
    Volume volume = mount.staged().volume();
    ObjectNode json =
        Json.object()
            .put("driver", volume.driver())
            .put("handle", volume.handle())
            .put("target", mount.target().toString())
            .put("readOnly", mount.staged().isReadOnly(mount.target()));
    mount
        .usage()
        .filter(Usage::isMeasured)
        .ifPresent(own -> json.put("usedBytes", own.usedBytes()));
    mount.problem().ifPresent(problem -> json.put("problem", problem));
    mount
        .paths()
        .filter(paths -> !paths.lost().isEmpty())
        .ifPresent(paths -> json.put("impairment", paths.toString()));
    return json;
  }

  private static Mounted read(JsonNode json) {
    return new Mounted(
        json.path("driver").asText(),
        json.path("handle").asText(),
        json.path("target").asText(),
        json.path("readOnly").asBoolean(),
        CallValues.figure(json, "usedBytes"),
        Json.text(json.path("problem")),
        Json.text(json.path("impairment")));
  }
}
