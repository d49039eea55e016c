package io.davit.core.kubernetes;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.Clients;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.controller.ControllerSettings;
import io.davit.core.internal.controller.Supervisor;
import io.davit.core.internal.controller.Timing;
import io.davit.core.micrometer.DavitMetrics;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;

/**
 * Provisions, attaches, resizes and reclaims a cluster's volumes, for all plugins. Any number may
 * run: one holds a Lease and works, and the others stand by.
 *
 * <pre>{@code
 * try (KubernetesController controller =
 *     KubernetesController.builder(client, Davit.builder().plugins(folder)).start()) {
 *   controller.awaitEnd();
 * }
 * }</pre>
 */
public final class KubernetesController implements AutoCloseable {
  private final Supervisor supervisor;

  private KubernetesController(Supervisor supervisor) {
    this.supervisor = supervisor;
  }

  /**
   * Starts the settings of a controller.
   *
   * @param client the host's client, which the controller offers to plugins and never closes. Its
   *     own requests go over connections of its own, with this client's settings and credentials.
   * @param runtime the settings for the controller's runtime. A copy is used, with the cluster's
   *     store, namespace and installation in place of these.
   */
  public static Builder builder(KubernetesClient client, DavitBuilder runtime) {
    return new Builder(client, runtime.copy());
  }

  /** Returns whether it holds the Lease. */
  public boolean isLeader() {
    return supervisor.isLeader();
  }

  /** Returns whether it can reach the API server and, if it is the leader, has begun to work. */
  public boolean isReady() {
    return supervisor.isReady();
  }

  /**
   * Returns false once it has been closed, or has failed so that only a restart helps. An API
   * server that does not answer is no such failure.
   */
  public boolean isHealthy() {
    return supervisor.isHealthy();
  }

  /** Waits until it has been closed, or has failed for good. */
  public void awaitEnd() throws InterruptedException {
    supervisor.awaitEnd();
  }

  /** Gives calls in flight ten seconds to end, hands the Lease back, and stops its threads. */
  @Override
  public void close() {
    supervisor.close();
  }

  /** Starts a {@link KubernetesController}. Every setting has a default. */
  public static final class Builder {
    private final KubernetesClient client;
    private final DavitBuilder runtime;
    private final Set<String> takeOver = new TreeSet<>();
    private String namespace;
    private int workers = 16;
    private boolean watchPods = true;
    private boolean nodeCalls;
    private Duration leaseDuration = Duration.ofSeconds(15);
    private MeterRegistry meters = new CompositeMeterRegistry();

    private Builder(KubernetesClient client, DavitBuilder runtime) {
      this.client = client;
      this.runtime = runtime;
      namespace = Clients.namespace(client);
    }

    /**
     * Sets the namespace for the Lease, the intents and Davit's own Secrets; the default is the
     * client's. Tenants must not be able to write there.
     */
    public Builder namespace(String name) {
      namespace = ObjectRef.of(name, "any").namespace();
      return this;
    }

    /** Also serves the classes of a plugin's alias, such as {@code kubernetes.io/glusterfs}. */
    public Builder takeOver(String provisioner) {
      takeOver.add(provisioner);
      return this;
    }

    /**
     * Sets how many operations run at once for each StorageClass; the default is 16. All classes
     * together run at most three times as many, or 48 if that is more.
     */
    public Builder workers(int count) {
      if (count < 1) {
        throw ErrorKind.INVALID.error("the number of workers must be 1 or more, not %d", count);
      }
      workers = count;
      return this;
    }

    /**
     * Sets whether pods are watched once a back end has refused to grow a volume in use; by default
     * they are. Otherwise the back end is asked again after each pause.
     */
    public Builder watchPods(boolean watch) {
      watchPods = watch;
      return this;
    }

    /**
     * Sets whether a node-local plugin is called on each volume's node, by that node's agent. By
     * default the controller calls it itself, which suits only a cluster of one node.
     */
    public Builder nodeCalls(boolean byAgents) {
      nodeCalls = byAgents;
      return this;
    }

    /** Sets how long a standby waits for a silent leader; the default is 15 seconds. */
    public Builder leaseDuration(Duration duration) {
      if (duration.compareTo(Duration.ofSeconds(3)) < 0
          || duration.compareTo(Duration.ofHours(1)) > 0) {
        throw ErrorKind.INVALID.error("the Lease's duration must be from 3 seconds to 1 hour");
      }
      leaseDuration = duration;
      return this;
    }

    /** Sets where the controller's and its runtime's metrics go; by default nowhere. */
    public Builder meterRegistry(MeterRegistry registry) {
      meters = registry;
      return this;
    }

    /**
     * Starts the controller in the background.
     *
     * @throws StorageException if the cluster cannot be reached, the Lease cannot be had for lack
     *     of a right or a namespace, or no plugin has an alias that is to be taken over
     */
    public KubernetesController start() {
      ControllerSettings settings =
          new ControllerSettings(
              namespace,
              Set.copyOf(takeOver),
              workers,
              watchPods,
              nodeCalls,
              meters,
              Timing.standard(leaseDuration));
      DavitBuilder inCluster =
          runtime
              .copy()
              .listener(new DavitMetrics(meters))
              .offer(KubernetesClient.class, client)
              .offer(MeterRegistry.class, meters);
      Supervisor supervisor = new Supervisor(new ClusterApi(client), inCluster, settings);
      supervisor.start();
      return new KubernetesController(supervisor);
    }
  }
}
