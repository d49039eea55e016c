package io.davit.core.internal.objects;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import java.util.Optional;

/** What the commands on claims refuse in the catalog and in a cluster alike. */
public final class ClaimRefusals {
  private ClaimRefusals() {}

  /** Takes the class that it has; empty text for none. */
  public static StorageException otherClass(ObjectRef claim, String present) {
    return ErrorKind.INVALID.error(
        "%s exists with %s, which cannot change; give the new claim another name",
        Key.claim(claim), present.isEmpty() ? "no class" : "class " + present);
  }

  public static StorageException earlierSnapshot(ObjectRef claim, ObjectRef snapshot) {
    return ErrorKind.INVALID.error(
        "%s exists as a copy of an earlier %s; delete it, or give the new claim another name",
        Key.claim(claim), Key.snapshot(snapshot));
  }

  public static StorageException shrink(long from, long to) {
    return ErrorKind.INVALID.error(
        "a volume cannot shrink from %s to %s", Sizes.format(from), Sizes.format(to));
  }

  public static StorageException snapshotNameTaken(ObjectRef snapshot, ObjectRef claim) {
    return ErrorKind.ALREADY_EXISTS.error(
        "%s is not of %s; choose another name", Key.snapshot(snapshot), Key.claim(claim));
  }

  /** For a restore, with what to do instead. */
  public static StorageException strangeSnapshot(
      ObjectRef snapshot, Optional<ObjectRef> origin, String hint) {
    return ErrorKind.INVALID.error("%s; %s", takenOf(snapshot, origin), hint);
  }

  /** For an export. */
  public static StorageException strangeSnapshot(
      ObjectRef snapshot, Optional<ObjectRef> origin, ObjectRef claim) {
    return ErrorKind.INVALID.error("%s, not of %s", takenOf(snapshot, origin), Key.claim(claim));
  }

  private static String takenOf(ObjectRef snapshot, Optional<ObjectRef> origin) {
    return "%s was taken of %s"
        .formatted(
            Key.snapshot(snapshot),
            origin.map(other -> Key.claim(other).toString()).orElse("another volume"));
  }
}
