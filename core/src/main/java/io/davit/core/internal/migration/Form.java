package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;

/** The two forms that a volume's object can have. */
enum Form {
  IN_TREE,
  MIGRATED;

  static Form of(JsonNode volume) {
    return volume.path("spec").has("csi") ? MIGRATED : IN_TREE;
  }
}
