package io.davit.core.internal.audit;

import io.davit.api.ErrorKind;
import io.davit.api.Topology;
import io.davit.core.Davit;
import io.davit.core.claims.PoolInfo;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.objects.ClassObject;
import java.util.List;
import java.util.Optional;

/** Finds the pools of a cluster's classes. Those of a node-local plugin are on each node. */
public final class ClusterPools {
  private final AuditReach reach;

  ClusterPools(AuditReach reach) {
    this.reach = reach;
  }

  /**
   * Leaves out the classes of other drivers.
   *
   * @param namespace the controller's; {@code ""} if it is not known
   */
  public static List<PoolInfo> of(ClusterApi api, Davit runtime, String namespace) {
    List<ClassObject> classes = classesOf(api, runtime);
    return ClusterAudit.withReach(
        api,
        runtime,
        namespace,
        reach ->
            new PoolSurvey(runtime, reach.volumes()).of(classes, new ClusterPools(reach)::nodesOf));
  }

  static List<ClassObject> classesOf(ClusterApi api, Davit runtime) {
    return api.list(ApiResource.CLASS, "").stream()
        .map(ClassObject::new)
        .filter(
            one ->
                one.provisioner().endsWith(".davit.io")
                    || runtime.findPlugin(one.provisioner()).isPresent())
        .toList();
  }

  List<Optional<String>> nodesOf(ClassObject storageClass) {
    String plugin = storageClass.provisioner();
    if (reach.runtime().findPlugin(plugin).isEmpty()) {
      throw ErrorKind.UNSUPPORTED.error(
          "this machine lacks the plugin of %s; name its folder with --plugins", plugin);
    }
    if (!reach.runtime().plugin(plugin).info().isNodeLocal()) {
      return List.of(Optional.empty());
    }
    if (reach.agents().isEmpty()) {
      throw reach
          .obstacle()
          .orElseGet(
              () ->
                  ErrorKind.UNSUPPORTED.error(
                      "only its node can see it, and the cluster has no agents that take calls"));
    }
    List<Topology> allowed = storageClass.allowedTopologies();
    List<Optional<String>> nodes =
        reach.agents().get().nodesOf(plugin).stream()
            .filter(node -> reach.agents().get().nodes().allows(allowed, node))
            .map(Optional::of)
            .toList();
    if (nodes.isEmpty()) {
      throw ErrorKind.NOT_FOUND.error("no node with an agent is within its allowedTopologies");
    }
    return nodes;
  }
}
