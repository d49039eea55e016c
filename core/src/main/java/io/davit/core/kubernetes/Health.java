package io.davit.core.kubernetes;

import java.util.Locale;

/** Whether a claim or a mount works, the gravest first. Later releases may add constants. */
public enum Health {
  /** A step has failed, or a mount is dead or does not answer. */
  FAILING,
  /** It works in part, as when a path to its device is lost. */
  DEGRADED,
  /** It could not be looked at. */
  UNKNOWN,
  /** A step is under way, and no failure is known. */
  WAITING,
  /** Nobody was asked, as about another driver's mount. */
  UNCHECKED,
  /** No pod uses it. */
  UNUSED,
  /** Each of its mounts has just answered. */
  OK;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
