package io.davit.crash;

import java.util.List;
import java.util.Optional;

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
  DELETE;

  /** Returns the steps that lead up to this one. */
  List<Step> history() {
    return switch (this) {
      case PROVISION -> List.of();
      case ATTACH, MOUNT, DELETE -> List.of(PROVISION);
      case DETACH, FENCE -> List.of(PROVISION, ATTACH);
      case EXPAND, UNMOUNT -> List.of(PROVISION, MOUNT);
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
    return this == MOUNT || this == EXPAND || this == MOUNT_GROWN;
  }

  boolean leavesGrown() {
    return this == EXPAND || this == EXPAND_UNMOUNTED || this == MOUNT_GROWN;
  }

  boolean concernsOtherNode() {
    return this == ATTACH || this == DETACH || this == FENCE;
  }
}
