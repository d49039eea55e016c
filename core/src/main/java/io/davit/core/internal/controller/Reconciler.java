package io.davit.core.internal.controller;

/** One kind of work. A run brings one object towards its wanted state, and can be repeated. */
interface Reconciler {
  /** Returns its name in metrics and logs. */
  String name();

  Requeue reconcile(String key);

  /** Returns whether it goes ahead of other work for its back end. */
  default boolean isUrgent() {
    return false;
  }
}
