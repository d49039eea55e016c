package io.davit.plugins.azurefile.model;

import io.davit.api.Sizes;
import java.util.Map;

/** A file share as Azure reports it. */
public record Share(String name, int quotaGib, Map<String, String> metadata) {
  public long sizeBytes() {
    return quotaGib * Sizes.GIB;
  }
}
