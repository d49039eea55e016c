package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.InputException;
import io.davit.core.kubernetes.ClusterClaims;
import io.davit.core.kubernetes.KubernetesCluster;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "restore",
    description = "Put a claim that is not mounted back to one of its snapshots.",
    footer = {
      "%nWhat was written since is lost, unless the reclaim policy is Retain.",
      "To keep it, first run: davit snapshot CLAIM",
      "To leave the claim alone, run: davit create NAME --from-snapshot SNAPSHOT"
    })
final class RestoreCommand implements Runnable {
  /** A restore that waits longer for its copy is rolled back, so this is a move's default. */
  private static final Duration CLUSTER_TIMEOUT = Duration.ofMinutes(30);

  /** After a signal, time enough to end a swap or to give the claim its volume back. */
  private static final Duration STOP_PATIENCE = Duration.ofMinutes(2);

  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;
  @Mixin private ClusterOption cluster;
  @Mixin private ClusterClaimOptions inCluster;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String claimName;

  @Parameters(index = "1", paramLabel = "SNAPSHOT", description = "In the claim's namespace.")
  private String snapshotName;

  @Option(
      names = "--sync-paused",
      description = "In a cluster: Argo CD, Flux and Helm will not touch the volume meanwhile.")
  private boolean syncPaused;

  @Mixin private OutputOption output;

  @Override
  public void run() {
    ObjectRef ref = namespace.ref(claimName);
    String snapshot = NamespaceOption.beside(ref, snapshotName);
    inCluster.refuseWithout(cluster);
    if (syncPaused && !cluster.isChosen()) {
      throw new InputException(ErrorKind.INVALID, "--sync-paused " + ClusterOption.NOT_CHOSEN);
    }
    ClaimInfo claim;
    try (Progress progress = new Progress(davit, "restoring " + ref, output.form())) {
      claim =
          new ClaimAccess(davit, cluster, progress, this::configure)
              .either(
                  claims -> claims.snapshots().restore(ref, snapshot),
                  claims -> restoreInCluster(claims, ref, snapshot));
    }
    if (output.form() != Output.TABLE) {
      output.form().print(ClaimAccess.manifest(davit, cluster, claim), davit.out());
    }
  }

  private KubernetesCluster configure(KubernetesCluster connected) {
    return inCluster.applyTo(connected).withSyncPaused(syncPaused);
  }

  private ClaimInfo restoreInCluster(ClusterClaims claims, ObjectRef ref, String snapshot) {
    try (Interruption unused = new Interruption(STOP_PATIENCE, () -> {}, () -> {})) {
      return claims
          .withTimeout(davit.timeout().orElse(CLUSTER_TIMEOUT))
          .snapshots()
          .restore(ref, snapshot);
    }
  }
}
