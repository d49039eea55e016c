package io.davit.core.kubernetes;

import io.davit.api.ErrorKind;
import io.davit.core.claims.Archives;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSnapshots;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.clusterclaims.ClaimContext;
import io.davit.core.internal.clusterclaims.ClusterArchives;
import io.davit.core.internal.clusterclaims.ClusterClaimSnapshots;
import io.davit.core.internal.clusterclaims.ClusterCreation;
import io.davit.core.internal.clustermoves.MoverSettings;
import java.time.Duration;
import java.util.Optional;

/**
 * Makes, copies, restores, exports and imports a cluster's claims, of any driver. A call writes
 * Kubernetes' objects and waits; after a time-out the cluster goes on, and the call can be
 * repeated. It holds nothing that must be closed. Thread-safe.
 *
 * <pre>{@code
 * ClusterClaims claims = cluster.claims();
 * claims.create(ClaimSpec.builder(data).size("10Gi").build());
 * claims.snapshots().take(data, "monday");
 * }</pre>
 *
 * @see KubernetesCluster#claims
 */
public final class ClusterClaims {
  private final ClaimContext context;

  ClusterClaims(ClusterApi api, MoverSettings settings) {
    this(new ClaimContext(api, settings, Duration.ofMinutes(5), new ClaimsListener() {}));
  }

  private ClusterClaims(ClaimContext context) {
    this.context = context;
  }

  /**
   * Makes a claim, or grows the one that exists. It returns once the claim is bound, or at once if
   * its class waits for a pod. A copy must have a class of its source's driver.
   *
   * @throws io.davit.core.claims.InputException if it is refused; nothing has changed
   */
  public ClaimInfo create(ClaimSpec claim) {
    return new ClusterCreation(context, claim).run();
  }

  /**
   * Returns the VolumeSnapshots. Here each wait has a {@linkplain #withTimeout limit}, a snapshot
   * needs a snapshot class, and one that is deleted under Retain leaves its VolumeSnapshotContent.
   */
  public ClaimSnapshots snapshots() {
    return new ClusterClaimSnapshots(context, Optional.empty());
  }

  /** Returns export and import. Here a pod mounts the volume, and this machine needs no tar. */
  public Archives archives() {
    return new ClusterArchives(context);
  }

  /** Returns a view whose changes, and what holds up its waits, go to this listener. */
  public ClusterClaims withListener(ClaimsListener listener) {
    return new ClusterClaims(
        new ClaimContext(context.api(), context.settings(), context.timeout(), listener));
  }

  /**
   * Returns a view in which each wait may last this long, not 5 minutes. Streaming has no limit.
   */
  public ClusterClaims withTimeout(Duration limit) {
    if (limit.isNegative() || limit.isZero()) {
      throw ErrorKind.INVALID.error("a timeout must be more than zero");
    }
    return new ClusterClaims(
        new ClaimContext(context.api(), context.settings(), limit, context.listener()));
  }
}
