package io.davit.api;

import java.util.Optional;

/**
 * Creates and deletes volumes.
 *
 * <p>Davit checks a request with {@link #validate} and stores it, so that it survives a crash. It
 * then calls {@link #isNameTaken} and {@link #provision}. A request that is not to become a volume
 * ends with {@link #abandon}, and one that did ends with {@link #delete}. The {@linkplain
 * io.davit.api package's description} has the rules that hold for every error.
 */
public interface Provisioner {
  /**
   * Checks the rules that span several parameters, without contacting anything. Each parameter has
   * already passed its own check.
   *
   * <p>It runs whenever Davit reads a class's parameters, also before {@link #abandon}. So a new
   * version of a plugin must accept what the old one did.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if the parameters do not fit together, or
   *     {@link ErrorKind#UNSUPPORTED} if they ask for what the plugin cannot do. After any kind
   *     Davit refuses the class or the request, and does not go on to the back end.
   */
  default void validate(Parameters parameters) {}

  /**
   * Returns the ids from which each volume of such a class gets a group of its own, if any. It
   * contacts nothing. The id that is picked arrives as {@link ProvisionRequest#groupId}.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if the parameters make no range. After any
   *     kind the request fails, and {@link #provision} is not called.
   */
  default Optional<GroupIdRange> groupIds(Parameters parameters) {
    return Optional.empty();
  }

  /**
   * Returns whether the back end holds anything under this request's name that {@link #abandon}
   * would remove. It changes nothing.
   *
   * <p>A name can come back, as when someone keeps a volume's data and later asks for a volume of
   * the same name. So Davit asks before its first try, and never abandons what was there already.
   * It calls {@link #provision} whatever the answer. It does not ask about a name that is made from
   * a new claim's UID.
   *
   * @throws StorageException {@link ErrorKind#UNSUPPORTED} if the plugin cannot tell, which is the
   *     default. Davit then goes on, and judges by the names that it has handed out and by those
   *     that the plugin's {@link Lister} reports.
   *     <p>{@link ErrorKind#UNAVAILABLE} if the back end cannot be seen, or {@link
   *     ErrorKind#DENIED} if it refuses the credentials. After these and any other kind the try
   *     fails without a call of {@link #provision}, and the next try asks again.
   */
  default boolean isNameTaken(ProvisionRequest request) {
    throw ErrorKind.UNSUPPORTED.error("this plugin cannot tell whether a name is taken");
  }

  /**
   * Creates the volume called {@code request.name()}, or finds the one an earlier try made.
   *
   * <p>Return the volume's real size. If that is below the requested size or above the caller's
   * limit, Davit fails the try with {@link ErrorKind#ALREADY_EXISTS}.
   *
   * @throws StorageException of a kind that decides whether the request is kept.
   *     <p>After these kinds Davit keeps the request, with all that it {@linkplain
   *     ProvisionRequest#remember remembers}, and a later try continues it:
   *     <ul>
   *       <li>{@link ErrorKind#UNAVAILABLE}: the back end cannot be reached.
   *       <li>{@link ErrorKind#BUSY}: it has other work, or is still making this volume.
   *       <li>{@link ErrorKind#DENIED}: it refuses the credentials.
   *       <li>{@link ErrorKind#OUTCOME_UNKNOWN}: it gave no answer, and may still make the volume.
   *     </ul>
   *     <p>After any other kind Davit calls {@link #abandon} at once, unless the name was taken
   *     before the first try. A later try then starts afresh.
   *     <ul>
   *       <li>{@link ErrorKind#INVALID}, {@link ErrorKind#UNSUPPORTED}: the request is wrong, or
   *           asks for what the back end cannot do.
   *       <li>{@link ErrorKind#OUT_OF_RANGE}: the back end offers no such size.
   *       <li>{@link ErrorKind#NO_ROOM}: it is full. In a cluster, a claim for which a node was
   *           chosen goes back to the scheduler.
   *       <li>{@link ErrorKind#NOT_FOUND}: something that the class names, such as a pool, does not
   *           exist.
   *       <li>{@link ErrorKind#ALREADY_EXISTS}: something different has the name. {@link #abandon}
   *           may follow even so, and must leave that alone.
   *       <li>{@link ErrorKind#FAILED}: the back end answered with any other error.
   *     </ul>
   */
  ProvisionResult provision(ProvisionRequest request);

  /**
   * Removes whatever an unfinished {@link #provision} of this request made, and creates nothing.
   * Succeeds if there is nothing.
   *
   * <p>Davit calls it when a try has failed for good, or when nobody wants the volume any more. If
   * a try went unanswered in the last 20 seconds, Davit keeps the request and abandons it once more
   * after that time, in case the back end has finished the volume meanwhile.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen, {@link
   *     ErrorKind#DENIED} if it refuses the credentials, or {@link ErrorKind#BUSY} if it is still
   *     making the volume. No kind counts as success, not even {@link ErrorKind#NOT_FOUND}: Davit
   *     keeps the request, and calls this method again before it provisions that request anew.
   */
  void abandon(ProvisionRequest request);

  /**
   * Deletes a volume and its data. Succeeds if it is gone. Davit has already checked that no claim,
   * attachment or mount that it knows of needs the volume.
   *
   * @throws StorageException {@link ErrorKind#IN_USE} if something still uses the volume. Throw it
   *     only before any data is removed, because Davit takes the volume to be whole and lets it be
   *     used again.
   *     <p>{@link ErrorKind#UNAVAILABLE} if the back end cannot be seen, which must never pass for
   *     "gone". {@link ErrorKind#DENIED} if it refuses the credentials, {@link ErrorKind#BUSY} if
   *     it has other work, {@link ErrorKind#FAILED} if it answered with an error, or {@link
   *     ErrorKind#OUTCOME_UNKNOWN} if it gave no answer. After these and any other kind, even
   *     {@link ErrorKind#NOT_FOUND}, the volume stays on record as being deleted, and a later try
   *     calls this method again.
   */
  void delete(VolumeRequest request);
}
