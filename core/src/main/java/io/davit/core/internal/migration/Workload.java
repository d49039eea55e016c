package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import java.util.Set;
import java.util.stream.Stream;

/** The kinds of object that hold a pod's spec. */
public enum Workload {
  POD("Pod", "/api/v1/pods", "/spec"),
  DEPLOYMENT("Deployment", "/apis/apps/v1/deployments", "/spec/template/spec"),
  STATEFUL_SET("StatefulSet", "/apis/apps/v1/statefulsets", "/spec/template/spec"),
  DAEMON_SET("DaemonSet", "/apis/apps/v1/daemonsets", "/spec/template/spec"),
  REPLICA_SET("ReplicaSet", "/apis/apps/v1/replicasets", "/spec/template/spec"),
  REPLICATION_CONTROLLER(
      "ReplicationController", "/api/v1/replicationcontrollers", "/spec/template/spec"),
  JOB("Job", "/apis/batch/v1/jobs", "/spec/template/spec"),
  CRON_JOB("CronJob", "/apis/batch/v1/cronjobs", "/spec/jobTemplate/spec/template/spec");

  private final String kind;
  private final String path;
  private final String podSpec;

  Workload(String kind, String path, String podSpec) {
    this.kind = kind;
    this.path = path;
    this.podSpec = podSpec;
  }

  /** Returns the API's path for those of all namespaces. */
  String path() {
    return path;
  }

  JsonNode volumes(JsonNode object) {
    return object.at(podSpec).path("volumes");
  }

  /** Returns whether a pod or a job has run its course, and will never mount again. */
  boolean hasEnded(JsonNode object) {
    JsonNode status = object.path("status");
    return switch (this) {
      case POD -> Set.of("Succeeded", "Failed").contains(status.path("phase").asText());
      case JOB ->
          status
              .path("conditions")
              .valueStream()
              .filter(condition -> condition.path("status").asText().equals("True"))
              .anyMatch(met -> Set.of("Complete", "Failed").contains(met.path("type").asText()));
      default -> false;
    };
  }

  /** Returns whether another workload makes this one, and so is the place to edit. */
  static boolean isGenerated(JsonNode object) {
    return object
        .at("/metadata/ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean())
        .flatMap(owner -> Json.text(owner.path("kind")).stream())
        .anyMatch(owner -> Stream.of(values()).anyMatch(known -> known.kind.equals(owner)));
  }

  @Override
  public String toString() {
    return kind;
  }
}
