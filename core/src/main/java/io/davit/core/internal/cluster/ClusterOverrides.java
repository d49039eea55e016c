package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.ObjectStore;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.overrides.OverrideStore;
import io.davit.core.internal.overrides.OverrideStore.Source;
import io.davit.core.internal.support.SnapshotJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Writes overrides to PersistentVolumes, and to the records on VolumeSnapshotContents. */
public record ClusterOverrides(ClusterApi api) implements OverrideStore {
  private static final ApiResource CONTENT = ApiResource.SNAPSHOT_CONTENT;
  private static final int TRIES = 5;

  @Override
  public List<VolumeObject> volumes() {
    return api.list(ApiResource.VOLUME, "").stream().map(VolumeObject::new).toList();
  }

  @Override
  public List<Source> snapshots() {
    List<Source> sources = new ArrayList<>();
    for (ObjectNode object : api.has(CONTENT) ? api.list(CONTENT, "") : List.<ObjectNode>of()) {
      SnapshotContentObject content = new SnapshotContentObject(object);
      content
          .snapshot()
          .map(
              one ->
                  new Source(content.name(), content.snapshotKey(), Optional.empty(), one.source()))
          .ifPresent(sources::add);
    }
    return sources;
  }

  @Override
  public List<ClassObject> classes() {
    return api.list(ApiResource.CLASS, "").stream().map(ClassObject::new).toList();
  }

  @Override
  public ObjectStore objects() {
    return new ClusterStore(api);
  }

  @Override
  public boolean isCluster() {
    return true;
  }

  @Override
  public List<String> write(List<Volume> volumes, List<Source> snapshots) {
    int done = 0;
    try {
      for (Volume volume : volumes) {
        edit(ApiResource.VOLUME, volume.name(), object -> override(object, volume));
        done++;
      }
      for (Source snapshot : snapshots) {
        edit(CONTENT, snapshot.id(), object -> record(annotations(object), snapshot.volume()));
        done++;
      }
    } catch (StorageException e) {
      throw e.in(
          "%d of %d objects are changed, and a repeat does the rest"
              .formatted(done, volumes.size() + snapshots.size()));
    }
    return volumes.isEmpty()
        ? List.of()
        : List.of(
            "a node that has a volume mounted keeps the old values until its pods there restart");
  }

  private static void override(ObjectNode object, Volume volume) {
    VolumeObject live = new VolumeObject(object);
    // A move or a restore puts other data under a volume's name.
    if (live.driver().isPresent() && !live.handle().equals(volume.handle())) {
      throw ErrorKind.BUSY.error("volume %s has been replaced since it was read", volume.name());
    }
    Overrides.replace(annotations(object), Overrides.of(volume));
  }

  private static ObjectNode annotations(ObjectNode object) {
    return object.withObjectProperty("metadata").withObjectProperty("annotations");
  }

  private static void record(ObjectNode annotations, Volume source) {
    Snapshot old = SnapshotJson.fromText(annotations.path(SnapshotContentObject.RECORD).asText());
    Snapshot fresh =
        old.toBuilder().source(Overrides.with(old.source(), Overrides.of(source))).build();
    annotations.put(SnapshotContentObject.RECORD, Json.write(SnapshotJson.write(fresh)));
  }

  /** Changes an object, if it still exists. */
  private void edit(ApiResource kind, String name, Consumer<ObjectNode> change) {
    for (int tries = 1; ; tries++) {
      Optional<ObjectNode> live = api.find(kind, "", name);
      if (live.isEmpty()) {
        return;
      }
      ObjectNode wanted = live.get().deepCopy();
      change.accept(wanted);
      try {
        api.patchIfUnchanged(kind, live.get(), Patch.between(live.get(), wanted));
        return;
      } catch (ClusterApi.Conflict e) {
        if (tries == TRIES) {
          throw e;
        }
      }
    }
  }
}
