package io.davit.api;

import java.util.List;

/**
 * Reports what a back end holds, so that {@code davit audit} can find leaked and lost volumes. Its
 * methods change nothing, and may run beside any other call. The {@linkplain io.davit.api package's
 * description} has the rules that hold for every error.
 */
public interface Lister {
  /**
   * Returns the volumes that this installation made where the class points. One of which only a
   * part is left is listed too, {@link ListedVolume#withDamage with its damage}.
   *
   * <p>Davit also lists before a first provision, if {@link Provisioner#isNameTaken} cannot tell.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen: never
   *     return an empty or partial list instead. {@link ErrorKind#DENIED} if it refuses the
   *     credentials, or {@link ErrorKind#UNSUPPORTED} if this class's back end cannot be listed.
   *     <p>An audit reports the class as unchecked after {@code UNSUPPORTED}, and as unreachable
   *     after any other kind. A provision fails after {@code UNAVAILABLE}, {@link ErrorKind#BUSY}
   *     and {@link ErrorKind#OUTCOME_UNKNOWN}, and goes on without the list after any other kind.
   */
  List<ListedVolume> list(ListRequest request);

  /**
   * Returns whether the back end has the volume. An audit asks about each recorded volume that no
   * list showed whole, and reports it as missing if the answer is false.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen: never
   *     return false instead. {@link ErrorKind#DENIED} if it refuses the credentials, or {@link
   *     ErrorKind#UNSUPPORTED} if this volume cannot be looked up. An audit reports the volume as
   *     unchecked after {@code UNSUPPORTED}, and as unreachable after any other kind.
   */
  boolean exists(VolumeRequest request);
}
