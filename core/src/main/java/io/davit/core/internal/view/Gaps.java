package io.davit.core.internal.view;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.kubernetes.ClusterView;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Supplier;

/** Collects what could not be seen. Thread-safe. */
final class Gaps {
  private record Partial<T>(List<T> items, List<String> gaps) implements ClusterView.Survey<T> {}

  private final Set<String> sentences = new ConcurrentSkipListSet<>();

  /** Returns empty if a right is missing. Any other failure is passed on. */
  <T> Optional<T> ifAllowed(Supplier<T> read) {
    try {
      return Optional.of(read.get());
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      add(describe(e));
      return Optional.empty();
    }
  }

  /** The API server's own words name the account, the verb and the kind. */
  static String describe(StorageException error) {
    return error.getMessage().replaceFirst(" \\(by RBAC[^)]*\\)", "")
        + error.detail().map(detail -> " (" + detail.strip() + ")").orElse("");
  }

  void add(String sentence) {
    sentences.add(sentence);
  }

  List<String> list() {
    return List.copyOf(sentences);
  }

  <T> ClusterView.Survey<T> beside(List<T> items) {
    return new Partial<>(List.copyOf(items), list());
  }
}
