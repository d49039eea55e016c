package io.davit.crash;

/** A way for an effect to go wrong while the process lives on. */
enum Fault {
  /** The work is done, and the connection closes with no answer. */
  LOST_ANSWER,
  /** The work is not done, and nothing is heard until the time limit. */
  TIME_OUT,
  /** The answer is lost, and so is the back end for the rest of the call, clean-up included. */
  OUTAGE,
  /** The work is not done: HTTP 500, or a program's exit code 1. */
  ERROR,
  /** The work is done, and a gateway answers 504. */
  ERROR_AFTER_WORK,
  /** HTTP 429. */
  THROTTLED,
  /** A proxy answers 404, which says nothing about the volume. */
  WRONG_SERVER,
  /** The work is done, and the status is true, but the body or output is noise. */
  GARBAGE,
  /** The work is done, and the body lacks its last bytes. */
  CUT_SHORT,
  /** The work is done, and the body never ends. */
  ENDLESS,
  /** The work is refused in words that quote the whole request, credentials included. */
  ECHO,
  /** The catalog cannot be written. */
  FULL_DISK
}
