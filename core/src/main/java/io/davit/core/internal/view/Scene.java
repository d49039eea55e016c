package io.davit.core.internal.view;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.DavitNamespace;
import io.davit.core.internal.loading.OtherDrivers;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.support.Lazy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** One reading of a cluster, made as it is needed. Thread-safe. */
final class Scene implements AutoCloseable {
  final ClusterApi api;

  /** The controller's namespace as the caller gave it; {@code ""} if not. */
  final String givenNamespace;

  private final Lazy<String> namespace;
  private final Lazy<Davit> runtime;
  private final Map<List<Object>, Lazy<Supplier<List<ObjectNode>>>> readings =
      new ConcurrentHashMap<>();
  private volatile Optional<StorageException> unidentified = Optional.empty();

  Scene(ClusterApi api, DavitBuilder settings, String givenNamespace) {
    this.api = api;
    this.givenNamespace = givenNamespace;
    namespace = new Lazy<>(() -> DavitNamespace.orUsual(api, givenNamespace));
    runtime = new Lazy<>(() -> identified(settings.copy().namespace(namespace.get())).build());
  }

  private DavitBuilder identified(DavitBuilder settings) {
    try {
      return settings.installation(api.installation());
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      unidentified = Optional.of(e);
      return settings;
    }
  }

  String namespace() {
    return namespace.get();
  }

  /** Returns a runtime that is good for questions about plugins. */
  Davit runtime() {
    return runtime.get();
  }

  /** Returns one that also knows which volumes are this cluster's, which takes one more right. */
  Davit identifiedRuntime() {
    Davit built = runtime();
    if (unidentified.isPresent()) {
      throw unidentified.get();
    }
    return built;
  }

  /** Returns whether a driver or a provisioner is Davit's. */
  boolean isOurs(String driver) {
    return driver.endsWith(".davit.io")
        || (!OtherDrivers.includes(driver) && runtime().findPlugin(driver).isPresent());
  }

  boolean isOurs(VolumeObject volume) {
    return volume.driver().filter(this::isOurs).isPresent();
  }

  List<ObjectNode> list(ApiResource kind, String inNamespace) {
    return list(kind, inNamespace, "", "");
  }

  List<ObjectNode> list(ApiResource kind, String inNamespace, String labels, String fields) {
    return once(
        List.of(kind, inNamespace, labels, fields),
        () -> api.list(kind, inNamespace, labels, fields));
  }

  /** Keeps a refusal too, which each of a thousand claims would otherwise meet anew. */
  private List<ObjectNode> once(List<Object> key, Supplier<List<ObjectNode>> request) {
    return readings
        .computeIfAbsent(key, unused -> new Lazy<>(() -> outcomeOf(request)))
        .get()
        .get();
  }

  private static Supplier<List<ObjectNode>> outcomeOf(Supplier<List<ObjectNode>> request) {
    try {
      List<ObjectNode> found = request.get();
      return () -> found;
    } catch (StorageException e) {
      return () -> {
        throw e;
      };
    }
  }

  List<VolumeObject> volumes() {
    return list(ApiResource.VOLUME, "").stream().map(VolumeObject::new).toList();
  }

  List<ClassObject> classes() {
    return list(ApiResource.CLASS, "").stream().map(ClassObject::new).toList();
  }

  List<UserPod> pods(String inNamespace) {
    return list(ApiResource.POD, inNamespace).stream().map(UserPod::new).toList();
  }

  /** Returns the chart's pods: those of {@code controller} or of {@code node}. */
  List<UserPod> ownPods(String component) {
    String labels = "app.kubernetes.io/name=davit,app.kubernetes.io/component=" + component;
    return list(ApiResource.POD, namespace(), labels, "").stream().map(UserPod::new).toList();
  }

  Optional<ObjectNode> csiDriver(String name) {
    return once(
            List.of(ApiResource.CSI_DRIVER, name),
            () -> api.find(ApiResource.CSI_DRIVER, "", name).stream().toList())
        .stream()
        .findAny();
  }

  @Override
  public void close() {
    runtime.ifMade(Davit::close);
  }
}
