package io.davit.api;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The fields of an in-tree volume source. Reading one that has the wrong type, or a required one
 * that is absent, throws {@link ErrorKind#INVALID} with the field's name.
 */
public interface InTreeSource {
  /** Returns the volume's name. */
  String volumeName();

  /** Returns the namespace that references default to: the pod's or the claim's. */
  String namespace();

  Optional<String> text(String field);

  /** Returns a text field that must be present and not empty. */
  String requiredText(String field);

  /** Returns a list of texts; empty if the field is absent. */
  List<String> texts(String field);

  OptionalLong number(String field);

  /** Returns a boolean; false if the field is absent. */
  boolean flag(String field);

  /** Returns an object with a {@code name} and perhaps a {@code namespace}. */
  Optional<ObjectRef> reference(String field);
}
