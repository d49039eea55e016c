package io.davit.api;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Why an operation failed. Exit codes, gRPC statuses and retries follow from it. Each method that a
 * plugin implements says what Davit does after each kind, and the {@linkplain io.davit.api
 * package's description} says who tries again.
 */
public enum ErrorKind {
  /** The input is wrong; repeating it cannot help. */
  INVALID,
  /** The plugin or back end cannot do this. */
  UNSUPPORTED,
  /** A size is outside what the back end offers. */
  OUT_OF_RANGE,
  /** Something that must exist does not. */
  NOT_FOUND,
  /** The name is taken by something different. */
  ALREADY_EXISTS,
  /** The volume must be released first. */
  IN_USE,
  /** Other work is in the way for now. */
  BUSY,
  /** Space or ids have run out. */
  NO_ROOM,
  /** Credentials or privileges are wrong or missing. */
  DENIED,
  /** The back end cannot be reached or seen. */
  UNAVAILABLE,
  /** It was tried and did not happen. */
  FAILED,
  /** It may have happened, or may still. */
  OUTCOME_UNKNOWN;

  /** Returns an error of this kind, with a message as {@link String#format} makes it. */
  public StorageException error(String format, @Nullable Object... arguments) {
    return new StorageException(this, String.format(Locale.ROOT, format, arguments));
  }
}
