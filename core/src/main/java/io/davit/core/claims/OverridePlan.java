package io.davit.core.claims;

import io.davit.api.ObjectRef;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What an {@link OverrideRequest} changes. Davit implements these interfaces, which may gain
 * default methods.
 */
public interface OverridePlan {
  /** Returns all that is selected, whether it changes or not. */
  List<Item> items();

  /** Returns, by class, the parameters that it needs so that its new volumes agree with these. */
  Map<String, Map<String, String>> classNeeds();

  /** Returns what else the operator should know: a sentence each. */
  List<String> notes();

  /** A volume, or a snapshot that is selected by itself. */
  interface Item {
    /** Returns its name, as {@link OverrideRequest.Builder#names} takes it. */
    String name();

    Optional<ObjectRef> claim();

    /** Returns the volume's snapshots that change with it, as {@code NAMESPACE/NAME}. */
    List<String> snapshots();

    List<Change> changes();
  }

  /** One attribute's change. An empty value means that the volume has no such attribute. */
  interface Change {
    String key();

    Optional<String> before();

    Optional<String> after();

    /** Returns whether the earlier value was an override, and not the recorded one. */
    boolean wasOverride();
  }
}
