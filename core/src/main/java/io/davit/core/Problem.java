package io.davit.core;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Something that a diagnosis found wrong. */
public final class Problem {
  /** What is wrong. Each constant says what the problem's subject is. More may be added. */
  public enum Kind {
    /** This process may not mount. The subject is the node's name. */
    NOT_PRIVILEGED,
    /** A plugin did not load. The subject is its id, or its file's name. */
    PLUGIN_FAILED,
    /** Several plugins claim one driver name or alias. The subject is the node's name. */
    PLUGIN_CONFLICT,
    /** A program that a plugin needs is not installed. The subject is the plugin's id. */
    MISSING_PROGRAM,
    /** A plugin's own check found a fault, or failed. The subject is the plugin's id. */
    PLUGIN_UNHEALTHY,
    /** A volume is staged but mounted nowhere. The subject is the volume's name. */
    STAGED_WITHOUT_TARGET,
    /** A mount does not work, or could not be checked. The subject is its target. */
    BROKEN_MOUNT,
    /** The catalog's file is damaged. The subject is {@code catalog}. */
    CATALOG_DAMAGED,
    /** Provisioning was cut short. The subject is the volume's name. */
    UNFINISHED_PROVISION,
    /** Growth was cut short. The subject is the claim, as {@code NAMESPACE/NAME}. */
    UNFINISHED_GROWTH,
    /** A deletion was cut short. The subject is the claim, the volume or the snapshot. */
    UNFINISHED_DELETE,
    /** A snapshot was begun, and neither finished nor abandoned. The subject is its name. */
    UNFINISHED_SNAPSHOT,
    /** A restore or a clone has not ended. The subject is the new volume's name. */
    UNFINISHED_COPY,
    /** A deletion waits for snapshots or copies. The subject is the claim or the volume. */
    WAITING_DELETE,
    /** A source is held for a copy that is on no record. The subject is the hold's file. */
    STRAY_HOLD,
    /** A file system may have been left frozen. The subject is the file that marks the freeze. */
    LEFT_FROZEN,
    /** A move is neither finished nor rolled back. The subject is the claim. */
    OPEN_MOVE,
    /** A mounted volume has lost a path to its disk. The subject is the volume's name. */
    LOST_PATH,
    /** None of the others. The subject may be empty. */
    OTHER
  }

  private final Kind kind;
  private final String subject;
  private final String message;

  private Problem(Kind kind, String subject, String message) {
    this.kind = Objects.requireNonNull(kind, "kind");
    this.subject = Objects.requireNonNull(subject, "subject");
    this.message = Objects.requireNonNull(message, "message");
  }

  public static Problem of(Kind kind, String subject, String message) {
    return new Problem(kind, subject, message);
  }

  public Kind kind() {
    return kind;
  }

  /** Returns what it is about; see {@link Kind}. */
  public String subject() {
    return subject;
  }

  /** Returns a sentence for people that stands alone. Its wording may change. */
  public String message() {
    return message;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Problem that
        && kind == that.kind
        && subject.equals(that.subject)
        && message.equals(that.message);
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, subject, message);
  }

  /** Returns the {@link #message}. */
  @Override
  public String toString() {
    return message;
  }
}
