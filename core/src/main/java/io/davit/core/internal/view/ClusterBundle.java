package io.davit.core.internal.view;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.core.internal.bundle.Bundle;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodRequests;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Collects a cluster's bug report. It reads no Secret, and no pod or log but Davit's own. */
final class ClusterBundle {
  private static final int LOG_LINES = 2000;

  /** Of a large cluster's agents, those that are not ready come first. */
  private static final int MOST_LOGS = 20;

  private static final Set<String> VOLUME_REASONS =
      Set.of("FailedMount", "FailedMapVolume", "FailedAttachVolume");
  private static final Set<String> STORAGE_KINDS =
      Stream.of(
              ApiResource.CLAIM,
              ApiResource.VOLUME,
              ApiResource.ATTACHMENT,
              ApiResource.SNAPSHOT,
              ApiResource.SNAPSHOT_CONTENT)
          .map(ApiResource::toString)
          .collect(Collectors.toSet());

  private final Scene scene;
  private final Bundle bundle;

  ClusterBundle(Scene scene) {
    this.scene = scene;
    bundle = new Bundle(scene.runtime());
  }

  Map<String, String> with(Map<String, String> more) {
    more.forEach(bundle::addText);
    bundle.addText("versions.txt", "kubernetes 1." + scene.api.minorVersion() + "\n");
    add(ApiResource.CLASS, any -> true);
    add(ApiResource.VOLUME, volume -> scene.isOurs(new VolumeObject(volume)));
    add(
        "persistentvolumeclaim",
        () ->
            StorageChecks.ownClaims(scene).stream()
                .map(claim -> (ObjectNode) claim.json())
                .toList());
    add(ApiResource.ATTACHMENT, one -> scene.isOurs(new AttachmentObject(one).driver()));
    add(ApiResource.CSI_NODE, any -> true);
    add(ApiResource.CSI_DRIVER, driver -> scene.isOurs(Meta.name(driver)));
    add(ApiResource.EVENT, this::isAboutStorage);
    if (scene.api.has(ApiResource.SNAPSHOT)) {
      add(ApiResource.SNAPSHOT, any -> true);
      add(
          ApiResource.SNAPSHOT_CONTENT,
          content -> scene.isOurs(content.at("/spec/driver").asText()));
    }
    add(
        "node",
        () -> scene.list(ApiResource.NODE, "").stream().map(ClusterBundle::summary).toList());
    add(
        "lease",
        () ->
            scene.api.find(ApiResource.LEASE, scene.namespace(), WellKnownNames.LEASE).stream()
                .toList());
    add(
        "intent",
        () ->
            Stream.of(
                    StoredIntent.configMaps(scene.api, scene.namespace()),
                    StoredSnapshotIntent.configMaps(scene.api, scene.namespace()))
                .flatMap(List::stream)
                .map(ClusterBundle::withoutData)
                .toList());
    addPods("controller");
    addPods("node");
    return bundle.files();
  }

  private boolean isAboutStorage(ObjectNode event) {
    return STORAGE_KINDS.contains(event.at("/involvedObject/kind").asText())
        || VOLUME_REASONS.contains(event.path("reason").asText())
        || Meta.namespace(event).equals(scene.namespace());
  }

  private static ObjectNode summary(ObjectNode node) {
    ObjectNode copy = node.deepCopy();
    copy.withObjectProperty("status")
        .retain("conditions", "nodeInfo", "volumesAttached", "volumesInUse");
    return copy;
  }

  /** An intent's request is one string, in which a misspelt key could not be told apart. */
  private static ObjectNode withoutData(ObjectNode configMap) {
    return configMap.deepCopy().without("data");
  }

  private void addPods(String component) {
    attempt(
        "the pods of " + component,
        () -> {
          List<UserPod> pods = scene.ownPods(component);
          bundle.addObjects(
              "pod-" + component, pods.stream().map(pod -> (ObjectNode) pod.json()).toList());
          pods.stream()
              .sorted(Comparator.comparing(pod -> pod.whyNotReady().isEmpty()))
              .limit(MOST_LOGS)
              .forEach(pod -> addLogs(pod, component));
          if (pods.size() > MOST_LOGS) {
            bundle.addMissing(
                "the logs of %d more pods of %s".formatted(pods.size() - MOST_LOGS, component));
          }
        });
  }

  private void addLogs(UserPod pod, String container) {
    addLog(pod, container, false);
    if (pod.containers().anyMatch(one -> one.path("restartCount").asInt() > 0)) {
      addLog(pod, container, true);
    }
  }

  private void addLog(UserPod pod, String container, boolean previous) {
    String name = "logs/" + pod.name() + (previous ? "-previous" : "") + ".log";
    attempt(
        name,
        () ->
            bundle.addText(
                name,
                new PodRequests(scene.api).logText(pod.ref(), container, LOG_LINES, previous)));
  }

  private void add(ApiResource kind, Predicate<ObjectNode> wanted) {
    add(
        kind.toString().toLowerCase(Locale.ROOT),
        () -> scene.list(kind, "").stream().filter(wanted).toList());
  }

  private void add(String name, Supplier<List<ObjectNode>> objects) {
    attempt(name, () -> bundle.addObjects(name, objects.get()));
  }

  /** A report is wanted when things are broken, so it takes what it can get. */
  private void attempt(String what, Runnable step) {
    try {
      step.run();
    } catch (StorageException e) {
      bundle.addMissing(what + ": " + Gaps.describe(e));
    }
  }
}
