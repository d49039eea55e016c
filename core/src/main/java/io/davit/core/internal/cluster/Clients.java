package io.davit.core.internal.cluster;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.support.ProxySettings;
import io.davit.core.internal.support.Version;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import java.io.File;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Makes a client for the cluster that the user has named, and never for a guessed address. */
public final class Clients {
  private static final Path POD_TOKEN =
      Path.of("/var/run/secrets/kubernetes.io/serviceaccount/token");

  /** The default of ten retries keeps a command waiting for 20 s when the server is down. */
  static final int RETRIES = 3;

  /** The pause before a watch is resumed, which happens several times a minute. */
  static final int WATCH_PAUSE_MILLIS = 100;

  private Clients() {}

  /** A cluster's settings, and the kubeconfig's {@code proxy-url} for it. */
  private record Target(Config config, Optional<String> proxyUrl) {}

  /** Connects by this file, else {@code KUBECONFIG} or {@code ~/.kube/config}, else as a pod. */
  public static KubernetesClient connect(Optional<Path> kubeconfig) {
    return connect(kubeconfig, System.getenv());
  }

  /** Like {@link #connect}, with another context than the current one. */
  public static KubernetesClient connectTo(Optional<Path> kubeconfig, Optional<String> context) {
    return connect(kubeconfig, context, System.getenv());
  }

  static KubernetesClient connect(Optional<Path> kubeconfig, Map<String, String> environment) {
    return connect(kubeconfig, Optional.empty(), environment);
  }

  private static KubernetesClient connect(
      Optional<Path> kubeconfig, Optional<String> context, Map<String, String> environment) {
    Target target =
        kubeconfig
            .map(file -> fromFile(file, context))
            .or(() -> ambient(context))
            .orElseThrow(Clients::none);
    Config config = target.config();
    // Refuses a bad name now, where it would otherwise look like a server that is down.
    Optional.ofNullable(config.getTlsServerName())
        .filter(name -> !name.isEmpty())
        .ifPresent(NamedServerEngine::serverNames);
    config.setRequestRetryBackoffLimit(RETRIES);
    config.setUserAgent("davit/" + Version.CURRENT);
    return open(config, ApiProxy.choose(server(config), target.proxyUrl(), environment));
  }

  /** Makes a client with Davit's HTTP settings, which uses no proxy but this one. */
  static KubernetesClient open(Config config, Optional<ProxySettings.Proxy> proxy) {
    config.setHttpProxy(null);
    config.setHttpsProxy(null);
    config.setWatchReconnectInterval(WATCH_PAUSE_MILLIS);
    HttpClient.Factory transport = HttpClientUtils.getHttpClientFactory();
    RenewingHttpClient.Setup http = new RenewingHttpClient.Setup(transport);
    HttpClientUtils.applyCommonConfiguration(config, http, transport);
    proxy.ifPresent(chosen -> ApiProxy.use(chosen, http, config));
    return build(
        new KubernetesClientBuilder().withKubernetesSerialization(new UntypedWatches()),
        config,
        http);
  }

  static KubernetesClient build(
      KubernetesClientBuilder client, Config config, RenewingHttpClient.Setup http) {
    // Only HTTP watches are checked for silence. Besides, the JDK's WebSocket misses the end of a
    // connection that comes while an event is being handled.
    config.setOnlyHttpWatches(true);
    HttpClient.Factory prepared =
        new HttpClient.Factory() {
          @Override
          public HttpClient.Builder newBuilder() {
            return http;
          }

          @Override
          public HttpClient.Builder newBuilder(Config applied) {
            return http;
          }
        };
    return client.withConfig(config).withHttpClientFactory(prepared).build();
  }

  private static URI server(Config config) {
    try {
      return new URI(config.getMasterUrl());
    } catch (URISyntaxException e) {
      throw ErrorKind.INVALID.error("the API server's address is not a URL: %s", e.getReason());
    }
  }

  /** Returns whether {@link #connect} would find a cluster with no file given. */
  public static boolean isConfigured() {
    return !defaultFiles().isEmpty() || inPod();
  }

  /** Returns the kubeconfig's or the pod's namespace, and like kubectl {@code default} if none. */
  public static String namespace(KubernetesClient client) {
    String namespace = client.getNamespace();
    return namespace == null || namespace.isEmpty() ? "default" : namespace;
  }

  private static Target fromFile(Path file, Optional<String> context) {
    if (!Files.isReadable(file) || Files.isDirectory(file)) {
      throw ErrorKind.INVALID.error("the kubeconfig %s is not a file that can be read", file);
    }
    return checked(
        List.of(file.toFile()),
        context,
        () -> Config.fromKubeconfig(context.orElse(null), file.toFile()));
  }

  private static Optional<Target> ambient(Optional<String> context) {
    List<File> files = defaultFiles();
    if (!files.isEmpty()) {
      return Optional.of(checked(files, context, () -> Config.autoConfigure(context.orElse(null))));
    }
    return inPod() && context.isEmpty()
        ? Optional.of(new Target(Config.autoConfigure(null), Optional.empty()))
        : Optional.empty();
  }

  /**
   * The library falls back to the current context when it lacks the one asked for, and to the
   * in-cluster address when a file names no server.
   */
  private static Target checked(
      List<File> files, Optional<String> context, Supplier<Config> reader) {
    String names = files.stream().map(File::toString).collect(Collectors.joining(", "));
    try {
      Config config = reader.get();
      Optional<Cluster> cluster =
          Optional.ofNullable(config.getCurrentContext())
              .filter(current -> context.stream().allMatch(current.getName()::equals))
              .flatMap(current -> withServer(files, current.getContext().getCluster()));
      if (cluster.isPresent()) {
        return new Target(config, cluster.map(Cluster::getProxyUrl).filter(url -> !url.isBlank()));
      }
    } catch (RuntimeException e) {
      // A parser's message quotes the file, which holds credentials.
      throw ErrorKind.INVALID.error("%s is not a valid kubeconfig", names);
    }
    throw ErrorKind.INVALID.error(
        "the kubeconfig %s has no %s that names a server",
        names, context.map("context \"%s\""::formatted).orElse("current context"));
  }

  private static Optional<Cluster> withServer(List<File> files, String cluster) {
    return files.stream()
        .flatMap(file -> KubeConfigUtils.parseConfig(file).getClusters().stream())
        .filter(named -> named.getName().equals(cluster))
        .findFirst()
        .map(NamedCluster::getCluster)
        .filter(found -> found.getServer() != null && !found.getServer().isBlank());
  }

  private static List<File> defaultFiles() {
    return Config.getKubeconfigFilenames().stream()
        .map(File::new)
        .filter(file -> file.isFile() && file.length() > 0)
        .toList();
  }

  private static boolean inPod() {
    return System.getenv("KUBERNETES_SERVICE_HOST") != null
        && System.getenv("KUBERNETES_SERVICE_PORT") != null
        && Files.exists(POD_TOKEN);
  }

  private static StorageException none() {
    return ErrorKind.INVALID.error(
        "no cluster is configured: give --kubeconfig, set KUBECONFIG, or run in a pod");
  }
}
