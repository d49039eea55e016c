package io.davit.core.internal.cluster;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.support.Version;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Makes a client for the cluster that the user has named, and never for a guessed address. */
public final class Clients {
  private static final Path POD_TOKEN =
      Path.of("/var/run/secrets/kubernetes.io/serviceaccount/token");

  private Clients() {}

  /** Connects by this file, else {@code KUBECONFIG} or {@code ~/.kube/config}, else as a pod. */
  public static KubernetesClient connect(Optional<Path> kubeconfig) {
    Config config =
        kubeconfig.map(Clients::fromFile).or(Clients::ambient).orElseThrow(Clients::none);
    // The default of ten retries keeps a command waiting for 20 s when the server is down.
    config.setRequestRetryBackoffLimit(3);
    config.setUserAgent("davit/" + Version.CURRENT);
    // The JDK's WebSocket misses the end of a connection that comes while an event is being
    // handled, and the watch then stays silent for minutes.
    config.setOnlyHttpWatches(true);
    return new KubernetesClientBuilder()
        .withConfig(config)
        .withHttpClientBuilderConsumer(
            http -> http.addOrReplaceInterceptor("ascii-watches", new AsciiWatches()))
        .build();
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

  private static Config fromFile(Path file) {
    if (!Files.isReadable(file) || Files.isDirectory(file)) {
      throw ErrorKind.INVALID.error("the kubeconfig %s is not a file that can be read", file);
    }
    return checked(List.of(file.toFile()), () -> Config.fromKubeconfig(file.toFile()));
  }

  private static Optional<Config> ambient() {
    List<File> files = defaultFiles();
    if (!files.isEmpty()) {
      return Optional.of(checked(files, () -> Config.autoConfigure(null)));
    }
    return inPod() ? Optional.of(Config.autoConfigure(null)) : Optional.empty();
  }

  /** The library falls back to the in-cluster address when a file names no server. */
  private static Config checked(List<File> files, Supplier<Config> reader) {
    String names = files.stream().map(File::toString).collect(Collectors.joining(", "));
    try {
      Config config = reader.get();
      NamedContext current = config.getCurrentContext();
      if (current != null && hasServer(files, current.getContext().getCluster())) {
        return config;
      }
    } catch (RuntimeException e) {
      // A parser's message quotes the file, which holds credentials.
      throw ErrorKind.INVALID.error("%s is not a valid kubeconfig", names);
    }
    throw ErrorKind.INVALID.error(
        "the kubeconfig %s has no current context that names a server", names);
  }

  private static boolean hasServer(List<File> files, String cluster) {
    return files.stream()
        .flatMap(file -> KubeConfigUtils.parseConfig(file).getClusters().stream())
        .filter(named -> named.getName().equals(cluster))
        .findFirst()
        .map(NamedCluster::getCluster)
        .map(found -> found.getServer())
        .filter(server -> !server.isBlank())
        .isPresent();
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
