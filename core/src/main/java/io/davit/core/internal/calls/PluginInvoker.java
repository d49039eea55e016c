package io.davit.core.internal.calls;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.OperationEvent;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.FileLocks;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.loading.LoadedPlugin;
import io.davit.core.internal.loading.PluginRegistry;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a call on a thread of its plugin, while the caller waits for the deadline. A call that
 * overruns is interrupted and reported as "outcome unknown", but keeps its lock until it really
 * ends: a retry never runs beside it.
 */
public final class PluginInvoker {
  private static final Logger LOG = LoggerFactory.getLogger(PluginInvoker.class);

  /** Extra wait past the deadline, so that a host service's more specific time-out error wins. */
  private static final Duration GRACE = Duration.ofMillis(500);

  private final PluginRegistry plugins;
  private final HostServices host;
  private final Consumer<OperationEvent> events;
  private final CallOptions options;

  private record Ended(
      Operation operation,
      String pluginId,
      String subject,
      Duration duration,
      Optional<StorageException> error)
      implements OperationEvent {}

  public PluginInvoker(
      PluginRegistry plugins,
      HostServices host,
      Consumer<OperationEvent> events,
      CallOptions options) {
    this.plugins = plugins;
    this.host = host;
    this.events = events;
    this.options = options;
  }

  public PluginInvoker with(CallOptions changed) {
    return new PluginInvoker(plugins, host, events, changed);
  }

  public CallOptions options() {
    return options;
  }

  public PluginRegistry plugins() {
    return plugins;
  }

  public HostServices host() {
    return host;
  }

  /** Makes a call that needs no lock. */
  public <T> T call(
      String plugin, Operation operation, String subject, Function<PluginCall, T> work) {
    return call(plugin, operation, subject, Optional.empty(), work);
  }

  public <T> T call(
      String plugin,
      Operation operation,
      String subject,
      Optional<String> lock,
      Function<PluginCall, T> work) {
    long began = System.nanoTime();
    LoadedPlugin target;
    Task<T> task;
    do {
      // A plugin that was just replaced refuses, and the next look finds its successor.
      target = plugins.get(plugin);
      CallScope scope = new CallScope(options.timeout(), options.notices());
      task =
          new Task<>(
              new PluginCall(target, scope, options.secret().map(scope::saw), host),
              operation,
              lock,
              work);
    } while (!target.tryStart(task.future));
    Optional<StorageException> error = Optional.empty();
    try {
      return task.await();
    } catch (StorageException e) {
      error = Optional.of(e);
      throw e;
    } finally {
      if (operation != Operation.VALIDATE) {
        Duration took = Duration.ofNanos(System.nanoTime() - began);
        LOG.debug(
            "{} {} {}: {} in {} ms",
            target.id(),
            operation,
            subject,
            error.map(e -> e.kind() + " " + e.getMessage()).orElse("done"),
            took.toMillis());
        events.accept(new Ended(operation, target.id(), subject, took, error));
      }
    }
  }

  /** Makes a call under the lock of one volume of that plugin. */
  public <T> T callLocked(
      String plugin,
      String handle,
      Operation operation,
      String subject,
      Function<PluginCall, T> work) {
    String lock = PluginCall.volumeLock(plugins.get(plugin).id(), handle);
    return call(plugin, operation, subject, Optional.of(lock), work);
  }

  public void runLocked(
      String plugin,
      String handle,
      Operation operation,
      String subject,
      Consumer<PluginCall> work) {
    callLocked(plugin, handle, operation, subject, done(work));
  }

  public static Function<PluginCall, Boolean> done(Consumer<PluginCall> work) {
    return call -> {
      work.accept(call);
      return true;
    };
  }

  private static final class Task<T> {
    private final PluginCall call;
    private final Operation operation;
    private final Optional<String> lock;
    private final FutureTask<T> future;

    /**
     * Set by the worker once it has the lock, or by the caller on time-out. If the caller is first,
     * the work never starts.
     */
    private final AtomicBoolean decided = new AtomicBoolean();

    Task(
        PluginCall call, Operation operation, Optional<String> lock, Function<PluginCall, T> work) {
      this.call = call;
      this.operation = operation;
      this.lock = lock;
      future =
          new FutureTask<>(() -> call.host().calls().during(call.scope(), () -> execute(work)));
    }

    private T execute(Function<PluginCall, T> work) {
      Supplier<T> body =
          () -> {
            if (!decided.compareAndSet(false, true)) {
              throw call.scope().timedOut();
            }
            return requireNonNull(work.apply(call), "the plugin returned null");
          };
      try {
        return lock.isPresent() ? call.host().locks().call(lock.get(), body) : body.get();
      } catch (Throwable e) {
        StorageException error = Errors.forCaller(e, call, operation);
        if (error.kind() == ErrorKind.DENIED || error.kind() == ErrorKind.INVALID) {
          // Drop the cached Secrets, so that a retry sees the user's correction at once.
          call.scope().secretsRead().forEach(ref -> call.host().secrets().invalidate(ref));
        }
        throw error;
      }
    }

    T await() {
      try {
        return future.get(call.scope().remaining().plus(GRACE).toNanos(), TimeUnit.NANOSECONDS);
      } catch (ExecutionException e) {
        throw e.getCause() instanceof StorageException error
            ? error
            : Errors.forCaller(e, call, operation);
      } catch (TimeoutException e) {
        boolean neverBegan = decided.compareAndSet(false, true);
        future.cancel(true);
        throw neverBegan && lock.isPresent()
            ? FileLocks.busy(lock.get())
            : Errors.forCaller(call.scope().timedOut(), call, operation);
      } catch (InterruptedException e) {
        future.cancel(true);
        throw Errors.forCaller(CallScope.interrupted(), call, operation);
      }
    }
  }
}
