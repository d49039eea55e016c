package io.davit.api;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Pauses between tries that double up to a limit. Make one for each loop; it is not thread-safe.
 *
 * <pre>{@code
 * Backoff backoff = Backoff.jittered(request);
 * while (server.isBusy()) {
 *   backoff.pauseOr(ErrorKind.BUSY.error("the server is still busy"));
 * }
 * }</pre>
 */
public final class Backoff {
  private final Request request;
  private final Duration longest;
  private final boolean jittered;
  private Duration step;
  private Duration spent = Duration.ZERO;

  private Backoff(Request request, Duration first, Duration longest, boolean jittered) {
    if (first.toMillis() < 1 || first.compareTo(longest) > 0) {
      throw new IllegalArgumentException(
          "the first pause must be from 1 ms to the longest, %s, not %s".formatted(longest, first));
    }
    this.request = request;
    this.longest = longest;
    this.jittered = jittered;
    step = first;
  }

  /**
   * Returns pauses for a server that many calls share. They grow from 40 ms to 2 s, and each is cut
   * at random by up to half, so that calls which were refused together do not return together.
   */
  public static Backoff jittered(Request request) {
    return new Backoff(request, Duration.ofMillis(40), Duration.ofSeconds(2), true);
  }

  /** Returns pauses of exactly {@code first}, twice that, and so on up to {@code longest}. */
  public static Backoff doubling(Request request, Duration first, Duration longest) {
    return new Backoff(request, first, longest, false);
  }

  /**
   * Pauses, or throws the error that is being waited out if the deadline leaves less than twice the
   * pause. The caller so learns the cause, where a time-out would hide it.
   */
  public void pauseOr(StorageException error) {
    Duration pause = next();
    if (request.remaining().compareTo(pause.multipliedBy(2)) < 0) {
      throw error;
    }
    request.pause(pause);
  }

  /**
   * Pauses and returns true, unless the pauses so far add up to this total. The call's deadline
   * applies as in {@link Request#pause}.
   */
  public boolean pauseWithin(Duration total) {
    if (spent.compareTo(total) >= 0) {
      return false;
    }
    request.pause(next());
    return true;
  }

  /** Counts the next pause as taken and returns it, to weigh against one that a server asks for. */
  public Duration next() {
    long nanos = step.toNanos();
    Duration pause =
        jittered ? Duration.ofNanos(ThreadLocalRandom.current().nextLong(nanos / 2, nanos)) : step;
    Duration doubled = step.multipliedBy(2);
    step = doubled.compareTo(longest) < 0 ? doubled : longest;
    spent = spent.plus(pause);
    return pause;
  }
}
