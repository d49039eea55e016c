package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.claims.Archives;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSnapshots;
import io.davit.core.claims.Claims;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.kubernetes.ClusterClaims;
import io.davit.core.kubernetes.KubernetesCluster;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Gives a command the claims of the cluster that was chosen, or else the catalog's. */
record ClaimAccess(
    DavitCommand davit,
    ClusterOption cluster,
    Progress progress,
    UnaryOperator<KubernetesCluster> settings) {

  ClaimAccess(DavitCommand davit, ClusterOption cluster, Progress progress) {
    this(davit, cluster, progress, UnaryOperator.identity());
  }

  <T> T snapshots(Function<ClaimSnapshots, T> work) {
    return either(
        claims -> work.apply(claims.snapshots()), claims -> work.apply(claims.snapshots()));
  }

  void archives(Consumer<Archives> work) {
    Function<Archives, Boolean> done =
        archives -> {
          work.accept(archives);
          return true;
        };
    either(claims -> done.apply(claims.archives()), claims -> done.apply(claims.archives()));
  }

  <T> T either(Function<Claims, T> inCatalog, Function<ClusterClaims, T> inCluster) {
    if (!cluster.isChosen()) {
      try (Claims claims = progress.open(davit.builder())) {
        return inCatalog.apply(claims);
      }
    }
    try (KubernetesCluster connected = cluster.connect()) {
      return inCluster.apply(DavitCommand.checked(() -> claimsOf(connected)));
    }
  }

  /** Returns a claim as JSON and YAML show it. What a cluster's holds is not asked for. */
  static ObjectNode manifest(DavitCommand davit, ClusterOption cluster, ClaimInfo claim) {
    return cluster.isChosen()
        ? ClaimUsage.UNKNOWN.manifest(claim)
        : ClaimUsage.measured(davit, claim);
  }

  private ClusterClaims claimsOf(KubernetesCluster connected) {
    ClusterClaims claims = settings.apply(connected).claims().withListener(new Printable(progress));
    return davit.timeout().map(claims::withTimeout).orElse(claims);
  }

  /** The lines quote events and file names, which anyone in the namespace can write. */
  private record Printable(Progress progress) implements ClaimsListener {
    @Override
    public void changed(String line) {
      progress.changed(Sections.printable(line));
    }

    @Override
    public void notice(String line) {
      progress.notice(Sections.printable(line));
    }
  }
}
