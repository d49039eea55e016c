package io.davit.core.internal.catalog;

import io.davit.core.VolumeSpec;

/**
 * A back end that a class or a volume once pointed at.
 *
 * @param request how to reach it, with inline keys, which are not for showing
 * @param holdsData whether a volume was forgotten there
 */
public record Place(VolumeSpec request, boolean holdsData) {
  public String name() {
    return request.name();
  }
}
