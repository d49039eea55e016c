package io.davit.api;

import java.util.Optional;

/** Creates and deletes volumes. */
public interface Provisioner {
  /** Checks the rules that span several parameters, without contacting anything. */
  default void validate(Parameters parameters) {}

  /** Returns the ids from which each volume of such a class gets a group of its own, if any. */
  default Optional<GroupIdRange> groupIds(Parameters parameters) {
    return Optional.empty();
  }

  /**
   * Returns whether the back end holds anything under this request's name that {@link #abandon}
   * would remove. It changes nothing.
   *
   * <p>A name can come back, as when someone keeps a volume's data and later asks for a volume of
   * the same name. So Davit asks before its first try, and never abandons what was there already.
   * It does not ask about a name that is made from a new claim's UID.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen, or
   *     {@link ErrorKind#UNSUPPORTED} if the plugin cannot tell. Davit then goes by the names that
   *     it has handed out, and by those that the plugin's {@link Lister} reports.
   */
  default boolean isNameTaken(ProvisionRequest request) {
    throw ErrorKind.UNSUPPORTED.error("this plugin cannot tell whether a name is taken");
  }

  /**
   * Creates the volume called {@code request.name()}, or finds the one an earlier try made.
   *
   * @throws StorageException after {@link ErrorKind#UNAVAILABLE}, {@link ErrorKind#BUSY}, {@link
   *     ErrorKind#DENIED} and {@link ErrorKind#OUTCOME_UNKNOWN}, Davit keeps the request for
   *     another try. After any other kind it calls {@link #abandon}, unless the name was taken
   *     before the first try.
   */
  ProvisionResult provision(ProvisionRequest request);

  /**
   * Removes whatever an unfinished {@link #provision} of this request made, and creates nothing.
   * Succeeds if there is nothing.
   */
  void abandon(ProvisionRequest request);

  /**
   * Deletes a volume and its data. Succeeds if it is gone, but a back end that cannot be seen is
   * {@link ErrorKind#UNAVAILABLE}.
   */
  void delete(VolumeRequest request);
}
