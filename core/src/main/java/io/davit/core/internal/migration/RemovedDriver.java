package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;

/**
 * What Kubernetes' API says of an in-tree driver that it has dropped. How its volumes work is the
 * business of the plugin that has the provisioner's name as an alias.
 *
 * @param field its source's field in a volume
 * @param removedIn the first minor version without it
 * @param databasePath the {@code path} of the source that its management service runs on
 */
public record RemovedDriver(String field, String provisioner, int removedIn, String databasePath) {
  public static final RemovedDriver GLUSTERFS =
      new RemovedDriver("glusterfs", "kubernetes.io/glusterfs", 26, "heketidbstorage");

  /** Returns whether a PersistentVolume has this driver's source. */
  boolean serves(JsonNode volume) {
    return volume.path("spec").hasNonNull(field);
  }

  /** Returns which data an in-tree volume's source names. */
  String dataOf(JsonNode volume) {
    return volume.path("spec").path(field).path("path").asText("");
  }

  /** Returns whether its provisioner wrote a volume. A copy keeps the mark, but not the name. */
  boolean provisioned(VolumeObject volume) {
    return volume.provisionedBy().equals(Optional.of(provisioner))
        && volume.name().matches("pvc-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
  }
}
