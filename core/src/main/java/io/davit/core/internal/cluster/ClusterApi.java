package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptions;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReview;
import io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReviewBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.MixedOperation;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.net.ConnectException;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cluster's objects as JSON trees, which keep the fields of every Kubernetes version. Failures
 * are {@link StorageException}s, with the server's words in the detail: a taken name is {@code
 * ALREADY_EXISTS} and a lost race is {@link Conflict}. Give {@code ""} for no namespace.
 */
public final class ClusterApi {
  private static final long PAGE = 250;

  private final KubernetesClient client;
  private final Runnable guard;
  private final Semaphore turns;

  /** An object has changed since it was read. */
  public static final class Conflict extends StorageException {
    private static final long serialVersionUID = 1L;

    Conflict(String message) {
      super(ErrorKind.BUSY, message);
    }
  }

  public ClusterApi(KubernetesClient client) {
    this(client, () -> {}, new Semaphore(Integer.MAX_VALUE));
  }

  private ClusterApi(KubernetesClient client, Runnable guard, Semaphore turns) {
    this.client = client;
    this.guard = guard;
    this.turns = turns;
  }

  /** Returns a view that runs a check before each request, and sends none if the check throws. */
  public ClusterApi guardedBy(Runnable check) {
    return new ClusterApi(client, check, turns);
  }

  /** Returns a view whose requests, apart from informers', wait in line beyond so many at once. */
  ClusterApi limitedTo(int requests) {
    return new ClusterApi(client, guard, new Semaphore(requests, true));
  }

  KubernetesClient client() {
    return client;
  }

  /** Turns any of the client's model objects into a tree. */
  public ObjectNode toTree(Object model) {
    return client.getKubernetesSerialization().convertValue(model, ObjectNode.class);
  }

  public <T> T fromTree(JsonNode tree, Class<T> type) {
    return client.getKubernetesSerialization().convertValue(tree, type);
  }

  public Optional<ObjectNode> find(ApiResource kind, String namespace, String name) {
    return call(
        "read",
        kind,
        Meta.key(namespace, name),
        () -> Optional.ofNullable(in(kind, namespace).withName(name).get()).map(this::toTree));
  }

  /** Lists the objects of a namespace, or with {@code ""} of all. */
  public List<ObjectNode> list(ApiResource kind, String namespace) {
    return list(kind, namespace, "", "");
  }

  /** Lists by a label selector and a field selector, either of which may be empty. */
  public List<ObjectNode> list(ApiResource kind, String namespace, String labels, String fields) {
    ListOptions options = new ListOptions();
    options.setLimit(PAGE);
    options.setLabelSelector(labels.isEmpty() ? null : labels);
    options.setFieldSelector(fields.isEmpty() ? null : fields);
    List<ObjectNode> all = new ArrayList<>();
    do {
      GenericKubernetesResourceList page =
          call(
              "list",
              kind,
              "objects",
              () ->
                  namespace.isEmpty()
                      ? resources(kind).inAnyNamespace().list(options)
                      : in(kind, namespace).list(options));
      for (GenericKubernetesResource item : page.getItems()) {
        all.add(toTree(item).put("apiVersion", kind.apiVersion()).put("kind", kind.toString()));
      }
      options.setContinue(page.getMetadata().getContinue());
    } while (options.getContinue() != null && !options.getContinue().isEmpty());
    return all;
  }

  public ObjectNode create(ApiResource kind, JsonNode object) {
    return call("create", kind, Meta.key(object), () -> toTree(resource(kind, object).create()));
  }

  /** Replaces an object, unless it has changed since the version that it carries. */
  public ObjectNode update(ApiResource kind, JsonNode object) {
    return call("update", kind, Meta.key(object), () -> toTree(resource(kind, object).update()));
  }

  /** Applies a JSON merge patch, whatever has happened to the object since it was read. */
  public ObjectNode patch(ApiResource kind, JsonNode object, JsonNode patch) {
    return merge(kind, object, null, patch);
  }

  /** Applies a JSON merge patch, unless the object has changed since it was read. */
  public ObjectNode patchIfUnchanged(ApiResource kind, JsonNode object, ObjectNode patch) {
    return merge(kind, object, null, withVersionOf(object, patch));
  }

  /** Merges fields into an object's status, unless the object has changed since it was read. */
  public ObjectNode patchStatus(ApiResource kind, JsonNode object, JsonNode status) {
    return merge(kind, object, "status", withVersionOf(object, newPatch().set("status", status)));
  }

  /** Merges fields into an object's status, whatever has happened to it since it was read. */
  public ObjectNode mergeStatus(ApiResource kind, JsonNode object, JsonNode status) {
    return merge(kind, object, "status", newPatch().set("status", status));
  }

  /** Adds or removes a finalizer, unless the object has changed since it was read. */
  public ObjectNode setFinalizer(
      ApiResource kind, ObjectNode object, String finalizer, boolean present) {
    List<String> names = Meta.finalizers(object);
    if (names.contains(finalizer) == present) {
      return object;
    }
    ObjectNode patch = newPatch();
    ArrayNode list = patch.putObject("metadata").putArray("finalizers");
    names.stream().filter(name -> !name.equals(finalizer)).forEach(list::add);
    if (present) {
      list.add(finalizer);
    }
    return patchIfUnchanged(kind, object, patch);
  }

  /** Deletes whatever has this name, if anything does. */
  public void delete(ApiResource kind, String namespace, String name) {
    call(
        "delete",
        kind,
        Meta.key(namespace, name),
        () -> in(kind, namespace).withName(name).delete());
  }

  /** Deletes an object, unless it has changed or been replaced since it was read. */
  public void deleteIfUnchanged(ApiResource kind, JsonNode object) {
    call(
        "delete",
        kind,
        Meta.key(object),
        () -> resource(kind, object).lockResourceVersion(Meta.version(object)).delete());
  }

  /** Returns an informer for all objects of a kind, which is not yet started. */
  public SharedIndexInformer<GenericKubernetesResource> informer(ApiResource kind) {
    // With a limit the first list is a consistent read, and comes in pieces that fit a small heap.
    return resources(kind).inAnyNamespace().withLimit(PAGE).runnableInformer(0);
  }

  SharedIndexInformer<GenericKubernetesResource> informer(
      ApiResource kind, String namespace, Map<String, String> labels) {
    return in(kind, namespace).withLabels(labels).withLimit(PAGE).runnableInformer(0);
  }

  /** Asks whether this client has a right; {@code ""} stands for every namespace or name. */
  public boolean allows(String verb, ApiResource kind, String namespace, String name) {
    SelfSubjectAccessReview question =
        new SelfSubjectAccessReviewBuilder()
            .withNewSpec()
            .withNewResourceAttributes()
            .withVerb(verb)
            .withGroup(kind.context().getGroup())
            .withResource(kind.plural())
            .withNamespace(namespace)
            .withName(name)
            .endResourceAttributes()
            .endSpec()
            .build();
    return call(
            "ask",
            "which rights",
            "you have",
            () -> client.authorization().v1().selfSubjectAccessReview().create(question))
        .getStatus()
        .getAllowed();
  }

  /** Asks discovery whether the server has a custom kind. That takes no right. */
  public boolean has(ApiResource kind) {
    return call(
        "discover",
        kind,
        "objects",
        () ->
            Optional.ofNullable(client.raw("/apis/" + kind.apiVersion())).stream()
                .flatMap(list -> Json.parse(list).path("resources").valueStream())
                .anyMatch(resource -> resource.path("name").asText().equals(kind.plural())));
  }

  /** Returns the server's address, without any password in it. */
  public String server() {
    URL url = client.getMasterUrl();
    return url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort());
  }

  /** Returns the server's minor version, such as 34. */
  public int minorVersion() {
    String version =
        call("read", "the server's", "version", client::getKubernetesVersion).getMinor();
    return Integer.parseInt(version.replaceFirst("\\D.*", ""));
  }

  /**
   * Returns the text for {@link io.davit.core.DavitBuilder#installation}. It rests on the UID of
   * {@code kube-system}, which lasts as long as the cluster and outlives a reinstall of Davit.
   */
  public String installation() {
    return find(ApiResource.NAMESPACE, "", "kube-system")
        .map(namespace -> "kubernetes/" + Meta.uid(namespace))
        .orElseThrow(() -> ErrorKind.UNAVAILABLE.error("the cluster has no kube-system yet"));
  }

  public static ObjectNode newPatch() {
    return JsonNodeFactory.instance.objectNode();
  }

  private static ObjectNode withVersionOf(JsonNode object, ObjectNode patch) {
    ObjectNode copy = patch.deepCopy();
    copy.withObjectProperty("metadata").put("resourceVersion", Meta.version(object));
    return copy;
  }

  private ObjectNode merge(
      ApiResource kind, JsonNode object, @Nullable String part, JsonNode patch) {
    Resource<GenericKubernetesResource> whole = resource(kind, object);
    PatchContext context = PatchContext.of(PatchType.JSON_MERGE);
    return call(
        "change",
        kind,
        Meta.key(object),
        () ->
            toTree(
                (part == null ? whole : whole.subresource(part)).patch(context, patch.toString())));
  }

  private Resource<GenericKubernetesResource> resource(ApiResource kind, JsonNode object) {
    return in(kind, Meta.namespace(object))
        .resource(fromTree(object, GenericKubernetesResource.class));
  }

  private NonNamespaceOperation<
          GenericKubernetesResource,
          GenericKubernetesResourceList,
          Resource<GenericKubernetesResource>>
      in(ApiResource kind, String namespace) {
    return kind.namespaced() ? resources(kind).inNamespace(namespace) : resources(kind);
  }

  private MixedOperation<
          GenericKubernetesResource,
          GenericKubernetesResourceList,
          Resource<GenericKubernetesResource>>
      resources(ApiResource kind) {
    return client.genericKubernetesResources(kind.context());
  }

  private <T> T call(String verb, Object kind, String name, Supplier<T> request) {
    String what = "cannot " + verb + " " + kind + " " + name;
    try {
      turns.acquire();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.UNAVAILABLE.error("%s: interrupted before the request was sent", what);
    }
    try {
      guard.run();
      return request.get();
    } catch (KubernetesClientException e) {
      StorageException error = translate(what, e);
      throw e.getCode() > 0 ? error : error.withDetail("at " + server() + ": " + reasonOf(e));
    } finally {
      turns.release();
    }
  }

  /** The client wraps a refused connection in exceptions that say nothing. */
  private static Throwable reasonOf(KubernetesClientException e) {
    return Stream.iterate(e.getCause(), Objects::nonNull, Throwable::getCause)
        .filter(cause -> cause.getMessage() != null || cause instanceof ConnectException)
        .findFirst()
        .orElse(e);
  }

  /** Gives a failure of the client its kind. */
  public static StorageException translate(String what, KubernetesClientException e) {
    Status status = e.getStatus();
    if (e.getCode() == 409 && (status == null || !"AlreadyExists".equals(status.getReason()))) {
      return new Conflict(what + ": it has changed meanwhile");
    }
    StorageException error =
        switch (e.getCode()) {
          case 400, 413, 422 ->
              ErrorKind.INVALID.error("%s: the API server finds it invalid", what);
          case 401 -> ErrorKind.DENIED.error("%s: the API server refuses the credentials", what);
          case 403 ->
              ErrorKind.DENIED.error(
                  "%s: it is forbidden (by RBAC, a quota or a policy, or the namespace is being"
                      + " deleted)",
                  what);
          case 404 -> ErrorKind.NOT_FOUND.error("%s: it or its namespace does not exist", what);
          case 409 -> ErrorKind.ALREADY_EXISTS.error("%s: it exists already", what);
          default -> ErrorKind.UNAVAILABLE.error("%s: the API server is not available", what);
        };
    Throwable cause = e.getCause() == null ? e : e.getCause();
    return error.withDetail(
        status == null ? cause.toString() : String.valueOf(status.getMessage()));
  }
}
