package io.davit.lab.controller;

import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CLASS;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.Locale;
import java.util.function.Consumer;

/** Makes snapshots, and copies of them, as a user would. */
abstract class SnapshotFixture extends ClusterFixture {
  static final String LOCAL = "local.davit.io";

  String snapshotClass(String driver, String policy) {
    String name = namespace + "-" + driver + "-" + policy.toLowerCase(Locale.ROOT);
    create(SNAPSHOT_CLASS, name, "{driver: %s, deletionPolicy: %s}".formatted(driver, policy));
    return name;
  }

  void snapshot(String name, String claim, String className) {
    create(
        SNAPSHOT,
        name,
        "spec: {volumeSnapshotClassName: %s, source: {persistentVolumeClaimName: %s}}"
            .formatted(className, claim));
  }

  /** Makes the pair of objects that Velero does, with the policy Delete. */
  void importSnapshot(String name, String driver, String handle) {
    create(
        SNAPSHOT_CONTENT,
        namespace + "-" + name,
        """
        spec: {driver: %s, deletionPolicy: Delete, source: {snapshotHandle: "%s"},
               volumeSnapshotRef: {namespace: %s, name: %s}}
        """
            .formatted(driver, handle, namespace, name));
    create(
        SNAPSHOT,
        name,
        "spec: {source: {volumeSnapshotContentName: %s-%s}}".formatted(namespace, name));
  }

  /** Waits until a VolumeSnapshot is ready, and returns its content. */
  SnapshotContentObject ready(String name) {
    eventually(
        () ->
            assertThat(new SnapshotObject(get(SNAPSHOT, name)).isReady())
                .as("%s", get(SNAPSHOT, name))
                .isTrue());
    String content = new SnapshotObject(get(SNAPSHOT, name)).contentName().orElseThrow();
    return new SnapshotContentObject(get(SNAPSHOT_CONTENT, content));
  }

  void awaitError(String snapshot, String words) {
    eventually(
        () ->
            assertThat(get(SNAPSHOT, snapshot).at("/status/error/message").asText())
                .contains(words));
  }

  void deleteAndWait(ApiResource kind, String name) {
    API.delete(kind, namespace, name);
    eventually(() -> assertThat(API.find(kind, namespace, name)).isEmpty());
  }

  void deleteSnapshots() {
    API.list(ApiResource.CLAIM, namespace)
        .forEach(claim -> API.delete(ApiResource.CLAIM, namespace, Meta.name(claim)));
    API.list(SNAPSHOT, namespace).forEach(one -> API.delete(SNAPSHOT, namespace, Meta.name(one)));
    eventually(
        () -> {
          assertThat(API.list(SNAPSHOT, "")).isEmpty();
          assertThat(API.list(SNAPSHOT_CONTENT, "")).isEmpty();
          assertThat(StoredSnapshotIntent.configMaps(API, SYSTEM)).isEmpty();
        });
  }

  static Consumer<ObjectNode> with(String spec) {
    return claim -> claim.withObjectProperty("spec").setAll(yaml(spec));
  }

  static String fromSnapshot(String name) {
    return "dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: %s}\n"
        .formatted(name);
  }

  static String fromClaim(String name) {
    return "dataSourceRef: {kind: PersistentVolumeClaim, name: %s}\n".formatted(name);
  }
}
