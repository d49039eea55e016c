package io.davit.core.internal.migration;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * An API server's rules for writes, and after each write the persistent-volume controller's rules
 * for binding and reclaiming. What a migration must never cause is kept in {@link #harm}.
 */
final class FakeCluster implements MigrationApi {
  /** Ends a run as a crash would: nothing in the product catches it. */
  static final class Crash extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private static final String PROTECTION = "kubernetes.io/pv-protection";

  final List<String> harm = new ArrayList<>();
  final List<String> writes = new ArrayList<>();
  final Set<String> denied = new HashSet<>();
  final Map<Workload, List<JsonNode>> workloads = new EnumMap<>(Workload.class);
  int minorVersion = 25;
  boolean managerRuns = true;
  Instant now = Instant.parse("2026-01-01T12:00:00Z");
  Consumer<JsonNode> admission = volume -> {};

  private final Map<ApiResource, Map<String, ObjectNode>> objects =
      new EnumMap<>(ApiResource.class);
  private final Map<Integer, Runnable> hooks = new HashMap<>();
  private int version;

  /** Runs something after that many more writes through the API. */
  void afterWrites(int count, Runnable hook) {
    hooks.put(writes.size() + count, hook);
  }

  /** Stores an object as someone else would. */
  void add(ApiResource kind, ObjectNode object) {
    insert(kind, object.deepCopy());
    settle(kind, object);
  }

  void edit(ApiResource kind, String key, Consumer<ObjectNode> change) {
    ObjectNode object = get(kind, key);
    change.accept(object);
    store(kind, object);
    settle(kind, object);
  }

  void remove(ApiResource kind, String key) {
    all(kind).remove(key);
    settle(ApiResource.VOLUME, Json.object());
  }

  ObjectNode get(ApiResource kind, String key) {
    return requireNonNull(all(kind).get(key), key).deepCopy();
  }

  Set<String> keys(ApiResource kind) {
    return Set.copyOf(all(kind).keySet());
  }

  @Override
  public int minorVersion() {
    return minorVersion;
  }

  @Override
  public Optional<ObjectNode> find(ApiResource kind, String namespace, String name) {
    require("get", kind);
    return Optional.ofNullable(all(kind).get(Meta.key(namespace, name))).map(ObjectNode::deepCopy);
  }

  @Override
  public List<ObjectNode> list(ApiResource kind, String namespace, String label) {
    require("list", kind);
    return all(kind).values().stream()
        .filter(object -> namespace.isEmpty() || Meta.namespace(object).equals(namespace))
        .filter(object -> label.isEmpty() || Meta.label(object, label).isPresent())
        .map(ObjectNode::deepCopy)
        .toList();
  }

  @Override
  public void scan(Workload kind, Consumer<JsonNode> visitor) {
    require("list", kind);
    workloads.getOrDefault(kind, List.of()).forEach(visitor);
  }

  @Override
  public boolean allows(String verb, ApiResource kind, String namespace, String name) {
    return !denied.contains(verb + " " + kind);
  }

  @Override
  public void rehearseCreate(ObjectNode volume) {
    admission.accept(volume);
    if (volume.at("/spec").has("csi") == volume.at("/spec").has("glusterfs")
        || !Meta.version(volume).isEmpty()
        || Meta.isDeleting(volume)
        || (volume.at("/spec").has("csi")
            && !Meta.annotation(volume, PersistentVolumes.MOUNT_OPTIONS_ANNOTATION).isEmpty())) {
      throw ErrorKind.INVALID.error("invalid volume: %s", volume);
    }
  }

  @Override
  public ObjectNode create(ApiResource kind, ObjectNode object) {
    require("create", kind);
    if (kind == ApiResource.VOLUME) {
      rehearseCreate(object);
    }
    if (kind.namespaced() && !keys(ApiResource.NAMESPACE).contains(Meta.namespace(object))) {
      throw ErrorKind.NOT_FOUND.error("no such namespace");
    }
    if (all(kind).containsKey(Meta.key(object))) {
      throw ErrorKind.ALREADY_EXISTS.error("it exists already");
    }
    return written("create", kind, insert(kind, object.deepCopy()));
  }

  @Override
  public ObjectNode update(ApiResource kind, ObjectNode object) {
    ObjectNode stored = unchanged("update", kind, object);
    assertThat(object.at("/spec/csi")).isEqualTo(stored.at("/spec/csi"));
    assertThat(object.at("/spec/glusterfs")).isEqualTo(stored.at("/spec/glusterfs"));
    return written("update", kind, store(kind, object.deepCopy()));
  }

  @Override
  public void delete(ApiResource kind, ObjectNode object) {
    ObjectNode stored = unchanged("delete", kind, object);
    stored.withObject("/metadata").put("deletionTimestamp", now.toString());
    written("delete", kind, store(kind, stored));
  }

  private ObjectNode unchanged(String verb, ApiResource kind, ObjectNode object) {
    require(verb, kind);
    if (!all(kind).containsKey(Meta.key(object))) {
      throw ErrorKind.NOT_FOUND.error("it does not exist");
    }
    ObjectNode stored = get(kind, Meta.key(object));
    if (!Meta.version(stored).equals(Meta.version(object))) {
      throw ErrorKind.BUSY.error("it has changed meanwhile");
    }
    return stored;
  }

  private void require(String verb, Object kind) {
    if (denied.contains(verb + " " + kind)) {
      throw ErrorKind.DENIED.error("cannot %s %s: it is forbidden", verb, kind);
    }
  }

  private ObjectNode written(String verb, ApiResource kind, ObjectNode object) {
    writes.add(verb + " " + kind + " " + Meta.name(object));
    settle(kind, object);
    Optional.ofNullable(hooks.remove(writes.size())).ifPresent(Runnable::run);
    return object;
  }

  private ObjectNode insert(ApiResource kind, ObjectNode object) {
    ObjectNode metadata = object.withObject("/metadata");
    if (!metadata.has("uid")) {
      metadata.put("uid", "uid-" + version);
    }
    metadata.put("creationTimestamp", now.toString());
    if (kind == ApiResource.VOLUME) {
      metadata.withArrayProperty("finalizers").add(PROTECTION);
      object.putObject("status").put("phase", "Pending");
    }
    return store(kind, object);
  }

  private ObjectNode store(ApiResource kind, ObjectNode object) {
    object.withObject("/metadata").put("resourceVersion", String.valueOf(++version));
    if (Meta.isDeleting(object) && Meta.finalizers(object).isEmpty()) {
      all(kind).remove(Meta.key(object));
    } else {
      all(kind).put(Meta.key(object), object.deepCopy());
    }
    return object;
  }

  private Map<String, ObjectNode> all(ApiResource kind) {
    return objects.computeIfAbsent(kind, unused -> new TreeMap<>());
  }

  /** As in Kubernetes, a claim is looked at when it changes or its volume goes, not comes. */
  private void settle(ApiResource kind, ObjectNode changed) {
    if (!managerRuns) {
      return;
    }
    for (String key : keys(ApiResource.CLAIM)) {
      ClaimObject claim = new ClaimObject(get(ApiResource.CLAIM, key));
      boolean lost =
          claim.volumeName().filter(name -> !all(ApiResource.VOLUME).containsKey(name)).isPresent();
      if (lost || (kind == ApiResource.CLAIM && key.equals(Meta.key(changed)))) {
        syncClaim(key);
      }
    }
    keys(ApiResource.VOLUME).forEach(this::syncVolume);
  }

  private void syncClaim(String key) {
    ObjectNode claim = get(ApiResource.CLAIM, key);
    String phase =
        new ClaimObject(claim)
            .volumeName()
            .map(
                name ->
                    all(ApiResource.VOLUME).containsKey(name)
                            && new VolumeObject(get(ApiResource.VOLUME, name))
                                .claimUid()
                                .equals(Meta.uid(claim))
                        ? "Bound"
                        : "Lost")
            .orElse("Pending");
    setPhase(ApiResource.CLAIM, claim, phase);
  }

  private void syncVolume(String name) {
    ObjectNode object = get(ApiResource.VOLUME, name);
    VolumeObject volume = new VolumeObject(object);
    ObjectNode claim = all(ApiResource.CLAIM).get(Survey.claimKey(object));
    boolean held = claim != null && Meta.uid(claim).equals(volume.claimUid());
    String phase = volume.claimUid().isEmpty() ? "Available" : held ? "Bound" : "Released";
    if (phase.equals("Released") && volume.reclaimPolicy().equals(VolumeObject.DELETE)) {
      if (volume.spec().has("csi") || minorVersion < 26) {
        harm.add("the data of " + name + " was deleted");
        all(ApiResource.VOLUME).remove(name);
        return;
      }
      phase = "Failed";
    }
    if (!volume.phase().equals("Failed")) {
      setPhase(ApiResource.VOLUME, object, phase);
    }
    Set<String> finalizers = new LinkedHashSet<>(Meta.finalizers(object));
    if (volume.isBeingDeleted()
        ? !held && finalizers.remove(PROTECTION)
        : finalizers.add(PROTECTION)) {
      object.withObject("/metadata").set("finalizers", Json.array(finalizers));
      store(ApiResource.VOLUME, object);
    }
  }

  private void setPhase(ApiResource kind, ObjectNode object, String phase) {
    if (!object.at("/status/phase").asText().equals(phase)) {
      object.withObject("/status").put("phase", phase);
      store(kind, object);
    }
  }
}
