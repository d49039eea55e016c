package io.davit.api;

/**
 * Grows volumes on the back end. The {@linkplain io.davit.api package's description} has the rules
 * that hold for every error.
 */
public interface Expander {
  /**
   * Makes the volume's total size at least the requested one, and returns the real size. It never
   * shrinks, and succeeds if the volume is large enough already. The volume may be mounted.
   *
   * <p>Davit records the returned size, and fails the call with {@link ErrorKind#FAILED} if that is
   * less than was asked for. Return {@link Expansion#pendingOnNode} for a device, and Davit goes on
   * to the {@link NodeExpander} and the file system where the volume is mounted.
   *
   * @throws StorageException of a kind that decides what becomes of the growth. The volume's
   *     recorded size stays as it was.
   *     <ul>
   *       <li>{@link ErrorKind#UNAVAILABLE}, {@link ErrorKind#BUSY}, {@link
   *           ErrorKind#OUTCOME_UNKNOWN}: it may yet take effect. The claim stays marked as growing
   *           to this size, and a later try finishes that.
   *       <li>{@link ErrorKind#OUT_OF_RANGE}, {@link ErrorKind#NO_ROOM}, {@link ErrorKind#INVALID},
   *           {@link ErrorKind#UNSUPPORTED}, {@link ErrorKind#NOT_FOUND}: this size cannot be had.
   *           The controller marks it as infeasible, so that the user may ask for less, and waits
   *           five minutes before it tries again.
   *       <li>{@link ErrorKind#IN_USE}: the volume grows only while it is not in use. The
   *           controller tells the user to stop its pods, and tries again when they have gone.
   *       <li>{@link ErrorKind#DENIED}, {@link ErrorKind#FAILED} or any other kind: it did not
   *           happen, but the same size may be tried again.
   *     </ul>
   */
  Expansion expand(ExpandRequest request);
}
