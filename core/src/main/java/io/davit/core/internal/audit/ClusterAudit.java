package io.davit.core.internal.audit;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.claims.AuditReport;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.nodecalls.CallerSettings;
import io.davit.core.internal.nodecalls.NodeCaller;
import io.davit.core.internal.nodecalls.NodeVolumes;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** Audits a cluster, through its nodes' agents if it has the chart's NodeCall kind. */
public final class ClusterAudit {
  /** On the definition of NodeCall, which no tenant can write: where the agents listen. */
  private static final String NAMESPACE = "davit.io/namespace";

  private static final Duration PICK_UP = Duration.ofSeconds(10);

  private ClusterAudit() {}

  /**
   * Runs the audit.
   *
   * @param namespace the controller's; {@code ""} if it is not known
   */
  public static AuditReport run(ClusterApi api, Davit runtime, String namespace) {
    ClusterInventory inventory = new ClusterInventory(api, runtime, namespace);
    return withReach(api, runtime, namespace, reach -> Audit.run(reach, inventory));
  }

  static <T> T withReach(
      ClusterApi api, Davit runtime, String namespace, Function<AuditReach, T> work) {
    if (!api.has(ApiResource.NODE_CALL)) {
      return work.apply(new AuditReach(runtime, Optional.empty(), Optional.empty()));
    }
    String callsIn;
    try {
      callsIn = namespace.isEmpty() ? agentsNamespace(api) : namespace;
    } catch (StorageException e) {
      return work.apply(new AuditReach(runtime, Optional.empty(), Optional.of(e)));
    }
    CallerSettings settings = new CallerSettings(callsIn, false, PICK_UP);
    try (NodeCaller caller = new NodeCaller(api, settings)) {
      NodeVolumes agents = new NodeVolumes(runtime, caller);
      return work.apply(new AuditReach(runtime, Optional.of(agents), Optional.empty()));
    }
  }

  private static String agentsNamespace(ClusterApi api) {
    String problem =
        "cannot tell where the nodes' agents listen, so name the controller's namespace";
    try {
      return api.find(ApiResource.DEFINITION, "", "nodecalls.davit.io")
          .map(definition -> Meta.annotation(definition, NAMESPACE))
          .filter(name -> !name.isEmpty())
          .orElseThrow(
              () ->
                  ErrorKind.NOT_FOUND.error("nodecalls.davit.io has no annotation %s", NAMESPACE));
    } catch (StorageException e) {
      throw e.in(problem);
    }
  }
}
