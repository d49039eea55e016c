package io.davit.core.internal.migration;

import io.davit.api.StorageException;
import java.util.stream.Collectors;

/** Words an error as one line of a report. */
final class Reasons {
  private Reasons() {}

  static String of(StorageException error) {
    String text =
        error.getMessage() + error.detail().map(more -> " (" + more.strip() + ")").orElse("");
    return text.lines().map(String::strip).collect(Collectors.joining("; "));
  }
}
