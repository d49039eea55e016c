package io.davit.core.internal.routing;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.OperationEvent;
import io.davit.core.internal.host.Call;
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
public final class Calls {
  private static final Logger LOG = LoggerFactory.getLogger(Calls.class);

  /** Lets a host service that hits the deadline report it first, with more to say. */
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

  public Calls(
      PluginRegistry plugins,
      HostServices host,
      Consumer<OperationEvent> events,
      CallOptions options) {
    this.plugins = plugins;
    this.host = host;
    this.events = events;
    this.options = options;
  }

  public Calls with(CallOptions changed) {
    return new Calls(plugins, host, events, changed);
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
  public <T> T call(String plugin, Operation operation, String subject, Function<Step, T> work) {
    return call(plugin, operation, subject, Optional.empty(), work);
  }

  public <T> T call(
      String plugin,
      Operation operation,
      String subject,
      Optional<String> lock,
      Function<Step, T> work) {
    long began = System.nanoTime();
    LoadedPlugin target;
    Task<T> task;
    do {
      // A plugin that was just replaced refuses, and the next look finds its successor.
      target = plugins.get(plugin);
      Call call = new Call(options.timeout(), options.notices());
      task =
          new Task<>(
              new Step(target, call, options.secret().map(call::saw), host), operation, lock, work);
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
      String plugin, String handle, Operation operation, String subject, Function<Step, T> work) {
    String lock = Step.volumeLock(plugins.get(plugin).id(), handle);
    return call(plugin, operation, subject, Optional.of(lock), work);
  }

  public void runLocked(
      String plugin, String handle, Operation operation, String subject, Consumer<Step> work) {
    callLocked(plugin, handle, operation, subject, done(work));
  }

  public static Function<Step, Boolean> done(Consumer<Step> work) {
    return step -> {
      work.accept(step);
      return true;
    };
  }

  private static final class Task<T> {
    private final Step step;
    private final Operation operation;
    private final Optional<String> lock;
    private final FutureTask<T> future;

    /** Won by the worker once it has the lock, or by the caller when it gives up before that. */
    private final AtomicBoolean decided = new AtomicBoolean();

    Task(Step step, Operation operation, Optional<String> lock, Function<Step, T> work) {
      this.step = step;
      this.operation = operation;
      this.lock = lock;
      future = new FutureTask<>(() -> step.host().calls().during(step.call(), () -> execute(work)));
    }

    private T execute(Function<Step, T> work) {
      Supplier<T> body =
          () -> {
            if (!decided.compareAndSet(false, true)) {
              throw step.call().timedOut();
            }
            return requireNonNull(work.apply(step), "the plugin returned null");
          };
      try {
        return lock.isPresent() ? step.host().locks().call(lock.get(), body) : body.get();
      } catch (Throwable e) {
        StorageException error = Errors.forCaller(e, step, operation);
        if (error.kind() == ErrorKind.DENIED || error.kind() == ErrorKind.INVALID) {
          // The user's next move is to correct the Secret.
          step.call().secretsRead().forEach(ref -> step.host().secrets().invalidate(ref));
        }
        throw error;
      }
    }

    T await() {
      try {
        return future.get(step.call().remaining().plus(GRACE).toNanos(), TimeUnit.NANOSECONDS);
      } catch (ExecutionException e) {
        throw e.getCause() instanceof StorageException error
            ? error
            : Errors.forCaller(e, step, operation);
      } catch (TimeoutException e) {
        boolean neverBegan = decided.compareAndSet(false, true);
        future.cancel(true);
        throw neverBegan && lock.isPresent()
            ? FileLocks.busy(lock.get())
            : Errors.forCaller(step.call().timedOut(), step, operation);
      } catch (InterruptedException e) {
        future.cancel(true);
        throw Errors.forCaller(Call.interrupted(), step, operation);
      }
    }
  }
}
