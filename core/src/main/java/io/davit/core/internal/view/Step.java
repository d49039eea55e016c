package io.davit.core.internal.view;

import io.davit.core.kubernetes.Health;

/** One step on a claim's way to a pod, and how it stands. */
record Step(String name, Health health, String text) {
  static final String PROVISIONING = "provisioning";
  static final String GROWTH = "growth";
  static final String SCHEDULING = "scheduling";
  static final String ATTACHMENT = "attachment";
  static final String MOUNT = "mount";

  /** Returns whether the steps after it cannot have begun. */
  boolean blocks() {
    return health == Health.FAILING || health == Health.WAITING;
  }

  String line() {
    return "%s: %s: %s".formatted(name, health, text);
  }
}
