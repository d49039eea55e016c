package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One look at the cluster. What only the checks need may be unreadable, which is then noted. */
final class Survey {
  /**
   * A pod on a node that has not ended.
   *
   * @param scheduled when it was given its node
   * @param started when its oldest running container started
   */
  record Pod(String key, String node, Instant scheduled, Optional<Instant> started) {}

  /** One of a workload's volumes that has the removed driver's source. */
  record Inline(Workload kind, String namespace, String name, String volume, JsonNode source) {}

  /** A pod and the name of its volume. */
  record InlineMount(Pod pod, String volume) {}

  final Map<String, SavedVolume> saved;
  final Map<String, ObjectNode> volumes = new TreeMap<>();
  final Map<String, ObjectNode> claims = new TreeMap<>();
  final Map<String, ClassObject> classes = new TreeMap<>();
  final Map<String, JsonNode> drivers = new TreeMap<>();
  final List<Inline> inline = new ArrayList<>();
  final List<InlineMount> inlineMounts = new ArrayList<>();

  /** The names of the kinds that the caller may not list. */
  final Set<String> unreadable = new TreeSet<>();

  private final RemovedDriver removed;
  private final Map<String, List<Pod>> podsByClaim = new HashMap<>();
  private final Map<String, List<String>> driversByNode = new HashMap<>();
  private final Map<String, List<VolumeObject>> volumesByData = new HashMap<>();
  private final Set<String> upgradedNodes = new HashSet<>();

  Survey(MigrationApi api, Journal journal, RemovedDriver removed) {
    this.removed = removed;
    saved = journal.entries();
    api.list(ApiResource.VOLUME, "", "").forEach(volume -> volumes.put(Meta.name(volume), volume));
    volumes.forEach(this::addByData);
    api.list(ApiResource.CLAIM, "", "").forEach(claim -> claims.put(Meta.key(claim), claim));
    api.list(ApiResource.CLASS, "", "")
        .forEach(one -> classes.put(Meta.name(one), new ClassObject(one)));
    visit(api, ApiResource.CSI_DRIVER, driver -> drivers.put(Meta.name(driver), driver));
    visit(
        api,
        ApiResource.CSI_NODE,
        node ->
            driversByNode.put(Meta.name(node), node.at("/spec/drivers").findValuesAsText("name")));
    visit(api, ApiResource.NODE, this::addNode);
    for (Workload kind : Workload.values()) {
      ifAllowed(kind.toString(), () -> api.scan(kind, object -> addWorkload(kind, object)));
    }
  }

  /** Returns the names of all volumes that are, were or are becoming the removed driver's. */
  Set<String> subjects() {
    Set<String> names = new TreeSet<>(saved.keySet());
    volumes.values().stream()
        .filter(volume -> removed.serves(volume) || SwapMarks.isMigrated(volume))
        .forEach(volume -> names.add(Meta.name(volume)));
    return names;
  }

  /** Returns the latest that is known of one of the subjects, even while it has no object. */
  ObjectNode latest(String name) {
    return Optional.ofNullable(volumes.get(name))
        .or(() -> entry(name).map(entry -> entry.outgoing().orElse(entry.original())))
        .orElseThrow();
  }

  Optional<SavedVolume> entry(String name) {
    return Optional.ofNullable(saved.get(name));
  }

  /** Returns whether a run has begun to change this volume, and not finished. */
  boolean isInterrupted(String name) {
    return entry(name).flatMap(SavedVolume::outgoing).isPresent()
        || (volumes.containsKey(name) && SwapMarks.isSuspended(latest(name)));
  }

  /** Returns the other volumes that name the same data as an in-tree one, in their in-tree form. */
  List<VolumeObject> twinsOf(JsonNode volume) {
    return volumesByData.getOrDefault(removed.dataOf(volume), List.of()).stream()
        .filter(other -> !other.name().equals(Meta.name(volume)))
        .toList();
  }

  Optional<ObjectNode> claimOf(JsonNode volume) {
    return Optional.ofNullable(claims.get(claimKey(volume)));
  }

  Binding binding(JsonNode volume) {
    return Binding.of(volume, claimOf(volume));
  }

  List<Pod> podsUsing(JsonNode volume) {
    return binding(volume).isHeld()
        ? podsByClaim.getOrDefault(claimKey(volume), List.of())
        : List.of();
  }

  boolean canSeeNodes() {
    return !unreadable.contains(Workload.POD.toString())
        && !unreadable.contains(ApiResource.CSI_NODE.toString());
  }

  /** Returns the nodes whose pods use a volume, and with whose kubelet a driver is unregistered. */
  List<String> nodesLacking(String driver, JsonNode volume) {
    return podsUsing(volume).stream()
        .map(Pod::node)
        .filter(node -> canSeeNodes())
        .filter(node -> !driversByNode.getOrDefault(node, List.of()).contains(driver))
        .distinct()
        .sorted()
        .toList();
  }

  /** Returns whether a pod can have had a volume mounted by the removed driver before a moment. */
  boolean mountedInTree(Pod pod, Instant moment) {
    // A newer kubelet cannot mount it, but a container can outlive its node's upgrade.
    return upgradedNodes.contains(pod.node())
        ? pod.started().filter(moment::isAfter).isPresent()
        : !pod.scheduled().isAfter(moment);
  }

  /** Returns {@code NAMESPACE/NAME} of a volume's claim; empty text if it names none. */
  static String claimKey(JsonNode volume) {
    JsonNode ref = volume.at("/spec/claimRef");
    return Meta.key(ref.path("namespace").asText(""), ref.path("name").asText(""));
  }

  static Instant created(JsonNode object) {
    return time(object.at("/metadata/creationTimestamp")).orElse(Instant.EPOCH);
  }

  private void addByData(String name, ObjectNode volume) {
    Optional.of(volume)
        .filter(removed::serves)
        .or(() -> entry(name).map(SavedVolume::original))
        .ifPresent(
            inTree ->
                volumesByData
                    .computeIfAbsent(removed.dataOf(inTree), data -> new ArrayList<>())
                    .add(new VolumeObject(inTree)));
  }

  private void addNode(JsonNode node) {
    Matcher version =
        Pattern.compile("v1\\.(\\d{1,4})")
            .matcher(node.at("/status/nodeInfo/kubeletVersion").asText());
    if (version.lookingAt() && Integer.parseInt(version.group(1)) >= removed.removedIn()) {
      upgradedNodes.add(Meta.name(node));
    }
  }

  private void addWorkload(Workload kind, JsonNode object) {
    if (kind.hasEnded(object)) {
      return;
    }
    String namespace = Meta.namespace(object);
    Optional<Pod> pod = kind == Workload.POD ? placed(object) : Optional.empty();
    for (JsonNode volume : kind.volumes(object)) {
      String name = volume.path("name").asText();
      if (volume.hasNonNull(removed.field())) {
        pod.ifPresent(user -> inlineMounts.add(new InlineMount(user, name)));
        if (!Workload.isGenerated(object)) {
          inline.add(
              new Inline(kind, namespace, Meta.name(object), name, volume.path(removed.field())));
        }
      }
      Optional<String> claim =
          volume.hasNonNull("ephemeral")
              ? Optional.of(Meta.name(object) + "-" + name)
              : Json.text(volume.at("/persistentVolumeClaim/claimName"));
      if (claim.isPresent() && pod.isPresent()) {
        podsByClaim
            .computeIfAbsent(Meta.key(namespace, claim.get()), key -> new ArrayList<>())
            .add(pod.get());
      }
    }
  }

  private static Optional<Pod> placed(JsonNode pod) {
    Instant scheduled =
        pod.at("/status/conditions")
            .valueStream()
            .filter(condition -> condition.path("type").asText().equals("PodScheduled"))
            .flatMap(condition -> time(condition.path("lastTransitionTime")).stream())
            .findFirst()
            .orElse(created(pod));
    Optional<Instant> started =
        Stream.of("/status/initContainerStatuses", "/status/containerStatuses")
            .flatMap(list -> pod.at(list).valueStream())
            .flatMap(container -> time(container.at("/state/running/startedAt")).stream())
            .min(Comparator.naturalOrder());
    return Json.text(pod.at("/spec/nodeName"))
        .map(node -> new Pod(Meta.key(pod), node, scheduled, started));
  }

  private static Optional<Instant> time(JsonNode text) {
    return Json.text(text).map(Instant::parse);
  }

  private void visit(MigrationApi api, ApiResource kind, Consumer<JsonNode> visitor) {
    ifAllowed(kind.toString(), () -> api.list(kind, "", "").forEach(visitor));
  }

  private void ifAllowed(String kind, Runnable listing) {
    try {
      listing.run();
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      unreadable.add(kind);
    }
  }
}
