package io.davit.core.internal.host;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets a host service find the call that it is working for. */
public final class CurrentCall {
  private static final Logger LOG = LoggerFactory.getLogger(CurrentCall.class);

  // One per runtime, so that two runtimes share nothing.
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<CallScope> current = new ThreadLocal<>();

  private final Duration defaultTimeout;

  CurrentCall(Duration defaultTimeout) {
    this.defaultTimeout = defaultTimeout;
  }

  /** On a plugin's own thread, each use of a service counts as a call with the default deadline. */
  public CallScope get() {
    CallScope call = current.get();
    return call != null ? call : new CallScope(defaultTimeout, LOG::info);
  }

  /** Returns nothing on a plugin's own thread, where no call ends to close it. */
  Optional<RecentTable> recentTable() {
    return Optional.ofNullable(current.get()).map(CallScope::recentTable);
  }

  /** Runs work for a call, which may have been made from inside another on this thread. */
  public <T> T during(CallScope call, Supplier<T> work) {
    CallScope outer = current.get();
    current.set(call);
    try {
      return work.get();
    } finally {
      if (outer == null) {
        current.remove();
      } else {
        current.set(outer);
      }
      call.recentTable().close();
    }
  }
}
