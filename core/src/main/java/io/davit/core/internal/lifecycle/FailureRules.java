package io.davit.core.internal.lifecycle;

import io.davit.api.ErrorKind;

/** The one table of what a failed call does to the work that it was part of. */
public final class FailureRules {
  /** What a failure says about the back end. */
  private enum Verdict {
    /** It gave its answer, and the same request would get the same. */
    FINAL,
    /** It refused the credentials, and would refuse them for a clean-up too. */
    LOCKED_OUT,
    /** It was not ready. What earlier steps or tries began may still be under way. */
    NOT_NOW,
    /** It did not answer, and may be working still. */
    UNANSWERED
  }

  private FailureRules() {}

  private static Verdict of(ErrorKind kind) {
    return switch (kind) {
      case INVALID, UNSUPPORTED, OUT_OF_RANGE, NOT_FOUND, ALREADY_EXISTS, IN_USE, NO_ROOM, FAILED ->
          Verdict.FINAL;
      case DENIED -> Verdict.LOCKED_OUT;
      case BUSY, UNAVAILABLE -> Verdict.NOT_NOW;
      case OUTCOME_UNKNOWN -> Verdict.UNANSWERED;
    };
  }

  /** Returns whether a creation is abandoned, rather than kept for another try. */
  static boolean endsCreation(ErrorKind kind) {
    return of(kind) == Verdict.FINAL;
  }

  static boolean wasAnswered(ErrorKind kind) {
    return of(kind) != Verdict.UNANSWERED;
  }

  /** Returns whether a growth or an attach may yet take effect, so that its record must stand. */
  public static boolean mayStillHappen(ErrorKind kind) {
    return of(kind) == Verdict.NOT_NOW || of(kind) == Verdict.UNANSWERED;
  }

  /** Returns whether a delete was refused before it touched any data, so that it can be undone. */
  public static boolean leavesDataWhole(ErrorKind kind) {
    return kind == ErrorKind.IN_USE;
  }

  /** Returns whether asking for the same size again is of no use. */
  public static boolean isInfeasibleSize(ErrorKind kind) {
    return switch (kind) {
      case INVALID, UNSUPPORTED, OUT_OF_RANGE, NOT_FOUND, NO_ROOM -> true;
      case ALREADY_EXISTS, IN_USE, FAILED, DENIED, BUSY, UNAVAILABLE, OUTCOME_UNKNOWN -> false;
    };
  }
}
