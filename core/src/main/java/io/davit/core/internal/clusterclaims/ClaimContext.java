package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.clustermoves.KubernetesMoveApi;
import io.davit.core.internal.clustermoves.LatestEvent;
import io.davit.core.internal.clustermoves.MoverSettings;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What every command on a cluster's claims works with.
 *
 * @param timeout of each wait
 */
public record ClaimContext(
    ClusterApi api, MoverSettings settings, Duration timeout, ClaimsListener listener) {
  /** Until then no cause is shown, since Kubernetes' are often out of date for a moment. */
  private static final Duration USUAL_WAIT = Duration.ofSeconds(5);

  private static final long LONGEST_PAUSE_MILLIS = 500;

  ClaimLookup lookup() {
    return new ClaimLookup(api);
  }

  String latestWarning(JsonNode object) {
    return LatestEvent.warning(new KubernetesMoveApi(api), object, reason -> true);
  }

  String latestEvent(JsonNode object) {
    return LatestEvent.about(new KubernetesMoveApi(api), object);
  }

  /**
   * Looks until there is a result, and notes each new cause of the delay.
   *
   * @param what the words after "waiting for"
   * @param cause gives empty text if none is known
   */
  <T> T await(String what, Supplier<Optional<T>> look, Supplier<String> cause) {
    long began = System.nanoTime();
    String shown = "";
    for (long millis = 20; ; millis = Math.min(2 * millis, LONGEST_PAUSE_MILLIS)) {
      Optional<T> result = look.get();
      if (result.isPresent()) {
        return result.get();
      }
      Duration spent = Duration.ofNanos(System.nanoTime() - began);
      boolean late = spent.compareTo(timeout) > 0;
      String why = late || spent.compareTo(USUAL_WAIT) > 0 ? cause.get() : "";
      String words = "waiting for " + what + (why.isEmpty() ? "" : " (" + why + ")");
      if (late) {
        throw ErrorKind.UNAVAILABLE.error("gave up after %d s of %s", timeout.toSeconds(), words);
      } else if (!why.isEmpty() && !why.equals(shown)) {
        shown = why;
        listener.notice(words);
      }
      try {
        Thread.sleep(millis);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw ErrorKind.FAILED.error("it was interrupted while %s", words);
      }
    }
  }
}
