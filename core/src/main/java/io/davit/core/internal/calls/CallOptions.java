package io.davit.core.internal.calls;

import io.davit.api.SecretData;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** What a view of the runtime adds to each of its calls. */
public record CallOptions(Duration timeout, Optional<SecretData> secret, Consumer<String> notices) {
  public CallOptions withTimeout(Duration changed) {
    return new CallOptions(changed, secret, notices);
  }
}
