package io.davit.core.internal.migration;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.claims.ClaimObject;
import io.davit.core.internal.claims.Json;
import io.davit.core.internal.claims.PersistentVolumes;
import io.davit.core.internal.claims.VolumeObject;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.core.internal.kubernetes.Meta;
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

  private final Map<Kind, Map<String, ObjectNode>> objects = new EnumMap<>(Kind.class);
  private final Map<Integer, Runnable> hooks = new HashMap<>();
  private int version;

  /** Runs something after that many more writes through the API. */
  void afterWrites(int count, Runnable hook) {
    hooks.put(writes.size() + count, hook);
  }

  /** Stores an object as someone else would. */
  void add(Kind kind, ObjectNode object) {
    insert(kind, object.deepCopy());
    settle(kind, object);
  }

  void edit(Kind kind, String key, Consumer<ObjectNode> change) {
    ObjectNode object = get(kind, key);
    change.accept(object);
    store(kind, object);
    settle(kind, object);
  }

  void remove(Kind kind, String key) {
    all(kind).remove(key);
    settle(Kind.VOLUME, Json.object());
  }

  ObjectNode get(Kind kind, String key) {
    return requireNonNull(all(kind).get(key), key).deepCopy();
  }

  Set<String> keys(Kind kind) {
    return Set.copyOf(all(kind).keySet());
  }

  @Override
  public int minorVersion() {
    return minorVersion;
  }

  @Override
  public Optional<ObjectNode> find(Kind kind, String namespace, String name) {
    require("get", kind);
    return Optional.ofNullable(all(kind).get(Meta.key(namespace, name))).map(ObjectNode::deepCopy);
  }

  @Override
  public List<ObjectNode> list(Kind kind, String namespace, String label) {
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
  public boolean allows(String verb, Kind kind, String namespace, String name) {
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
  public ObjectNode create(Kind kind, ObjectNode object) {
    require("create", kind);
    if (kind == Kind.VOLUME) {
      rehearseCreate(object);
    }
    if (kind.namespaced() && !keys(Kind.NAMESPACE).contains(Meta.namespace(object))) {
      throw ErrorKind.NOT_FOUND.error("no such namespace");
    }
    if (all(kind).containsKey(Meta.key(object))) {
      throw ErrorKind.ALREADY_EXISTS.error("it exists already");
    }
    return written("create", kind, insert(kind, object.deepCopy()));
  }

  @Override
  public ObjectNode update(Kind kind, ObjectNode object) {
    ObjectNode stored = unchanged("update", kind, object);
    assertThat(object.at("/spec/csi")).isEqualTo(stored.at("/spec/csi"));
    assertThat(object.at("/spec/glusterfs")).isEqualTo(stored.at("/spec/glusterfs"));
    return written("update", kind, store(kind, object.deepCopy()));
  }

  @Override
  public void delete(Kind kind, ObjectNode object) {
    ObjectNode stored = unchanged("delete", kind, object);
    stored.withObject("/metadata").put("deletionTimestamp", now.toString());
    written("delete", kind, store(kind, stored));
  }

  private ObjectNode unchanged(String verb, Kind kind, ObjectNode object) {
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

  private ObjectNode written(String verb, Kind kind, ObjectNode object) {
    writes.add(verb + " " + kind + " " + Meta.name(object));
    settle(kind, object);
    Optional.ofNullable(hooks.remove(writes.size())).ifPresent(Runnable::run);
    return object;
  }

  private ObjectNode insert(Kind kind, ObjectNode object) {
    ObjectNode metadata = object.withObject("/metadata");
    if (!metadata.has("uid")) {
      metadata.put("uid", "uid-" + version);
    }
    metadata.put("creationTimestamp", now.toString());
    if (kind == Kind.VOLUME) {
      metadata.withArrayProperty("finalizers").add(PROTECTION);
      object.putObject("status").put("phase", "Pending");
    }
    return store(kind, object);
  }

  private ObjectNode store(Kind kind, ObjectNode object) {
    object.withObject("/metadata").put("resourceVersion", String.valueOf(++version));
    if (Meta.isDeleting(object) && Meta.finalizers(object).isEmpty()) {
      all(kind).remove(Meta.key(object));
    } else {
      all(kind).put(Meta.key(object), object.deepCopy());
    }
    return object;
  }

  private Map<String, ObjectNode> all(Kind kind) {
    return objects.computeIfAbsent(kind, unused -> new TreeMap<>());
  }

  /** As in Kubernetes, a claim is looked at when it changes or its volume goes, not comes. */
  private void settle(Kind kind, ObjectNode changed) {
    if (!managerRuns) {
      return;
    }
    for (String key : keys(Kind.CLAIM)) {
      ClaimObject claim = new ClaimObject(get(Kind.CLAIM, key));
      boolean lost =
          claim.volumeName().filter(name -> !all(Kind.VOLUME).containsKey(name)).isPresent();
      if (lost || (kind == Kind.CLAIM && key.equals(Meta.key(changed)))) {
        syncClaim(key);
      }
    }
    keys(Kind.VOLUME).forEach(this::syncVolume);
  }

  private void syncClaim(String key) {
    ObjectNode claim = get(Kind.CLAIM, key);
    String phase =
        new ClaimObject(claim)
            .volumeName()
            .map(
                name ->
                    all(Kind.VOLUME).containsKey(name)
                            && new VolumeObject(get(Kind.VOLUME, name))
                                .claimUid()
                                .equals(Meta.uid(claim))
                        ? "Bound"
                        : "Lost")
            .orElse("Pending");
    setPhase(Kind.CLAIM, claim, phase);
  }

  private void syncVolume(String name) {
    ObjectNode object = get(Kind.VOLUME, name);
    VolumeObject volume = new VolumeObject(object);
    ObjectNode claim = all(Kind.CLAIM).get(Survey.claimKey(object));
    boolean held = claim != null && Meta.uid(claim).equals(volume.claimUid());
    String phase = volume.claimUid().isEmpty() ? "Available" : held ? "Bound" : "Released";
    if (phase.equals("Released") && volume.reclaimPolicy().equals(VolumeObject.DELETE)) {
      if (volume.spec().has("csi") || minorVersion < 26) {
        harm.add("the data of " + name + " was deleted");
        all(Kind.VOLUME).remove(name);
        return;
      }
      phase = "Failed";
    }
    if (!volume.phase().equals("Failed")) {
      setPhase(Kind.VOLUME, object, phase);
    }
    Set<String> finalizers = new LinkedHashSet<>(Meta.finalizers(object));
    if (volume.isBeingDeleted()
        ? !held && finalizers.remove(PROTECTION)
        : finalizers.add(PROTECTION)) {
      object.withObject("/metadata").set("finalizers", Json.array(finalizers));
      store(Kind.VOLUME, object);
    }
  }

  private void setPhase(Kind kind, ObjectNode object, String phase) {
    if (!object.at("/status/phase").asText().equals(phase)) {
      object.withObject("/status").put("phase", phase);
      store(kind, object);
    }
  }
}
