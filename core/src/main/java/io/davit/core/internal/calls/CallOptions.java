package io.davit.core.internal.calls;

import io.davit.api.SecretData;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** What a view of the runtime adds to each of its calls. */
public record CallOptions(Duration timeout, Optional<SecretData> secret, Consumer<String> notices) {
  /** Returns the time-out, or a limit if that is shorter. */
  public Duration timeoutWithin(Duration limit) {
    return timeout.compareTo(limit) < 0 ? timeout : limit;
  }

  public CallOptions withTimeout(Duration changed) {
    return new CallOptions(changed, secret, notices);
  }
}
