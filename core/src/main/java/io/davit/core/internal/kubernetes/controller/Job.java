package io.davit.core.internal.kubernetes.controller;

/** One kind of work. A run brings one object towards its wanted state, and can be repeated. */
interface Job {
  /** Returns its name in metrics and logs. */
  String name();

  Next run(String key);

  /** Returns whether it goes ahead of other work for its back end. */
  default boolean isUrgent() {
    return false;
  }
}
