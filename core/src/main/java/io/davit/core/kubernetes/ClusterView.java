package io.davit.core.kubernetes;

import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.StoredObjects;
import java.util.List;
import java.util.Map;

/**
 * What a cluster's storage looks like now. It changes no volume. It keeps the lists that it has
 * read, so open another view to see a later state. Davit implements this interface, which may gain
 * default methods.
 *
 * <p>A cluster that cannot be reached is a {@link io.davit.api.StorageException}. So is a missing
 * right to what was asked for. Whatever else cannot be seen is named among a result's gaps.
 *
 * @see KubernetesCluster#view
 */
public interface ClusterView extends AutoCloseable {
  /** Returns the API server's host and port. */
  String server();

  /** Returns the objects of every driver, with secrets masked. A cluster has no places. */
  StoredObjects objects();

  /**
   * Says who uses these claims of {@link #objects}, and whether that works.
   *
   * @param askAgents whether the nodes' agents check and measure the mounts
   */
  Survey<ClaimHealth> health(List<? extends ClaimInfo> claims, boolean askAgents);

  /**
   * Returns the mounts that the nodes' agents have made, by node. A node that does not answer has
   * one entry that says so.
   */
  Survey<ClusterMount> mounts(boolean measure);

  /** Follows a claim through provisioning, attachment and mount, in lines meant for people. */
  Survey<String> explain(ObjectRef claim);

  /** Checks the whole installation. The back ends are asked from this machine, or by agents. */
  List<Check> checks();

  /**
   * Returns the files of a bug report by name, with secrets masked. No Secret is read.
   *
   * @param more the caller's own files, which are masked too
   */
  Map<String, String> bundle(Map<String, String> more);

  @Override
  void close();

  /** A result that may be incomplete. */
  interface Survey<T> {
    List<T> items();

    /** Returns a sentence on each thing that could not be seen, such as a silent node. */
    List<String> gaps();
  }

  /** One part of the installation. It is in order if it has neither problems nor gaps. */
  interface Check {
    /** Returns the part, such as {@code leader}. */
    String name();

    /** Returns what was looked at, meant for people. */
    String lookedAt();

    List<String> problems();

    /** Returns a sentence on each thing that could not be seen. */
    List<String> gaps();
  }
}
