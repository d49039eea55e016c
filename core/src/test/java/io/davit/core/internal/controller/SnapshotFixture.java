package io.davit.core.internal.controller;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.CopyInProgressException;
import io.davit.api.Sizes;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;

/** Adds a plugin that copies, with the test in the part of the snapshot-controller too. */
abstract class SnapshotFixture extends ControllerFixture {
  static final String DRIVER = CopyingPlugin.DRIVER;

  @BeforeEach
  void addSnapshotKinds() {
    server.hasSnapshotKinds = true;
    storageClass("copying", "{'provisioner':'%s'}".formatted(DRIVER));
    create(ApiResource.SNAPSHOT_CLASS, "snaps", "{'driver':'%s'}".formatted(DRIVER));
  }

  @Override
  DavitBuilder runtime() {
    return super.runtime().plugin(CopyingPlugin.class);
  }

  /** Makes a claim of the copying plugin, and returns its volume's name. */
  String request(String name, String spec) {
    return claim(
        name,
        "copying",
        claim -> {
          claim.withObject("/metadata/annotations").put(HAND_OFF, DRIVER);
          claim.withObjectProperty("spec").setAll(json(spec));
        });
  }

  static String fromClaim(String name) {
    return "{'dataSource':{'kind':'PersistentVolumeClaim','name':'%s'}}".formatted(name);
  }

  static String fromSnapshot(String name) {
    return "{'dataSourceRef':{'apiGroup':'snapshot.storage.k8s.io','kind':'VolumeSnapshot','name':'%s'}}"
        .formatted(name);
  }

  static String sized(String spec, String size) {
    return spec.replaceFirst("}$", "")
        + (spec.length() > 2 ? "," : "")
        + "'resources':{'requests':{'storage':'%s'}}}".formatted(size);
  }

  /** Makes the bound claim "data" with a text in it, and returns its volume's name. */
  String source() {
    String volume = bind("data", request("data", "{}"));
    backEnd.texts.put("a/" + volume, "first");
    return volume;
  }

  String textOf(String volume) {
    return backEnd.texts.get("a/" + volume);
  }

  /** Makes a VolumeSnapshot and its content, both of this name, for a volume. */
  void snapshot(String name, String volume) {
    content(name, "{'volumeHandle':'a/%s'}".formatted(volume), content -> {});
  }

  void importSnapshot(String name, String handle, Consumer<ObjectNode> edit) {
    content(name, "{'snapshotHandle':'%s'}".formatted(handle), edit);
  }

  void content(String name, String source, Consumer<ObjectNode> edit) {
    String uid =
        Meta.uid(
            create(
                SNAPSHOT,
                name,
                "{'status':{'boundVolumeSnapshotContentName':'%s'}}".formatted(name)));
    ObjectNode content = SNAPSHOT_CONTENT.object("", name);
    content
        .withObject("/metadata")
        .withArrayProperty("finalizers")
        .add(SnapshotContentObject.FINALIZER);
    content.set(
        "spec",
        json(
            """
            {'driver':'%s','deletionPolicy':'Delete','volumeSnapshotClassName':'snaps','source':%s,
             'volumeSnapshotRef':{'namespace':'team','name':'%s','uid':'%s'}}"""
                .formatted(DRIVER, source, name, uid)));
    edit.accept(content);
    admin.create(SNAPSHOT_CONTENT, content);
  }

  SnapshotContentObject content(String name) {
    return new SnapshotContentObject(get(SNAPSHOT_CONTENT, name));
  }

  /** Waits for a content to be ready, says so on its VolumeSnapshot, and returns the handle. */
  String ready(String name) {
    eventually(() -> assertThat(content(name).isReady()).as("%s", events()).isTrue());
    patch(SNAPSHOT, name, "{'status':{'readyToUse':true}}");
    return content(name).reportedHandle().orElseThrow();
  }

  void awaitError(String content, String pattern) {
    eventually(() -> assertThat(content(content).error().orElse("")).matches(pattern));
    assertThat(content(content).isReady()).isFalse();
  }

  void deleteSnapshot(String name) {
    patch(
        SNAPSHOT_CONTENT,
        name,
        "{'metadata':{'annotations':{'%s':'yes'}}}".formatted(SnapshotContentObject.BEING_DELETED));
    admin.delete(SNAPSHOT_CONTENT, "", name);
  }

  void awaitGone(ApiResource kind, String name) {
    eventually(() -> assertThat(admin.find(kind, "team", name)).as("%s", events()).isEmpty());
  }

  List<String> snapshotsOnBackEnd() {
    return backEnd.texts.keySet().stream().filter(handle -> handle.contains("@")).toList();
  }

  List<ObjectNode> snapshotIntents() {
    return StoredSnapshotIntent.configMaps(admin, "davit");
  }

  Collection<String> holdsOnSources() {
    return new CopyHolds(home).apartFrom(List::of).values();
  }

  List<String> finalizersOfClaim(String name) {
    return Meta.finalizers(get(CLAIM, name));
  }

  /** Makes a step report progress until its script is removed. */
  void keepCopying(String step) {
    backEnd.script.put(
        step,
        () -> {
          throw new CopyInProgressException(backEnd.count(step) * Sizes.MIB, 500 * Sizes.GIB);
        });
  }
}
