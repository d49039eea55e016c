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
 * ClusterClaims claims = cluster.claims().build();
 * claims.create(ClaimSpec.builder(data).size("10Gi").build());
 * claims.snapshots().take(data, "monday");
 * }</pre>
 */
public final class ClusterClaims {
  private final ClaimContext context;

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
   * Returns the VolumeSnapshots. Here each wait has the {@link Builder#timeout}, a snapshot needs a
   * snapshot class, and one that is deleted under Retain leaves its VolumeSnapshotContent.
   */
  public ClaimSnapshots snapshots() {
    return new ClusterClaimSnapshots(context, Optional.empty());
  }

  /** Returns export and import. Here a pod mounts the volume, and this machine needs no tar. */
  public Archives archives() {
    return new ClusterArchives(context);
  }

  /** Collects the settings of {@link ClusterClaims}. */
  public static final class Builder {
    private final ClusterApi api;
    private ClaimsListener listener = new ClaimsListener() {};
    private Duration timeout = Duration.ofMinutes(5);
    private String davitNamespace = MoverSettings.DEFAULT_NAMESPACE;
    private Optional<String> image = Optional.empty();
    private boolean syncPaused;

    Builder(ClusterApi api) {
      this.api = api;
    }

    /** Sets who hears of changes, and of what holds up a wait. */
    public Builder listener(ClaimsListener value) {
      listener = value;
      return this;
    }

    /** Sets how long each wait may last. The default is 5 minutes. Streaming has no limit. */
    public Builder timeout(Duration value) {
      if (value.isNegative() || value.isZero()) {
        throw ErrorKind.INVALID.error("a time-out must be more than zero");
      }
      timeout = value;
      return this;
    }

    /** As {@link ClusterMoves.Builder#davitNamespace}. */
    public Builder davitNamespace(String name) {
      davitNamespace = MoverSettings.checkedNamespace(name);
      return this;
    }

    /** Sets the image of Davit that mounts a claim, which by default is the controller's. */
    public Builder image(String name) {
      image = MoverSettings.checkedImage(name);
      return this;
    }

    /** As {@link ClusterMoves.Builder#syncPaused}, for a restore. */
    public Builder syncPaused(boolean value) {
      syncPaused = value;
      return this;
    }

    /** Contacts nothing. */
    public ClusterClaims build() {
      MoverSettings settings =
          new MoverSettings(davitNamespace, image, Optional.empty(), syncPaused);
      return new ClusterClaims(new ClaimContext(api, settings, timeout, listener));
    }
  }
}
