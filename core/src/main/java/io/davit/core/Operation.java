package io.davit.core;

import java.util.Locale;

/** What a call to a plugin does. */
public enum Operation {
  VALIDATE(false),
  PROVISION(true),
  ABANDON(true),
  EXPAND(true),
  DELETE(true),
  ATTACH(true),
  DETACH(true),
  STAGE(true),
  PUBLISH(true),
  UNPUBLISH(true),
  UNSTAGE(true),
  MOUNT(true),
  UNMOUNT(true),
  EXPAND_ON_NODE(true),
  INSPECT(false),
  LIST(false),
  SNAPSHOT(true),
  DELETE_SNAPSHOT(true),
  RESTORE(true),
  CLONE(true);

  private final boolean changes;

  Operation(boolean changes) {
    this.changes = changes;
  }

  /** Returns whether it changes anything, so that being cut short leaves its outcome unknown. */
  public boolean changes() {
    return changes;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
