package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Snapshot;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.objects.ClaimObject;

/**
 * The annotation that says by handle what a claim was copied from. Its data source is only a name,
 * which a later snapshot may have, and its volume may be replaced.
 */
final class SourceMark {
  private SourceMark() {}

  static void set(ObjectNode claim, VolumeSpec request) {
    Copies.sourceOf(request).ifPresent(source -> put(claim, source));
  }

  static void keep(ClaimObject stored, ObjectNode claim) {
    stored.annotation(Copies.SOURCE).ifPresent(source -> put(claim, source));
  }

  static boolean names(ClaimObject claim, Snapshot snapshot) {
    return claim.annotation(Copies.SOURCE).filter(Copies.idOf(snapshot)::equals).isPresent();
  }

  private static void put(ObjectNode claim, String source) {
    claim
        .withObjectProperty("metadata")
        .withObjectProperty("annotations")
        .put(Copies.SOURCE, source);
  }
}
