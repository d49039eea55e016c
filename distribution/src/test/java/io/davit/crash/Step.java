package io.davit.crash;

import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** An operation in a claim's life. */
enum Step {
  PROVISION,
  /** Of another node, as the controller does it. A mount attaches its own node. */
  ATTACH,
  DETACH,
  FENCE,
  /** The first one, which formats a device. */
  MOUNT,
  EXPAND,
  UNMOUNT,
  EXPAND_UNMOUNTED,
  /** A later one, which checks and grows the file system. */
  MOUNT_GROWN,
  DELETE,
  SNAPSHOT,
  /** Of a mounted file system, which is frozen for it. */
  SNAPSHOT_MOUNTED,
  /** Into a second claim. */
  RESTORE,
  /** Into the claim itself. */
  ROLL_BACK,
  CLONE,
  DELETE_CLONE,
  DELETE_SNAPSHOT,
  /** Of a claim that has a snapshot. Its volume may have to wait. */
  DELETE_SOURCE,
  /** Of a snapshot whose claim is gone, and so of a volume that has waited. */
  DELETE_LAST_SNAPSHOT;

  static final Set<Step> PLAIN = EnumSet.range(PROVISION, DELETE);
  static final Set<Step> COPYING = EnumSet.range(SNAPSHOT, DELETE_LAST_SNAPSHOT);

  /** Returns the steps that lead up to this one. */
  List<Step> history() {
    return switch (this) {
      case PROVISION -> List.of();
      case ATTACH, MOUNT, DELETE, SNAPSHOT, CLONE -> List.of(PROVISION);
      case RESTORE, ROLL_BACK, DELETE_SNAPSHOT, DELETE_SOURCE -> List.of(PROVISION, SNAPSHOT);
      case DELETE_LAST_SNAPSHOT -> List.of(PROVISION, SNAPSHOT, DELETE_SOURCE);
      case DELETE_CLONE -> List.of(PROVISION, CLONE);
      case DETACH, FENCE -> List.of(PROVISION, ATTACH);
      case EXPAND, UNMOUNT, SNAPSHOT_MOUNTED -> List.of(PROVISION, MOUNT);
      case EXPAND_UNMOUNTED -> List.of(PROVISION, MOUNT, UNMOUNT);
      case MOUNT_GROWN -> List.of(PROVISION, MOUNT, UNMOUNT, EXPAND_UNMOUNTED);
    };
  }

  /** Returns the step whose state the site is in once this one has been taken back. */
  Optional<Step> undone() {
    return switch (this) {
      case ATTACH -> Optional.of(DETACH);
      case MOUNT -> Optional.of(UNMOUNT);
      case MOUNT_GROWN -> Optional.of(EXPAND_UNMOUNTED);
      default -> Optional.empty();
    };
  }

  boolean leavesMounted() {
    return this == MOUNT || this == EXPAND || this == MOUNT_GROWN || this == SNAPSHOT_MOUNTED;
  }

  boolean leavesGrown() {
    return this == EXPAND || this == EXPAND_UNMOUNTED || this == MOUNT_GROWN;
  }

  boolean concernsOtherNode() {
    return this == ATTACH || this == DETACH || this == FENCE;
  }
}
