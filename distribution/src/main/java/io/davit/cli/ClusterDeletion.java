package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.claims.ClaimSnapshots;
import io.davit.core.claims.InputException;
import io.davit.core.kubernetes.KubernetesCluster;
import java.util.ArrayList;
import java.util.List;

/**
 * What {@code delete} does in a cluster. It takes only snapshots, and leaves the rest to kubectl.
 */
record ClusterDeletion(DavitCommand davit, ClusterOption cluster, boolean forget) {
  static List<ObjectRef> snapshotsNamed(
      String word, List<String> names, NamespaceOption namespace) {
    if (Places.isMeant(word) || Kind.parse(word) != Kind.SNAPSHOT) {
      throw new InputException(
          ErrorKind.INVALID,
          "in a cluster, delete takes only snapshots: use kubectl delete for any other kind");
    }
    return names.stream().map(namespace::ref).toList();
  }

  /** Names the cluster, since the kubeconfig's current one may not be the one that is meant. */
  static List<String> losses(ClusterOption cluster, List<ObjectRef> snapshots) {
    String loss = "snapshot %s of the cluster at %s, unless its deletion policy is Retain";
    try (KubernetesCluster connected = cluster.connect()) {
      return snapshots.stream().map(ref -> loss.formatted(ref, connected.server())).toList();
    }
  }

  /** Returns the exit code. */
  int run(List<ObjectRef> snapshots) {
    List<StorageException> failures;
    try (Progress progress = new Progress(davit, "deleting snapshots")) {
      failures = new ClaimAccess(davit, cluster, progress).snapshots(all -> delete(all, snapshots));
    }
    failures.forEach(davit::report);
    return failures.isEmpty() ? 0 : 1;
  }

  private List<StorageException> delete(ClaimSnapshots all, List<ObjectRef> snapshots) {
    List<StorageException> failures = new ArrayList<>();
    for (ObjectRef snapshot : snapshots) {
      try {
        if (forget) {
          all.forget(snapshot);
        } else {
          all.delete(snapshot);
        }
      } catch (InputException ofTheCluster) {
        throw ofTheCluster;
      } catch (StorageException failure) {
        failures.add(failure);
      }
    }
    return failures;
  }
}
