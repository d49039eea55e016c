package io.davit.standin.azure;

/** What happens to one request in place of its usual answer. */
public sealed interface Fault {
  /** An error in the API's own format; the work is not done. */
  record Refuse(int status, String code) implements Fault {}

  /** The work is done, and the answer is an error even so. */
  record FailAfterwards(int status, String code) implements Fault {}

  /** 429 with {@code Retry-After}. A client that comes back sooner is refused again. */
  record Throttle(int seconds) implements Fault {}

  /** The work is done, and this is sent as the answer. */
  record Garbage(int status, String body) implements Fault {}

  /** The work is done, and the connection is closed with no answer. */
  record LoseAnswer() implements Fault {}

  /** The work is done, and the answer never ends. */
  record Endless() implements Fault {}

  /** Nothing is done or answered. */
  record Hang() implements Fault {}
}
