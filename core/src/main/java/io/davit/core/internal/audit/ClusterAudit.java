package io.davit.core.internal.audit;

import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.claims.AuditReport;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.DavitNamespace;
import io.davit.core.internal.nodecalls.CallerSettings;
import io.davit.core.internal.nodecalls.NodeCaller;
import io.davit.core.internal.nodecalls.NodeVolumes;
import java.util.Optional;
import java.util.function.Function;

/** Audits a cluster, through its nodes' agents if it has the chart's NodeCall kind. */
public final class ClusterAudit {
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
      callsIn = DavitNamespace.ofAgents(api, namespace);
    } catch (StorageException e) {
      return work.apply(new AuditReach(runtime, Optional.empty(), Optional.of(e)));
    }
    try (NodeCaller caller = new NodeCaller(api, CallerSettings.ofTool(callsIn))) {
      NodeVolumes agents = new NodeVolumes(runtime, caller);
      return work.apply(new AuditReach(runtime, Optional.of(agents), Optional.empty()));
    }
  }
}
