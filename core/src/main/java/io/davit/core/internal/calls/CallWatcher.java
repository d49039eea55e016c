package io.davit.core.internal.calls;

import io.davit.api.CopyInProgressException;
import java.util.Optional;
import java.util.function.Supplier;

/** Follows the calls that one thread makes to plugins, for a caller that rations its threads. */
public abstract class CallWatcher {
  private static final ThreadLocal<CallWatcher> OF_THREAD = new ThreadLocal<>();

  /** A call in a plugin. Any thread may use it. */
  public interface Call {
    /** Returns false for a call that only checks settings. */
    boolean asksBackEnd();

    /** Ends it now as its deadline would. */
    void cutShort();

    /** Returns whether its caller has given up on it, and it still has its thread. */
    boolean lingers();
  }

  protected abstract void began(Call call);

  /** The call that began last has returned to its caller, or thrown. */
  protected abstract void returned(boolean succeeded);

  /** Runs work, and follows the calls that it makes on this thread. */
  public final <T> T during(Supplier<T> work) {
    OF_THREAD.set(this);
    try {
      return work.get();
    } finally {
      OF_THREAD.remove();
    }
  }

  /** Waits for a call, and tells this thread's watcher of it. */
  public static <T> T follow(Call call, Supplier<T> await) {
    Optional<CallWatcher> watcher = Optional.ofNullable(OF_THREAD.get());
    watcher.ifPresent(present -> present.began(call));
    boolean succeeded = false;
    try {
      T result = await.get();
      succeeded = true;
      return result;
    } catch (CopyInProgressException progress) {
      // The back end has done its part of a long copy.
      succeeded = true;
      throw progress;
    } finally {
      if (watcher.isPresent()) {
        watcher.get().returned(succeeded);
      }
    }
  }
}
