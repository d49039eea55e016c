package io.davit.csi;

import io.davit.api.ErrorKind;
import io.grpc.Status;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * One answer to a list call. A token holds the last key, so an entry that comes or goes meanwhile
 * shifts no other.
 *
 * @param nextToken empty on the last page
 */
record Page<T>(List<T> entries, String nextToken) {
  private static final String TOKEN_PREFIX = "after:";
  private static final int LARGEST = 1000;

  /**
   * Reads the page that a request asks for.
   *
   * @param reader returns up to so many entries after a key, in the order of their keys
   */
  static <T> Page<T> read(
      String token,
      int maxEntries,
      BiFunction<String, Integer, List<T>> reader,
      Function<T, String> key) {
    if (maxEntries < 0) {
      throw ErrorKind.INVALID.error("max_entries is negative");
    }
    if (!token.isEmpty() && !token.startsWith(TOKEN_PREFIX)) {
      throw Status.ABORTED
          .withDescription("starting_token is not one of ours: list from the start")
          .asRuntimeException();
    }
    int size = maxEntries == 0 ? LARGEST : Math.min(maxEntries, LARGEST);
    List<T> found =
        reader.apply(token.isEmpty() ? "" : token.substring(TOKEN_PREFIX.length()), size + 1);
    return found.size() > size
        ? new Page<>(found.subList(0, size), TOKEN_PREFIX + key.apply(found.get(size - 1)))
        : new Page<>(found, "");
  }
}
