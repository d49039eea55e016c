package io.davit.core.internal.controller;

import java.util.Optional;

/** One kind of work. A run brings one object towards its wanted state, and can be repeated. */
interface Reconciler {
  /** Returns its name in metrics and logs. */
  String name();

  Requeue reconcile(String key);

  /** Returns whether it goes ahead of other work for its back end. */
  default boolean isUrgent() {
    return false;
  }

  /** Returns a key's back end, if that is known better than when it was queued. Never blocks. */
  default Optional<String> backEndOf(String key) {
    return Optional.empty();
  }
}
