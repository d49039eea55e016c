package io.davit.api;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A request whose time passes only by its pauses, which it records and does not take. */
public final class StubRequest implements Request {
  final List<Long> pausesInMillis = new ArrayList<>();
  private final Optional<SecretData> secret;
  private Duration remaining;

  public StubRequest(Duration remaining, Optional<SecretData> secret) {
    this.remaining = remaining;
    this.secret = secret;
  }

  @Override
  public Optional<SecretData> secret() {
    return secret;
  }

  @Override
  public Optional<ObjectRef> secretOrigin() {
    return Optional.empty();
  }

  @Override
  public Duration remaining() {
    return remaining;
  }

  @Override
  public void pause(Duration duration) {
    pausesInMillis.add(duration.toMillis());
    remaining = remaining.minus(duration);
  }

  @Override
  public void notice(String message) {}
}
