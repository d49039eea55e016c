package io.davit.core.kubernetes;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.ObjectStore;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.claims.PoolInfo;
import io.davit.core.claims.VolumeOverrides;
import io.davit.core.internal.audit.ClusterAudit;
import io.davit.core.internal.audit.ClusterPools;
import io.davit.core.internal.calls.VolumeSources;
import io.davit.core.internal.cluster.ClaimReport;
import io.davit.core.internal.cluster.Clients;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.ClusterOverrides;
import io.davit.core.internal.cluster.ClusterStore;
import io.davit.core.internal.cluster.DavitNamespace;
import io.davit.core.internal.cluster.VolumeSearch;
import io.davit.core.internal.cluster.VolumeUses;
import io.davit.core.internal.clustermoves.ClusterMover;
import io.davit.core.internal.clustermoves.KubernetesMoveApi;
import io.davit.core.internal.clustermoves.MoveReports;
import io.davit.core.internal.clustermoves.MoverSettings;
import io.davit.core.internal.overrides.OverridePlanner;
import io.davit.core.internal.support.ModulePath;
import io.davit.core.internal.view.ApiClusterView;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A cluster's storage, for an operator's tool or a node's CSI server. Making one contacts nothing.
 * A cluster that cannot be reached, or a missing right, is an error and never an empty result.
 * Thread-safe.
 *
 * <p>Each {@code with} method returns a changed copy that shares the client, so close only one of
 * them.
 *
 * <pre>{@code
 * try (KubernetesCluster cluster = KubernetesCluster.connect()) {
 *   AuditReport report = cluster.audit(Davit.builder().home(home).plugins(folder));
 * }
 * }</pre>
 */
public final class KubernetesCluster implements AutoCloseable {
  static {
    ModulePath.readClassPath();
  }

  private final KubernetesClient client;
  private final boolean ownsClient;
  private final ClusterApi api;
  private final VolumeSearch volumes;
  private final ClusterSettings settings;

  private KubernetesCluster(KubernetesClient client, boolean ownsClient) {
    this(client, ownsClient, ClusterSettings.NONE);
  }

  private KubernetesCluster(KubernetesClient client, boolean ownsClient, ClusterSettings settings) {
    this.client = client;
    this.ownsClient = ownsClient;
    this.settings = settings;
    api = new ClusterApi(client);
    volumes = new VolumeSearch(client);
  }

  /**
   * Connects by {@code KUBECONFIG} or {@code ~/.kube/config}, or else with the pod's account. With
   * none of these it fails with {@link ErrorKind#INVALID}, and guesses no address.
   */
  public static KubernetesCluster connect() {
    return new KubernetesCluster(Clients.connect(Optional.empty()), true);
  }

  /** Connects to the current context of a kubeconfig. A bad file is {@link ErrorKind#INVALID}. */
  public static KubernetesCluster connect(Path kubeconfig) {
    return new KubernetesCluster(Clients.connect(Optional.of(kubeconfig)), true);
  }

  /**
   * Connects to a context of a kubeconfig. One that it lacks is {@link ErrorKind#INVALID}.
   *
   * @param kubeconfig null for the one that {@link #connect()} finds
   * @param context null for the current one
   */
  public static KubernetesCluster connect(@Nullable Path kubeconfig, @Nullable String context) {
    return new KubernetesCluster(
        Clients.connectTo(Optional.ofNullable(kubeconfig), Optional.ofNullable(context)), true);
  }

  /** Uses the host's own client, and never closes it. */
  public static KubernetesCluster of(KubernetesClient client) {
    return new KubernetesCluster(client, false);
  }

  /** Returns whether {@link #connect()} would find a kubeconfig or a pod's account. */
  public static boolean isConfigured() {
    return Clients.isConfigured();
  }

  /**
   * Names the namespace of Davit's controller, which tenants must not be able to write. Without it,
   * {@link #audit}, {@link #pools} and {@link #view} look it up. Moves, restores and migrations
   * keep records there. They and the rest of {@link #claims} take {@code davit-system}, so that the
   * place of a record never depends on the caller's rights.
   */
  public KubernetesCluster withDavitNamespace(String name) {
    return with(settings.withNamespace(name));
  }

  /**
   * Names the image of the Jobs and pods that {@link #moves} and {@link #claims} start, in place of
   * the controller's. For {@link #claims} it must be Davit's.
   */
  public KubernetesCluster withImage(String name) {
    return with(settings.withImage(name));
  }

  /**
   * Names the image of Davit that carries a move's data between nodes. The default is the
   * controller's, or else that of {@link #withImage}.
   */
  public KubernetesCluster withRelayImage(String name) {
    return with(settings.withRelayImage(name));
  }

  /**
   * Confirms that Argo CD, Flux and Helm will not touch the volumes that a move, a restore or a
   * migration replaces. Without that, a volume which they manage is refused.
   */
  public KubernetesCluster withSyncPaused(boolean paused) {
    return with(settings.withSyncPaused(paused));
  }

  /** Returns the client, as {@link KubernetesController#builder} takes it. */
  public KubernetesClient client() {
    return client;
  }

  /** Returns the API server's host and port. */
  public String server() {
    return api.server();
  }

  /** Returns the context's or the pod's namespace, and like kubectl {@code default} if none. */
  public String namespace() {
    return Clients.namespace(client);
  }

  /** Returns the cluster's Secrets and Endpoints, as {@link DavitBuilder#store} takes them. */
  public ObjectStore store() {
    return new ClusterStore(api);
  }

  /**
   * Returns a copy of a runtime's settings that sees volumes as the cluster's controller does: with
   * the cluster's store and installation, and its client on offer to plugins. This asks the API
   * server for the cluster's identity.
   */
  public DavitBuilder configure(DavitBuilder runtime) {
    return withStoreAndClient(runtime).installation(api.installation());
  }

  /** Returns the PersistentVolume of this name. One that has no CSI source is an error. */
  public Optional<Volume> findVolume(String name) {
    return volumes.byName(name);
  }

  /**
   * Returns the PersistentVolume of a volume that kubelet has described by its driver, its handle
   * and its attributes. One whose attributes point to other data is {@link
   * ErrorKind#ALREADY_EXISTS}.
   *
   * @param preferred chooses among several that have the handle
   */
  public Optional<Volume> recordOf(Volume described, Predicate<Volume> preferred) {
    return volumes
        .byHandle(described, preferred)
        .map(record -> VolumeSources.checkedRecord(described, record));
  }

  /**
   * Compares the cluster's volumes with what the back ends hold, and changes none. A node-local
   * plugin is asked through the nodes' agents, if the cluster has them.
   *
   * <p>Unfinished work is looked for in all namespaces, where a tenant can forge it. After {@link
   * #withDavitNamespace}, only that namespace counts.
   *
   * @param runtime the plugins and the home of a runtime that lasts for this call
   */
  public AuditReport audit(DavitBuilder runtime) {
    try (Davit davit = asController(runtime)) {
      return ClusterAudit.run(api, davit, settings.namespace());
    }
  }

  /**
   * Returns the pools in which the cluster's classes put their data. A node-local plugin is asked
   * through each node's agent.
   *
   * @param runtime the plugins and the home of a runtime that lasts for this call
   */
  public List<PoolInfo> pools(DavitBuilder runtime) {
    try (Davit davit = asController(runtime)) {
      return ClusterPools.of(api, davit, settings.namespace());
    }
  }

  /**
   * Says where a claim stands and, if it is Pending, why. No back end is contacted.
   *
   * @param runtime the plugins and the home of a runtime that lasts for this call
   */
  public ClaimExplanation explain(DavitBuilder runtime, ObjectRef claim) {
    ClaimReport report = ClaimReport.read(api, claim, new MoveReports(api)::linesAbout);
    try (Davit davit = withStoreAndClient(runtime).build()) {
      return report.explain(davit);
    }
  }

  /**
   * Returns a sentence for each use of these CSI drivers' volumes: by a pod that has a node and has
   * not ended, or by an attachment. The wording is for people, and may change.
   */
  public List<String> usesOf(Set<String> drivers) {
    return VolumeUses.of(api, drivers);
  }

  /**
   * Opens a view of the cluster's objects, mounts and health.
   *
   * @param runtime the plugins and the home of a runtime that closes with the view
   */
  public ClusterView view(DavitBuilder runtime) {
    return new ApiClusterView(api, withStoreAndClient(runtime), settings.namespace());
  }

  /**
   * Returns the calls that change what the cluster's volumes have recorded.
   *
   * @param runtime the plugins and the home of a runtime that lasts for each call
   */
  public VolumeOverrides overrides(DavitBuilder runtime) {
    DavitBuilder builder = runtime.copy();
    return OverridePlanner.over(
        new ClusterOverrides(api),
        work -> {
          try (Davit davit = configure(builder).build()) {
            return work.apply(davit);
          }
        });
  }

  /**
   * Starts the settings of a migration of in-tree volumes.
   *
   * @param runtime the plugins and the home of a runtime that closes with the migration
   */
  public Migration.Builder migration(DavitBuilder runtime) {
    return new Migration.Builder(
        this, runtime.copy(), settings.forWriting().namespace(), settings.syncPaused());
  }

  /** Returns the calls that make, copy, restore, export and import claims. */
  public ClusterClaims claims() {
    return new ClusterClaims(api, settings.forWriting());
  }

  /**
   * Opens the calls that move claims to other classes or nodes. This asks the API server for the
   * cluster's identity.
   *
   * @param runtime the plugins and the home of a runtime that closes with the moves
   */
  public ClusterMoves moves(DavitBuilder runtime) {
    MoverSettings mover = settings.forWriting();
    Davit davit = configure(runtime).namespace(mover.namespace()).build();
    return new ClusterMoves(davit, new ClusterMover(new KubernetesMoveApi(api), davit, mover));
  }

  /** Returns what the agent of one node asks of the cluster and does for it. */
  public ClusterNode node(String name) {
    return new ClusterNode(this, api, name, settings.namespace());
  }

  /** Closes the client, unless it is the host's own. */
  @Override
  public void close() {
    if (ownsClient) {
      client.close();
    }
  }

  private KubernetesCluster with(ClusterSettings changed) {
    return new KubernetesCluster(client, ownsClient, changed);
  }

  /** The keys that are written in classes are kept in the controller's namespace. */
  private Davit asController(DavitBuilder runtime) {
    DavitBuilder builder = configure(runtime);
    DavitNamespace.find(api, settings.namespace()).ifPresent(builder::namespace);
    return builder.build();
  }

  DavitBuilder withStoreAndClient(DavitBuilder runtime) {
    return runtime.copy().store(store()).offer(KubernetesClient.class, client);
  }
}
