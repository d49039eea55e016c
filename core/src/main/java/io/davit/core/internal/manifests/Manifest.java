package io.davit.core.internal.manifests;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.KubeObject;

/**
 * One object of the input, checked and cleaned.
 *
 * @param place its file, line and name, with which messages about it start
 */
public record Manifest(Key key, ObjectNode json, String place) implements KubeObject {
  /** Leaves out the object, which may be a Secret. */
  @Override
  public String toString() {
    return place;
  }
}
