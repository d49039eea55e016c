package io.davit.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** The columns that {@code get} shows for each kind. */
final class ObjectTables {
  private ObjectTables() {}

  static Table of(Kind kind, List<ObjectNode> objects, boolean allNamespaces, Catalog catalog) {
    int first = allNamespaces && kind.isNamespaced() ? 0 : 1;
    Table table = new Table(row(first, "NAMESPACE", "NAME", headings(kind)));
    for (ObjectNode object : objects) {
      JsonNode metadata = object.path("metadata");
      table.add(
          row(
              first,
              metadata.path("namespace").asText(),
              metadata.path("name").asText(),
              cells(kind, object, catalog)));
    }
    return table;
  }

  private static List<String> row(int first, String namespace, String name, List<String> rest) {
    return Stream.concat(Stream.of(namespace, name), rest.stream()).skip(first).toList();
  }

  private static List<String> headings(Kind kind) {
    return switch (kind) {
      case CLAIM -> List.of("STATUS", "VOLUME", "CAPACITY", "ACCESS", "CLASS");
      case VOLUME -> List.of("STATUS", "CLAIM", "CAPACITY", "ACCESS", "CLASS", "RECLAIM", "OWNED");
      case CLASS -> List.of("PROVISIONER", "RECLAIM", "EXPANDABLE", "DEFAULT");
      case SECRET -> List.of("KEYS");
      case ENDPOINTS -> List.of("ADDRESSES");
    };
  }

  private static List<String> cells(Kind kind, ObjectNode object, Catalog catalog) {
    return switch (kind) {
      case CLAIM -> claim(new ClaimObject(object));
      case VOLUME -> volume(new VolumeObject(object), catalog);
      case CLASS -> storageClass(new ClassObject(object));
      case SECRET -> List.of(String.join(",", Json.textMap(object.path("data")).keySet()));
      case ENDPOINTS -> List.of(String.join(",", object.path("subsets").findValuesAsText("ip")));
    };
  }

  private static List<String> claim(ClaimObject claim) {
    JsonNode status = claim.json().path("status");
    return List.of(
        claim.isBeingDeleted() ? "Terminating" : claim.phase(),
        claim.volumeName().orElse(""),
        status.path("capacity").path("storage").asText(""),
        modes(claim.accessModes()),
        claim.className());
  }

  private static List<String> volume(VolumeObject volume, Catalog catalog) {
    return List.of(
        volume.isBeingDeleted() && !volume.phase().equals("Failed")
            ? "Terminating"
            : volume.phase(),
        volume.claim().map(ObjectRef::toString).orElse(""),
        Sizes.format(volume.capacityBytes()),
        modes(volume.accessModes()),
        volume.className(),
        volume.reclaimPolicy(),
        yesOrNo(catalog.owns(volume.name())));
  }

  private static List<String> storageClass(ClassObject storageClass) {
    return List.of(
        storageClass.provisioner(),
        storageClass.reclaimPolicy(),
        yesOrNo(storageClass.allowsExpansion()),
        yesOrNo(storageClass.isDefault()));
  }

  private static String modes(Set<AccessMode> modes) {
    StringJoiner text = new StringJoiner(",");
    for (AccessMode mode : modes) {
      text.add(
          switch (mode) {
            case READ_WRITE_ONCE -> "RWO";
            case READ_ONLY_MANY -> "ROX";
            case READ_WRITE_MANY -> "RWX";
            case READ_WRITE_ONCE_POD -> "RWOP";
          });
    }
    return text.toString();
  }

  private static String yesOrNo(boolean value) {
    return value ? "yes" : "no";
  }
}
