package io.davit.api;

import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;

/**
 * Reports how full a back end is. Its methods change nothing, and may run beside any other call.
 * The {@linkplain io.davit.api package's description} has the rules that hold for every error.
 */
public interface CapacityReporter {
  /**
   * Limits what a thin pool promises. A plugin only declares this parameter, and implements {@link
   * #thinPoolFor} and {@link #thinPoolOf}. Davit enforces it.
   */
  Parameter<BigDecimal> OVERCOMMIT =
      Parameter.of("overcommit", "number", CapacityReporter::parseMultiple)
          .withHelp(
              "How much a pool may promise to its volumes, as a multiple of its size, such as 1 or 1.5. Without it there is no limit.");

  /**
   * Returns the pools in which a class would put a new volume.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen, {@link
   *     ErrorKind#DENIED} if it refuses the credentials, or {@link ErrorKind#UNSUPPORTED} if this
   *     class's back end cannot tell. After any kind Davit shows the room as unknown.
   */
  List<Pool> pools(PoolRequest request);

  /**
   * Returns the thin pool that a volume is about to be made in; empty if its pool is not thin. The
   * promised bytes leave out whatever an earlier try has made under the request's name.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE}, or another kind as {@link #pools} does.
   *     If the class sets {@link #OVERCOMMIT}, the provision fails with that error.
   */
  default Optional<Pool> thinPoolFor(ProvisionRequest request) {
    return Optional.empty();
  }

  /**
   * Returns the thin pool of a volume that is about to grow; empty if its pool is not thin. The
   * promised bytes leave out this volume.
   *
   * @throws StorageException {@link ErrorKind#NOT_FOUND} if the volume is gone; otherwise as {@link
   *     #thinPoolFor} does
   */
  default Optional<Pool> thinPoolOf(VolumeRequest request) {
    return Optional.empty();
  }

  private static BigDecimal parseMultiple(String text) {
    String digits = text.strip();
    if (!digits.matches("\\d{1,4}(\\.\\d{1,4})?") || new BigDecimal(digits).signum() == 0) {
      throw ErrorKind.INVALID.error("\"%s\" is not a multiple above zero, such as 1 or 1.5", text);
    }
    return new BigDecimal(digits);
  }
}
