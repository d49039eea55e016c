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

  /** Creates the volume called {@code request.name()}, or finds the one an earlier try made. */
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
