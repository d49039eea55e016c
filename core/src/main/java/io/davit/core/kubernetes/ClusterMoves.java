package io.davit.core.kubernetes;

import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.clustermoves.ClusterMover;
import io.davit.core.internal.clustermoves.KubernetesMoveApi;
import io.davit.core.internal.clustermoves.MoveApi;
import io.davit.core.internal.clustermoves.MoverSettings;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import io.davit.core.moves.RollbackOptions;
import java.util.List;
import java.util.Optional;

/**
 * Moves a cluster's claims to other classes or nodes, of any driver. Jobs copy the data, and all
 * else that a move needs is in the cluster too, so any machine can go on with it. Thread-safe.
 *
 * <pre>{@code
 * try (ClusterMoves moves = cluster.moves(Davit.builder().plugins(folder)).open()) {
 *   moves.apply(claim, MoveRequest.to("fast").evict(true).build(), new MoveListener() {});
 * }
 * }</pre>
 */
public final class ClusterMoves implements Moves, AutoCloseable {
  private final Davit runtime;
  private final Moves mover;

  private ClusterMoves(Davit runtime, Moves mover) {
    this.runtime = runtime;
    this.mover = mover;
  }

  @Override
  public List<ObjectRef> select(ClaimSelection selection) {
    return mover.select(selection);
  }

  @Override
  public MovePlan plan(ObjectRef claim, MoveRequest request) {
    return mover.plan(claim, request);
  }

  @Override
  public Optional<MoveInfo> apply(ObjectRef claim, MoveRequest request, MoveListener listener) {
    return mover.apply(claim, request, listener);
  }

  @Override
  public boolean finish(ObjectRef claim, MoveListener listener) {
    return mover.finish(claim, listener);
  }

  @Override
  public boolean rollBack(ObjectRef claim, RollbackOptions options, MoveListener listener) {
    return mover.rollBack(claim, options, listener);
  }

  @Override
  public List<MoveInfo> list() {
    return mover.list();
  }

  /** Closes the runtime that the plans need. The cluster stays open. */
  @Override
  public void close() {
    runtime.close();
  }

  /** Opens {@link ClusterMoves}. */
  public static final class Builder {
    private final KubernetesCluster cluster;
    private final DavitBuilder runtime;
    private String davitNamespace = MoverSettings.DEFAULT_NAMESPACE;
    private Optional<String> image = Optional.empty();
    private Optional<String> relayImage = Optional.empty();
    private boolean syncPaused;

    Builder(KubernetesCluster cluster, DavitBuilder runtime) {
      this.cluster = cluster;
      this.runtime = runtime;
    }

    /**
     * Sets the controller's namespace, which holds the journal. The default is {@code
     * davit-system}. Tenants must not be able to write there.
     */
    public Builder davitNamespace(String name) {
      davitNamespace = MoverSettings.checkedNamespace(name);
      return this;
    }

    /** Sets the image that copies, which by default is the controller's. */
    public Builder image(String name) {
      image = MoverSettings.checkedImage(name);
      return this;
    }

    /**
     * Sets the image of Davit that carries the data between nodes. The default is the controller's,
     * or else {@link #image}.
     */
    public Builder relayImage(String name) {
      relayImage = MoverSettings.checkedImage(name);
      return this;
    }

    /** Confirms that Argo CD, Flux and Helm will not touch the volumes meanwhile. */
    public Builder syncPaused(boolean value) {
      syncPaused = value;
      return this;
    }

    /** Reads the cluster's identity and starts the runtime. The cluster does not change. */
    public ClusterMoves open() {
      Davit davit = cluster.configure(runtime).namespace(davitNamespace).build();
      MoveApi api = new KubernetesMoveApi(new ClusterApi(cluster.client()));
      return new ClusterMoves(
          davit,
          new ClusterMover(
              api, davit, new MoverSettings(davitNamespace, image, relayImage, syncPaused)));
    }
  }
}
