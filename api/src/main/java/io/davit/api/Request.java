package io.davit.api;

import java.time.Duration;
import java.util.Optional;

/** What every call comes with. At its deadline the calling thread is interrupted. */
public interface Request {
  /**
   * Returns the Secret for this step: the caller's own, or the one named for its {@link SecretUse}.
   */
  Optional<SecretData> secret();

  /** Returns where {@link #secret} comes from; empty if there is none or it is the caller's own. */
  Optional<ObjectRef> secretOrigin();

  /** Returns the time left until the deadline. */
  Duration remaining();

  /**
   * Waits, or fails with {@link ErrorKind#OUTCOME_UNKNOWN} if the deadline would pass meanwhile.
   */
  void pause(Duration duration);

  /** Tells the user of something that is no error, such as a path that is down. */
  void notice(String message);

  /**
   * Tells the host's listeners that a step which may take long has begun.
   *
   * @param step a few words for people, such as "waiting for the share"
   */
  default void progress(String step) {}

  /**
   * Tells how far a step has come. Listeners hear each report, so about one a second is enough.
   *
   * @param totalBytes 0 if it is not known
   */
  default void progress(String step, long doneBytes, long totalBytes) {}
}
