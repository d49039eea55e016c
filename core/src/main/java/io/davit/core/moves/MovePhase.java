package io.davit.core.moves;

import java.util.Locale;

/** How far an open move has come. Later releases may add phases. */
public enum MovePhase {
  /** The new volume is being made and filled. The claim can be used. */
  COPYING,
  /** The claim takes no new users, and waits for those that it has. */
  STOPPING,
  /** Nothing can write, and what has changed is copied and checked. */
  LAST_PASS,
  /** The new volume is being put under the claim. */
  SWAPPING,
  /** The claim is on the new volume, and the old one is kept. */
  MOVED,
  /** The old volume is being given up. There is no way back. */
  FINISHING,
  /** The claim is returning to the old volume, and the new one is being given up. */
  ROLLING_BACK;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
