package io.davit.core.internal.cluster;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.RequestConfig;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.StandardHttpClientBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A controller's two clients, one for its work and one for its Lease, so that no amount of work
 * delays a renewal. Each has connections of its own, and the settings and credentials of the client
 * that the controller was given.
 */
public final class ControllerClients implements AutoCloseable {
  private static final int REQUESTS_AT_ONCE = 16;
  private static final int LONGEST_TIMEOUT_MILLIS = 10_000;

  private final List<KubernetesClient> own = new ArrayList<>();
  private final Optional<Connections> workConnections;
  private final ClusterApi work;
  private final ClusterApi lease;

  public ControllerClients(ClusterApi given, Duration leaseTimeout) {
    KubernetesClient model = given.client();
    RequestConfig requests = model.getConfiguration().getRequestConfig();
    KubernetesClient forWork =
        like(
            model,
            requests.getRequestTimeout() > 0
                ? requests.getRequestTimeout()
                : LONGEST_TIMEOUT_MILLIS,
            requests.getRequestRetryBackoffLimit() < 0
                ? Clients.RETRIES
                : Math.min(requests.getRequestRetryBackoffLimit(), Clients.RETRIES));
    // The election repeats a failed try itself, and knows how much time is left.
    KubernetesClient forLease =
        like(model, (int) Math.min(leaseTimeout.toMillis(), LONGEST_TIMEOUT_MILLIS), 0);
    work = new ClusterApi(forWork).limitedTo(REQUESTS_AT_ONCE);
    lease = new ClusterApi(forLease);
    workConnections = connections(forWork);
    // The Lease is asked for most often, so it is the first to meet silence.
    connections(forLease)
        .ifPresent(
            first -> first.afterSilence(() -> workConnections.ifPresent(Connections::renew)));
  }

  public ClusterApi work() {
    return work;
  }

  public ClusterApi lease() {
    return lease;
  }

  /** Returns false from when a request or a watch of the work meets silence until an answer. */
  public boolean isWorkAnswered() {
    return workConnections.map(Connections::isAnswering).orElse(true);
  }

  @Override
  public void close() {
    own.forEach(KubernetesClient::close);
  }

  /** Shares the model's connections only if its transport is none of fabric8's kind. */
  private KubernetesClient like(KubernetesClient model, int timeoutMillis, int retries) {
    KubernetesClient client = model;
    RequestConfig requests = model.getConfiguration().getRequestConfig();
    if (model.getHttpClient().newBuilder() instanceof StandardHttpClientBuilder<?, ?, ?> http) {
      Config config = new ConfigBuilder(model.getConfiguration()).withAutoConfigure(false).build();
      client =
          Clients.build(
              new KubernetesClientBuilder()
                  .withKubernetesSerialization(model.getKubernetesSerialization()),
              config,
              RenewingHttpClient.like(http));
      own.add(client);
      // A client may have settings beyond its configuration's, such as whom it impersonates.
      if (http.getTags().get(RequestConfig.class) instanceof RequestConfig inEffect) {
        requests = inEffect;
      }
    }
    return client
        .newClient(
            new RequestConfigBuilder(requests)
                .withRequestTimeout(timeoutMillis)
                .withRequestRetryBackoffLimit(retries)
                .withWatchReconnectInterval(Clients.WATCH_PAUSE_MILLIS)
                .build())
        .adapt(KubernetesClient.class);
  }

  private static Optional<Connections> connections(KubernetesClient client) {
    return client.getHttpClient() instanceof RenewingHttpClient http
        ? Optional.of(http.connections())
        : Optional.empty();
  }
}
