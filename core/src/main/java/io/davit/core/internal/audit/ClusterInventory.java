package io.davit.core.internal.audit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.audit.Inventory.Entry;
import io.davit.core.internal.audit.Inventory.Work;
import io.davit.core.internal.claims.ClassObject;
import io.davit.core.internal.claims.Json;
import io.davit.core.internal.claims.PersistentVolumes;
import io.davit.core.internal.claims.VolumeObject;
import io.davit.core.internal.kubernetes.ClusterApi;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.core.internal.kubernetes.Marks;
import io.davit.core.internal.kubernetes.StoredIntent;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Reads a cluster's records.
 *
 * @param namespace where to look for unfinished work if not all namespaces may be read
 */
public record ClusterInventory(ClusterApi api, Davit runtime, String namespace)
    implements Supplier<Inventory> {

  @Override
  public Inventory get() {
    List<Work> unfinished = intents().stream().map(ClusterInventory::work).toList();
    List<VolumeObject> volumes =
        api.list(Kind.VOLUME, "").stream().filter(this::isOurs).map(VolumeObject::new).toList();
    List<VolumeSpec> places =
        api.list(Kind.CLASS, "").stream()
            .map(ClassObject::new)
            .filter(one -> runtime.findPlugin(one.provisioner()).isPresent())
            .map(one -> one.specBuilder(one.name()).build())
            .toList();
    return Inventory.of(places, unfinished, volumes, ClusterInventory::entry);
  }

  /**
   * The controller may run in any namespace. A tenant could forge an intent in theirs, so nothing
   * that one names is ever contacted.
   */
  private List<ObjectNode> intents() {
    try {
      return StoredIntent.configMaps(api, "");
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED || api.find(Kind.LEASE, namespace, Marks.LEASE).isEmpty()) {
        throw e;
      }
      return StoredIntent.configMaps(api, namespace);
    }
  }

  private boolean isOurs(JsonNode volume) {
    return Marks.isOwned(volume, runtime.installationId())
        || Json.text(volume.at("/spec/csi/driver")).flatMap(runtime::findPlugin).isPresent();
  }

  private static Work work(JsonNode configMap) {
    String name = StoredIntent.volumeName(configMap);
    try {
      return new Work(name, Optional.of(StoredIntent.read(configMap).spec().provisioner()));
    } catch (StorageException unreadable) {
      return new Work(name, Optional.empty());
    }
  }

  private static Entry entry(VolumeObject volume) {
    boolean leaving =
        volume.reclaimPolicy().equals(VolumeObject.DELETE)
            && Set.of("Released", "Failed").contains(volume.phase());
    return new Entry(PersistentVolumes.readCsi(volume.json()), volume.className(), leaving, false);
  }
}
