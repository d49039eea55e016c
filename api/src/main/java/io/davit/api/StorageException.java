package io.davit.api;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A failed operation. Tenants may read its message, so what a server said belongs in {@link
 * #detail}, which only operators see.
 *
 * <p>Act on the {@link #kind}. The copies that its methods return are of this class, as is what a
 * caller gets when a plugin throws a subclass other than {@link CopyInProgressException}.
 */
public class StorageException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final ErrorKind kind;
  private final @Nullable String detail;

  public StorageException(ErrorKind kind, String message) {
    this(kind, message, null, null);
  }

  private StorageException(
      ErrorKind kind, String message, @Nullable String detail, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
    this.detail = detail;
  }

  public final ErrorKind kind() {
    return kind;
  }

  @Override
  public final String getMessage() {
    return String.valueOf(super.getMessage());
  }

  public final Optional<String> detail() {
    return Optional.ofNullable(detail);
  }

  /** Returns a copy with text for the operator, such as a server's reply. */
  public final StorageException withDetail(String text) {
    return new StorageException(kind, getMessage(), text, getCause());
  }

  /** Returns a copy with a cause. */
  public final StorageException withCause(Throwable cause) {
    return new StorageException(kind, getMessage(), detail, cause);
  }

  /** Returns a copy whose message starts with where it happened, such as a file or a field. */
  public final StorageException in(String place) {
    StorageException placed =
        new StorageException(kind, place + ": " + getMessage(), detail, getCause());
    placed.setStackTrace(getStackTrace());
    return placed;
  }
}
