package io.davit.lab.support;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CLASS;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static io.davit.core.internal.cluster.ApiResource.VOLUME;
import static io.davit.lab.support.Cluster.API;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/**
 * Stands in for Kubernetes' snapshot-controller, and follows the rules of its version 8. It has no
 * default classes, Secrets or groups. It is stricter in one way: closing it fails if a driver has
 * broken the contract of a content's status or finalizer.
 */
final class SnapshotControllerStandIn implements AutoCloseable {
  private static final String PREFIX = "snapshot.storage.kubernetes.io/";
  private static final String HOLDS_CLAIM = PREFIX + "pvc-as-source-protection";
  private static final String HOLDS_SOURCE = PREFIX + "volumesnapshot-as-source-protection";
  private static final String HOLDS_SNAPSHOT = PREFIX + "volumesnapshot-bound-protection";
  private static final String HOLDS_CONTENT = PREFIX + "volumesnapshotcontent-bound-protection";
  private static final String BEING_DELETED = PREFIX + "volumesnapshot-being-deleted";

  private final Semaphore changes = new Semaphore(0);
  private final List<String> violations = new CopyOnWriteArrayList<>();
  private final List<SharedIndexInformer<GenericKubernetesResource>> informers = new ArrayList<>();
  private final Thread worker = new Thread(this::run, "snapshot-controller");
  private volatile boolean closed;

  SnapshotControllerStandIn() {
    watch(SNAPSHOT, (before, after) -> {});
    watch(CLAIM, (before, after) -> {});
    watch(SNAPSHOT_CONTENT, this::checkDriver);
    worker.setDaemon(true);
    worker.start();
  }

  private void watch(ApiResource kind, BiConsumer<JsonNode, JsonNode> check) {
    SharedIndexInformer<GenericKubernetesResource> informer = API.informer(kind);
    informer.addEventHandler(
        new ResourceEventHandler<>() {
          @Override
          public void onAdd(GenericKubernetesResource object) {
            changes.release();
          }

          @Override
          public void onUpdate(GenericKubernetesResource before, GenericKubernetesResource after) {
            check.accept(API.toTree(before), API.toTree(after));
            changes.release();
          }

          @Override
          public void onDelete(GenericKubernetesResource object, boolean unseen) {
            changes.release();
          }
        });
    informers.add(informer.run());
  }

  private void checkDriver(JsonNode before, JsonNode after) {
    JsonNode status = after.path("status");
    if (status.path("readyToUse").asBoolean()
        && (!status.has("snapshotHandle") || !status.has("creationTime") || status.has("error"))) {
      violations.add("ready without a handle or a time, or with an error: " + after);
    }
    for (String field : List.of("snapshotHandle", "creationTime", "restoreSize")) {
      JsonNode old = before.path("status").path(field);
      if (!old.isMissingNode() && !old.equals(status.path(field)) && !Meta.isDeleting(after)) {
        violations.add(field + " has changed: " + after);
      }
    }
    if (Meta.finalizers(before).contains(HOLDS_CONTENT)
        && !Meta.finalizers(after).contains(HOLDS_CONTENT)
        && !Meta.isDeleting(after)) {
      violations.add("the finalizer was removed too early: " + after);
    }
  }

  private void run() {
    while (!closed) {
      changes.acquireUninterruptibly();
      changes.drainPermits();
      attempt(this::syncAll);
    }
  }

  /** A lost race comes with a change, and so with another round. */
  private void attempt(Runnable step) {
    try {
      step.run();
    } catch (StorageException e) {
      if (!(e instanceof ClusterApi.Conflict) && e.kind() != ErrorKind.NOT_FOUND) {
        violations.add(e.getMessage() + " " + e.detail());
      }
    }
  }

  private void syncAll() {
    List<ObjectNode> snapshots = API.list(SNAPSHOT, "");
    List<ObjectNode> claims = API.list(CLAIM, "");
    Map<String, ObjectNode> contents = new HashMap<>();
    API.list(SNAPSHOT_CONTENT, "").forEach(content -> contents.put(Meta.name(content), content));
    for (ObjectNode snapshot : snapshots) {
      Optional<ObjectNode> content = Optional.ofNullable(contents.get(contentName(snapshot)));
      attempt(
          () -> {
            if (Meta.isDeleting(snapshot)) {
              delete(snapshot, content.filter(its -> pointsAt(its, snapshot)), claims);
            } else if (!Meta.finalizers(snapshot).contains(HOLDS_SOURCE)) {
              // This comes before the content, which a quick delete would otherwise leave behind.
              API.setFinalizer(SNAPSHOT, snapshot, HOLDS_SOURCE, true);
            } else if (content.isPresent()) {
              bind(snapshot, content.get());
            } else if (!claimKey(snapshot).isEmpty() && !isReady(snapshot)) {
              createContent(snapshot);
            }
          });
    }
    for (ObjectNode claim : claims) {
      if (snapshots.stream().noneMatch(s -> claimKey(s).equals(Meta.key(claim)) && !isReady(s))) {
        attempt(() -> API.setFinalizer(CLAIM, claim, HOLDS_CLAIM, false));
      }
    }
  }

  private void createContent(ObjectNode snapshot) {
    String claimName = snapshot.at("/spec/source/persistentVolumeClaimName").asText();
    String className = snapshot.at("/spec/volumeSnapshotClassName").asText();
    Optional<ObjectNode> snapshotClass = API.find(SNAPSHOT_CLASS, "", className);
    Optional<ObjectNode> claim =
        API.find(CLAIM, Meta.namespace(snapshot), claimName)
            .filter(found -> found.at("/status/phase").asText().equals("Bound"))
            .filter(
                found -> !Meta.isDeleting(found) || Meta.finalizers(found).contains(HOLDS_CLAIM));
    if (claim.isEmpty() || snapshotClass.isEmpty()) {
      return;
    }
    API.setFinalizer(CLAIM, claim.get(), HOLDS_CLAIM, true);
    JsonNode volume =
        API.find(VOLUME, "", claim.get().at("/spec/volumeName").asText()).orElseThrow();
    ObjectNode content = SNAPSHOT_CONTENT.object("", contentName(snapshot));
    ObjectNode spec = content.putObject("spec").put("volumeSnapshotClassName", className);
    spec.setAll(snapshotClass.get().retain("driver", "deletionPolicy"));
    spec.set("sourceVolumeMode", volume.at("/spec/volumeMode"));
    spec.putObject("source").set("volumeHandle", volume.at("/spec/csi/volumeHandle"));
    spec.set(
        "volumeSnapshotRef",
        snapshot.withObjectProperty("metadata").deepCopy().retain("name", "namespace", "uid"));
    API.create(SNAPSHOT_CONTENT, content);
  }

  /** Makes at most one write, since each leads to another round. */
  private void bind(ObjectNode snapshot, ObjectNode content) {
    JsonNode ref = content.at("/spec/volumeSnapshotRef");
    if (!pointsAt(content, snapshot)) {
      if (!ref.has("uid") && Meta.key(snapshot).equals(keyOf(ref))) {
        ObjectNode patch = Json.object();
        patch.withObject("/spec/volumeSnapshotRef").put("uid", Meta.uid(snapshot));
        API.patchIfUnchanged(SNAPSHOT_CONTENT, content, patch);
      }
    } else if (!Meta.isDeleting(content) && !Meta.finalizers(content).contains(HOLDS_CONTENT)) {
      API.setFinalizer(SNAPSHOT_CONTENT, content, HOLDS_CONTENT, true);
    } else if (!Meta.finalizers(snapshot).contains(HOLDS_SNAPSHOT)) {
      API.setFinalizer(SNAPSHOT, snapshot, HOLDS_SNAPSHOT, true);
    } else {
      copyStatus(snapshot, content);
    }
  }

  private static void copyStatus(ObjectNode snapshot, ObjectNode content) {
    JsonNode from = content.path("status");
    ObjectNode status = Json.object().put("boundVolumeSnapshotContentName", Meta.name(content));
    status.put("readyToUse", from.path("readyToUse").asBoolean());
    if (from.has("creationTime")) {
      long seconds = TimeUnit.NANOSECONDS.toSeconds(from.path("creationTime").asLong());
      status.put("creationTime", Instant.ofEpochSecond(seconds).toString());
    }
    if (from.has("restoreSize")) {
      status.put("restoreSize", Sizes.format(from.path("restoreSize").asLong()));
    }
    status.set("error", from.get("error"));
    boolean same =
        status
            .propertyStream()
            .allMatch(
                field ->
                    field.getValue().isNull()
                        ? !snapshot.path("status").has(field.getKey())
                        : field.getValue().equals(snapshot.path("status").path(field.getKey())));
    if (!same) {
      API.patchStatus(SNAPSHOT, snapshot, status);
    }
  }

  private void delete(ObjectNode snapshot, Optional<ObjectNode> content, List<ObjectNode> claims) {
    if (content.isPresent()) {
      if (claims.stream().anyMatch(claim -> isRestoring(claim, snapshot))) {
        return;
      }
      if (Meta.annotation(content.get(), BEING_DELETED).isEmpty()) {
        API.patch(
            SNAPSHOT_CONTENT, content.get(), new Patch().annotation(BEING_DELETED, "yes").json());
      }
      if (content.get().at("/spec/deletionPolicy").asText().equals("Delete")) {
        if (!Meta.isDeleting(content.get())) {
          API.delete(SNAPSHOT_CONTENT, "", Meta.name(content.get()));
        }
        API.setFinalizer(SNAPSHOT, snapshot, HOLDS_SOURCE, false);
        return;
      }
    }
    boolean isSource = Meta.finalizers(snapshot).contains(HOLDS_SOURCE);
    API.setFinalizer(SNAPSHOT, snapshot, isSource ? HOLDS_SOURCE : HOLDS_SNAPSHOT, false);
  }

  private static boolean isRestoring(JsonNode claim, JsonNode snapshot) {
    return claim.at("/status/phase").asText().equals("Pending")
        && claim.at("/spec/dataSource/kind").asText().equals("VolumeSnapshot")
        && Meta.key(Meta.namespace(claim), claim.at("/spec/dataSource/name").asText())
            .equals(Meta.key(snapshot));
  }

  private static boolean pointsAt(JsonNode content, JsonNode snapshot) {
    JsonNode ref = content.at("/spec/volumeSnapshotRef");
    return keyOf(ref).equals(Meta.key(snapshot))
        && ref.path("uid").asText().equals(Meta.uid(snapshot));
  }

  private static String keyOf(JsonNode ref) {
    return Meta.key(ref.path("namespace").asText(), ref.path("name").asText());
  }

  private static String contentName(JsonNode snapshot) {
    return snapshot
        .at("/spec/source/volumeSnapshotContentName")
        .asText("snapcontent-" + Meta.uid(snapshot));
  }

  private static String claimKey(JsonNode snapshot) {
    String name = snapshot.at("/spec/source/persistentVolumeClaimName").asText("");
    return name.isEmpty() ? "" : Meta.key(Meta.namespace(snapshot), name);
  }

  private static boolean isReady(JsonNode snapshot) {
    return snapshot.at("/status/readyToUse").asBoolean();
  }

  @Override
  public void close() {
    closed = true;
    informers.forEach(SharedIndexInformer::stop);
    changes.release();
    try {
      worker.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    assertThat(violations).as("what the snapshot-controller's stand-in has seen").isEmpty();
  }
}
