package io.davit.core.internal.controller;

import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.DavitListener;
import io.davit.core.PluginStatus;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.ClusterStore;
import io.davit.core.internal.cluster.ControllerClients;
import io.davit.core.internal.support.Threads;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a session whenever this controller holds the Lease. On losing it, the supervisor closes the
 * runtime too, which ends every call to a back end, and stands by with a new one.
 */
public final class Supervisor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
  private static final long LOOK_MILLIS = 50;

  private final ControllerClients clients;
  private final DavitBuilder runtimes;
  private final ControllerSettings settings;
  private final LeaderElection election;
  private final Thread thread = Threads.named("controller-supervisor").newThread(this::run);
  private final CountDownLatch stopping = new CountDownLatch(1);
  private final List<Meter> gauges = new ArrayList<>();
  private volatile Davit runtime;
  private volatile @Nullable LeaderSession session;

  /** Checks the settings against the plugins and the cluster, and changes nothing. */
  public Supervisor(ClusterApi given, DavitBuilder builder, ControllerSettings settings) {
    this.settings = settings;
    clients = new ControllerClients(given, settings.timing().leaseRequest());
    try {
      ClusterState.requireWatches(clients.work(), !settings.takeOver().isEmpty());
      runtimes = inCluster(builder);
      runtime = withPluginsLoaded(runtimes);
    } catch (RuntimeException e) {
      clients.close();
      throw e;
    }
    String identity = runtime.nodeName() + "_" + UUID.randomUUID();
    election =
        new LeaderElection(
            clients.lease(), settings.namespace(), identity, settings.timing().lease());
    closeOnFailure(() -> TakeOver.check(settings.takeOver(), runtime));
  }

  private DavitBuilder inCluster(DavitBuilder builder) {
    ClusterApi api = clients.work();
    return builder
        .copy()
        .installation(api.installation())
        .namespace(settings.namespace())
        .store(new ClusterStore(api, this::requireLeadership))
        .listener(
            new DavitListener() {
              @Override
              public void pluginChanged(PluginStatus plugin) {
                Optional.ofNullable(session).ifPresent(current -> current.queueEverything(true));
              }
            });
  }

  private void closeOnFailure(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      closeParts();
      throw e;
    }
  }

  private void closeParts() {
    runtime.close();
    election.close();
    clients.close();
  }

  /** Loading them now shows a broken one at the start, and keeps the first claim from waiting. */
  private static Davit withPluginsLoaded(DavitBuilder builder) {
    Davit built = builder.build();
    built.plugins();
    return built;
  }

  private void requireLeadership() {
    if (!isLeader()) {
      throw LeaderElection.notLeading();
    }
  }

  /** Joins the election, or fails and closes. */
  public void start() {
    closeOnFailure(() -> election.start(clients.work()));
    gauge("davit.controller.leader", current -> 1);
    gauge("davit.controller.queued", LeaderSession::queued);
    gauge("davit.controller.intents", LeaderSession::unfinished);
    gauge("davit.controller.intent.age.seconds", LeaderSession::oldestIntentSeconds);
    LOG.info(
        "Davit {} has started as installation {} in namespace {}",
        Davit.version(),
        runtime.installationId(),
        settings.namespace());
    thread.start();
  }

  private void gauge(String name, ToLongFunction<LeaderSession> value) {
    gauges.add(
        Gauge.builder(name, () -> Optional.ofNullable(session).map(value::applyAsLong).orElse(0L))
            .register(settings.meters()));
  }

  public boolean isLeader() {
    return session != null && election.term().isPresent();
  }

  /**
   * Returns false only if a restart would help. It would not while the API server is silent, since
   * connections are replaced anyway.
   */
  public boolean isHealthy() {
    return thread.isAlive() && election.isTrying();
  }

  public boolean isReady() {
    LeaderSession current = session;
    boolean able =
        election.term().isEmpty()
            || (current != null && current.isWorking() && clients.isWorkAnswered());
    return able && isHealthy() && election.isInTouch() && stopping.getCount() > 0;
  }

  private void run() {
    try {
      do {
        Optional<LeaderElection.Term> term = election.term();
        if (term.isPresent() && !lead(term.get())) {
          runtime.close();
          runtime = withPluginsLoaded(runtimes);
        }
      } while (!stopsWithin(LOOK_MILLIS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      LOG.error("the controller has failed", e);
    } finally {
      closeParts();
    }
  }

  /** Returns false if the Lease was lost. */
  private boolean lead(LeaderElection.Term term) throws InterruptedException {
    LOG.info("this controller is the leader");
    try (LeaderSession current =
        new LeaderSession(clients.work().guardedBy(term::require), runtime, settings)) {
      session = current;
      current.start();
      while (term.holds()) {
        if (stopsWithin(LOOK_MILLIS)) {
          current.drain(term::holds);
          return true;
        }
      }
    } catch (StorageException e) {
      LOG.error("cannot start work: {}", EventRecorder.forOperator(e));
      stopsWithin(settings.timing().firstRetry().toMillis() * 5);
      return true;
    } finally {
      session = null;
    }
    LOG.warn("this controller has lost the Lease; it has stopped work and is standing by");
    return false;
  }

  private boolean stopsWithin(long millis) throws InterruptedException {
    return stopping.await(millis, TimeUnit.MILLISECONDS);
  }

  /** Waits until the controller has been closed, or has failed. */
  public void awaitEnd() throws InterruptedException {
    thread.join();
  }

  @Override
  public void close() {
    stopping.countDown();
    try {
      awaitEnd();
    } catch (InterruptedException e) {
      thread.interrupt();
      Thread.currentThread().interrupt();
    }
    gauges.forEach(settings.meters()::remove);
  }
}
