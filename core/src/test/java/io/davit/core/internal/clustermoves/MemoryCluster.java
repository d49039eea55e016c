package io.davit.core.internal.clustermoves;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * An API server's rules, with a clock that only sleeping advances. {@link MemoryControllers} and
 * {@link MemoryNode} do the rest of Kubernetes' work. What a move must never cause is in {@link
 * #harm}.
 */
final class MemoryCluster implements MoveApi {
  /** Ends a run as a kill would: nothing in the product catches it. */
  static final class Kill extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  static final String VOLUME_PROTECTION = "kubernetes.io/pv-protection";
  static final String CLAIM_PROTECTION = "kubernetes.io/pvc-protection";

  private static final List<String> FIXED =
      List.of(
          "/spec/csi",
          "/spec/nodeAffinity",
          "/spec/volumeMode",
          "/spec/volumeName",
          "/spec/template",
          "/status",
          "/metadata/deletionTimestamp");

  final List<String> harm = new ArrayList<>();
  final List<String> writes = new ArrayList<>();
  final MemoryControllers controllers = new MemoryControllers(this);
  final MemoryNode node = new MemoryNode(this);

  /** Whether Kubernetes acts after each write, or only while the move sleeps. */
  boolean eager = true;

  /** Takes a request such as {@code list Job}. */
  Predicate<String> forbidden = request -> false;

  BiConsumer<ApiResource, JsonNode> admission = (kind, object) -> {};
  Optional<String> budget = Optional.empty();
  JsonNode stats = Json.object();
  Runnable onSleep = () -> {};
  int outages;

  private final Map<ApiResource, Map<String, ObjectNode>> objects =
      new EnumMap<>(ApiResource.class);
  private final Map<Integer, Runnable> before = new HashMap<>();
  private final Map<Integer, Runnable> after = new HashMap<>();
  private Duration clock = Duration.ZERO;
  private int version;

  /** Runs something once the move has chosen that many more writes, just before the last. */
  void beforeWrite(int count, Runnable hook) {
    before.put(writes.size() + count, hook);
  }

  void afterWrite(int count, Runnable hook) {
    after.put(writes.size() + count, hook);
  }

  /** Returns whether the call was killed, and did not end with fewer writes. */
  boolean killAfter(int count, Runnable call) {
    int at = writes.size() + count;
    afterWrite(
        count,
        () -> {
          throw new Kill();
        });
    try {
      call.run();
      return false;
    } catch (Kill e) {
      return true;
    } finally {
      after.remove(at);
    }
  }

  /** Lets Kubernetes catch up, with at least one of its resyncs. */
  void settle() {
    for (int i = 0; i < 8; i++) {
      pass(Duration.ofSeconds(4));
    }
  }

  /** Returns the stored objects themselves, for {@link #store} after a change. */
  List<ObjectNode> all(ApiResource kind) {
    return List.copyOf(table(kind).values());
  }

  Optional<ObjectNode> get(ApiResource kind, String key) {
    return Optional.ofNullable(table(kind).get(key));
  }

  /** Stores an object as someone else would. */
  ObjectNode add(ApiResource kind, ObjectNode object) {
    ObjectNode metadata = object.withObject("/metadata").put("uid", "uid-" + version);
    metadata.put(
        "creationTimestamp",
        Instant.parse("2026-01-01T12:00:00Z").plusSeconds(clock.toSeconds()).toString());
    if (kind == ApiResource.VOLUME || kind == ApiResource.CLAIM) {
      metadata
          .withArrayProperty("finalizers")
          .add(kind == ApiResource.VOLUME ? VOLUME_PROTECTION : CLAIM_PROTECTION);
      object.putObject("status").put("phase", "Pending");
    }
    return store(kind, object);
  }

  void edit(ApiResource kind, String key, Consumer<ObjectNode> change) {
    ObjectNode object = get(kind, key).orElseThrow();
    change.accept(object);
    store(kind, object);
  }

  void remove(ApiResource kind, ObjectNode object) {
    if (!Meta.isDeleting(object)) {
      object.withObject("/metadata").put("deletionTimestamp", "2026-01-01T12:00:00Z");
      store(kind, object);
    }
  }

  ObjectNode store(ApiResource kind, ObjectNode object) {
    object.withObject("/metadata").put("resourceVersion", String.valueOf(++version));
    if (Meta.isDeleting(object) && Meta.finalizers(object).isEmpty()) {
      table(kind).remove(Meta.key(object));
    } else {
      table(kind).put(Meta.key(object), object);
    }
    return object;
  }

  @Override
  public Optional<ObjectNode> find(ApiResource kind, String namespace, String name) {
    require("get", kind);
    return get(kind, Meta.key(namespace, name)).map(ObjectNode::deepCopy);
  }

  @Override
  public List<ObjectNode> list(ApiResource kind, String namespace, String labels, String fields) {
    require("list", kind);
    return all(kind).stream()
        .filter(object -> namespace.isEmpty() || Meta.namespace(object).equals(namespace))
        .filter(object -> labels.isEmpty() || matches(object, labels))
        .filter(
            object ->
                fields.isEmpty()
                    || fields.endsWith("=" + object.at("/involvedObject/uid").asText()))
        .map(ObjectNode::deepCopy)
        .toList();
  }

  private static boolean matches(JsonNode object, String selector) {
    if (selector.startsWith("!")) {
      return Meta.label(object, selector.substring(1)).isEmpty();
    }
    String[] parts = selector.split("=", -1);
    return Meta.label(object, parts[0])
        .filter(value -> parts.length == 1 || value.equals(parts[1]))
        .isPresent();
  }

  @Override
  public ObjectNode create(ApiResource kind, ObjectNode object) {
    begin("create", kind);
    admission.accept(kind, object);
    assertThat(Meta.version(object) + Meta.uid(object)).isEmpty();
    assertThat(Meta.name(object)).matches("[a-z0-9][-.a-z0-9]{0,252}");
    if (get(kind, Meta.key(object)).isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error("it exists already");
    }
    return written("create", kind, add(kind, object.deepCopy()));
  }

  @Override
  public ObjectNode update(ApiResource kind, ObjectNode object) {
    ObjectNode stored = unchanged("update", kind, object);
    for (String fixed : FIXED) {
      assertThat(object.at(fixed)).as(fixed).isEqualTo(stored.at(fixed));
    }
    ObjectNode copy = object.deepCopy();
    for (String field : List.of("uid", "creationTimestamp")) {
      copy.withObject("/metadata").set(field, stored.at("/metadata/" + field));
    }
    return written("update", kind, store(kind, copy));
  }

  @Override
  public void delete(ApiResource kind, ObjectNode object) {
    ObjectNode stored = unchanged("delete", kind, object);
    remove(kind, stored);
    written("delete", kind, stored);
  }

  @Override
  public boolean allows(String verb, ApiResource kind, String namespace) {
    return !forbidden.test(verb + " " + kind);
  }

  @Override
  public void rehearse(ApiResource kind, ObjectNode object) {
    require("create", kind);
    admission.accept(kind, object);
  }

  @Override
  public Optional<String> evict(JsonNode pod, boolean dryRun) {
    require("create", "Eviction");
    if (budget.isEmpty() && !dryRun) {
      begin("create", "Eviction");
      get(ApiResource.POD, Meta.key(pod))
          .filter(live -> Meta.uid(live).equals(Meta.uid(pod)))
          .ifPresent(live -> remove(ApiResource.POD, live));
      written("evict", ApiResource.POD, pod.deepCopy());
    }
    return budget;
  }

  @Override
  public List<String> log(String namespace, String name) {
    require("get", "Log");
    return node.log(name);
  }

  @Override
  public JsonNode stats(String nodeName) {
    require("get", "Stats");
    return stats;
  }

  @Override
  public Duration clock() {
    return clock;
  }

  /** Long sleeps count for more, so that a time-out takes few looks. */
  @Override
  public void sleep(Duration time) throws InterruptedException {
    onSleep.run();
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    pass(time.toMillis() < 500 ? time : Duration.ofSeconds(5));
  }

  private void pass(Duration time) {
    clock = clock.plus(time);
    node.advance();
    react();
  }

  private void react() {
    for (int seen = -1; seen != version; ) {
      seen = version;
      controllers.sync();
      node.sync();
    }
  }

  private ObjectNode unchanged(String verb, ApiResource kind, ObjectNode object) {
    begin(verb, kind);
    ObjectNode stored =
        get(kind, Meta.key(object)).orElseThrow(() -> ErrorKind.NOT_FOUND.error("it has gone"));
    if (!Meta.version(stored).equals(Meta.version(object))) {
      throw ErrorKind.BUSY.error("it has changed meanwhile");
    }
    return stored;
  }

  private void begin(String verb, Object kind) {
    Optional.ofNullable(before.remove(writes.size() + 1)).ifPresent(Runnable::run);
    require(verb, kind);
  }

  private void require(String verb, Object kind) {
    if (outages > 0) {
      outages--;
      throw ErrorKind.UNAVAILABLE.error("the API server is not available");
    }
    if (forbidden.test(verb + " " + kind)) {
      throw ErrorKind.DENIED.error("cannot %s %s: it is forbidden", verb, kind);
    }
  }

  private ObjectNode written(String verb, ApiResource kind, ObjectNode object) {
    ObjectNode answer = object.deepCopy();
    writes.add(verb + " " + kind + " " + Meta.name(object));
    controllers.checkVolumes();
    node.write();
    if (eager) {
      react();
    }
    Optional.ofNullable(after.remove(writes.size())).ifPresent(Runnable::run);
    return answer;
  }

  private Map<String, ObjectNode> table(ApiResource kind) {
    return objects.computeIfAbsent(kind, unused -> new TreeMap<>());
  }
}
