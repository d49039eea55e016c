package io.davit.core.internal.calls;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.DavitListener;
import io.davit.core.Operation;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.loading.LoadedPlugin;
import io.davit.core.internal.loading.PluginRegistry;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs a call on a thread of its plugin, while the caller waits for the deadline. A call that
 * overruns is interrupted and reported as "outcome unknown", but keeps its lock until it really
 * ends: a retry never runs beside it.
 */
public final class PluginInvoker {
  /** Extra wait past the deadline, so that a host service's more specific time-out error wins. */
  private static final Duration GRACE = Duration.ofMillis(500);

  /** What all views of one runtime have in common. */
  private record Shared(
      PluginRegistry plugins,
      HostServices host,
      DavitListener listener,
      CallLimit limit,
      BackgroundCalls background,
      Map<String, PromiseTally> promises) {}

  private final Shared shared;
  private final CallOptions options;

  public PluginInvoker(
      PluginRegistry plugins,
      HostServices host,
      DavitListener listener,
      OptionalInt maxCallsPerPlugin,
      CallOptions options) {
    this(
        new Shared(
            plugins,
            host,
            listener,
            new CallLimit(maxCallsPerPlugin),
            new BackgroundCalls(maxCallsPerPlugin),
            new ConcurrentHashMap<>()),
        options);
  }

  private PluginInvoker(Shared shared, CallOptions options) {
    this.shared = shared;
    this.options = options;
  }

  public PluginInvoker with(CallOptions changed) {
    return new PluginInvoker(shared, changed);
  }

  /** Returns a view for calls that nobody asked for, of which no listener or meter hears. */
  public PluginInvoker unheard() {
    return new PluginInvoker(
        new Shared(
            plugins(),
            host(),
            new DavitListener() {},
            shared.limit(),
            background(),
            shared.promises()),
        options);
  }

  public CallOptions options() {
    return options;
  }

  public PluginRegistry plugins() {
    return shared.plugins();
  }

  public HostServices host() {
    return shared.host();
  }

  public BackgroundCalls background() {
    return shared.background();
  }

  public PromiseTally promises(String pluginId) {
    return shared.promises().computeIfAbsent(pluginId, id -> new PromiseTally(host().caches()));
  }

  /** Makes a call that needs no lock. */
  public <T> T call(
      String plugin, Operation operation, Subject subject, Function<PluginCall, T> work) {
    return call(plugin, operation, subject, Optional.empty(), work);
  }

  public <T> T call(
      String plugin,
      Operation operation,
      Subject subject,
      Optional<String> lock,
      Function<PluginCall, T> work) {
    boolean asksBackEnd = operation != Operation.VALIDATE;
    boolean limited = asksBackEnd && shared.limit().applies();
    return invoke(plugin, subject, new Plan<>(operation, lock, asksBackEnd, limited, work));
  }

  /** Makes an inspection that runs none of the plugin's code, and so waits for no other call. */
  public <T> T probe(String plugin, Subject subject, Function<PluginCall, T> work) {
    return invoke(
        plugin, subject, new Plan<>(Operation.INSPECT, Optional.empty(), false, false, work));
  }

  /** Makes a call under the lock of one volume of that plugin. */
  public <T> T callLocked(
      String plugin,
      String handle,
      Operation operation,
      Subject subject,
      Function<PluginCall, T> work) {
    return call(plugin, operation, subject, volumeLock(plugin, handle), work);
  }

  public void runLocked(
      String plugin,
      String handle,
      Operation operation,
      Subject subject,
      Consumer<PluginCall> work) {
    callLocked(plugin, handle, operation, subject, done(work));
  }

  /** Calls the plugin that mounts a volume, under the volume's lock. */
  public void runLocked(Volume volume, Operation operation, Consumer<PluginCall> work) {
    runLocked(volume.driver(), volume.handle(), operation, Subject.volume(volume.name()), work);
  }

  /**
   * Calls the plugin that made a volume. The lock is the mounting plugin's, so that a delete and a
   * mount exclude each other.
   */
  public <T> T callProvisioner(Volume volume, Operation operation, Function<PluginCall, T> work) {
    return call(
        Provisioners.provisionerOf(volume),
        operation,
        Subject.volume(volume.name()),
        volumeLock(volume.driver(), volume.handle()),
        work);
  }

  /** Runs work of the runtime's own under a lock, for which it waits no longer than a call may. */
  public <T> T underLock(String lock, Supplier<T> work) {
    CallScope scope = new CallScope(options.timeout(), options.notices());
    return host().calls().during(scope, () -> host().locks().call(lock, work));
  }

  public static Function<PluginCall, Boolean> done(Consumer<PluginCall> work) {
    return call -> {
      work.accept(call);
      return true;
    };
  }

  private Optional<String> volumeLock(String plugin, String handle) {
    return Optional.of(PluginCall.volumeLock(plugins().get(plugin).id(), handle));
  }

  private <T> T invoke(String plugin, Subject subject, Plan<T> plan) {
    long began = System.nanoTime();
    LoadedPlugin target = plugins().get(plugin);
    CallEvents events =
        new CallEvents(shared.listener(), plan.operation(), target.id(), subject, began);
    events.start();
    Optional<StorageException> error = Optional.empty();
    try {
      while (true) {
        CallScope scope = new CallScope(options.timeout(), options.notices(), events::progress);
        PluginCall call = new PluginCall(target, scope, options.secret().map(scope::saw), host());
        Task<T> task = new Task<>(call, plan, shared.limit());
        if (target.tryStart(task::run)) {
          return CallWatcher.follow(task, task::await);
        }
        // A plugin that was just replaced refuses, and the next look finds its successor.
        target = plugins().get(plugin);
      }
    } catch (StorageException e) {
      error = Optional.of(e);
      throw e;
    } finally {
      events.end(error);
    }
  }

  /** What a call does, and what it must wait for: a lock, and a place under the limit. */
  private record Plan<T>(
      Operation operation,
      Optional<String> lock,
      boolean asksBackEnd,
      boolean limited,
      Function<PluginCall, T> work) {}

  private static final class Task<T> implements CallWatcher.Call {
    private final PluginCall call;
    private final Plan<T> plan;
    private final FutureTask<T> future;

    /**
     * Set by the worker once it has its lock and its place, or by whoever gives up waiting. If that
     * comes first, the work never starts.
     */
    private final AtomicBoolean decided = new AtomicBoolean();

    private volatile boolean ended;

    Task(PluginCall call, Plan<T> plan, CallLimit limit) {
      this.call = call;
      this.plan = plan;
      future = new FutureTask<>(() -> execute(limit));
    }

    void run() {
      try {
        future.run();
      } finally {
        ended = true;
      }
    }

    @Override
    public boolean asksBackEnd() {
      return plan.asksBackEnd();
    }

    @Override
    public void cutShort() {
      future.cancel(true);
    }

    @Override
    public boolean lingers() {
      return future.isCancelled() && !ended;
    }

    private T execute(CallLimit limit) {
      try {
        return plan.limited()
            ? limit.run(call, plan.lock(), this::work)
            : limit.runWithoutPlace(call, plan.lock(), this::work);
      } catch (Throwable e) {
        StorageException error = forCaller(e);
        if (error.kind() == ErrorKind.DENIED || error.kind() == ErrorKind.INVALID) {
          // Drop the cached Secrets, so that a retry sees the user's correction at once.
          call.scope().secretsRead().forEach(ref -> call.host().secrets().invalidate(ref));
          error = call.scope().withSecretNamed(error);
        }
        throw error.kind() == ErrorKind.OUTCOME_UNKNOWN && !decided.get() ? neverBegan() : error;
      }
    }

    private T work() {
      if (!decided.compareAndSet(false, true)) {
        throw neverBegan();
      }
      return requireNonNull(plan.work().apply(call), "the plugin returned null");
    }

    T await() {
      try {
        return future.get(call.scope().remaining().plus(GRACE).toNanos(), TimeUnit.NANOSECONDS);
      } catch (ExecutionException e) {
        throw e.getCause() instanceof StorageException error ? error : forCaller(e);
      } catch (TimeoutException e) {
        throw giveUp(call.scope().timedOut());
      } catch (CancellationException e) {
        throw giveUp(
            ErrorKind.OUTCOME_UNKNOWN.error(
                "no answer yet, and work for other classes needed its place"));
      } catch (InterruptedException e) {
        throw giveUp(CallScope.interrupted());
      }
    }

    private StorageException giveUp(StorageException ifBegun) {
      boolean begun = !decided.compareAndSet(false, true);
      future.cancel(true);
      return begun ? forCaller(ifBegun) : neverBegan();
    }

    private StorageException neverBegan() {
      return ErrorKind.BUSY.error(
          "it was still waiting for %s, so it never began: try again",
          plan.lock().orElse("plugin " + call.plugin().id()));
    }

    private StorageException forCaller(Throwable thrown) {
      return Errors.forCaller(thrown, call, plan.operation());
    }
  }
}
