package io.davit.core.internal.calls;

import io.davit.api.StorageException;
import io.davit.core.DavitListener;
import io.davit.core.Operation;
import io.davit.core.OperationEvent;
import io.davit.core.ProgressEvent;
import io.davit.core.internal.host.CallScope;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a listener of one call's start, progress and end.
 *
 * <p>A caller that gives up never waits for a listener that is still hearing a step, since that may
 * need a lock which the caller holds. The step's thread tells the end afterwards.
 */
final class CallEvents {
  private static final Logger LOG = LoggerFactory.getLogger(CallEvents.class);

  // Random, because one listener may hear several runtimes.
  private final String id = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
  private final long began;
  private final DavitListener listener;
  private final Operation operation;
  private final String pluginId;
  private final Subject subject;

  /** False before the start and after the end, so that a call that overruns is heard no more. */
  private boolean open;

  private int stepsBeingTold;
  private Optional<Event> untoldEnd = Optional.empty();

  CallEvents(
      DavitListener listener, Operation operation, String pluginId, Subject subject, long began) {
    this.listener = listener;
    this.operation = operation;
    this.pluginId = pluginId;
    this.subject = subject;
    this.began = began;
  }

  void start() {
    if (operation != Operation.VALIDATE) {
      synchronized (this) {
        open = true;
      }
      listener.operationStarted(new Event(Optional.empty()));
    }
  }

  void progress(CallScope.Step step) {
    synchronized (this) {
      if (!open) {
        return;
      }
      stepsBeingTold++;
    }
    try {
      listener.operationProgressed(new Progressed(step));
    } finally {
      synchronized (this) {
        stepsBeingTold--;
      }
      takeEndIfDue().ifPresent(this::tellEnd);
    }
  }

  void end(Optional<StorageException> error) {
    synchronized (this) {
      if (open) {
        open = false;
        untoldEnd = Optional.of(new Event(error));
      }
    }
    takeEndIfDue().ifPresent(this::tellEnd);
  }

  private synchronized Optional<Event> takeEndIfDue() {
    if (stepsBeingTold > 0) {
      return Optional.empty();
    }
    Optional<Event> due = untoldEnd;
    untoldEnd = Optional.empty();
    return due;
  }

  private void tellEnd(Event event) {
    LOG.debug(
        "{} {} {}: {} in {} ms",
        pluginId,
        operation,
        subject.text(),
        event.error().map(e -> e.kind() + " " + e.getMessage()).orElse("done"),
        event.duration().toMillis());
    listener.operationEnded(event);
  }

  private class Event implements OperationEvent {
    private final Duration duration = Duration.ofNanos(System.nanoTime() - began);
    private final Optional<StorageException> error;

    Event(Optional<StorageException> error) {
      this.error = error;
    }

    @Override
    public String id() {
      return id;
    }

    @Override
    public Operation operation() {
      return operation;
    }

    @Override
    public String pluginId() {
      return pluginId;
    }

    @Override
    public String subject() {
      return subject.text();
    }

    @Override
    public Optional<String> volumeName() {
      return subject.volumeName();
    }

    @Override
    public Duration duration() {
      return duration;
    }

    @Override
    public Optional<StorageException> error() {
      return error;
    }

    @Override
    public String toString() {
      return "%s %s %s (%s)%s"
          .formatted(
              pluginId, operation, subject(), id, error.map(e -> ": " + e.getMessage()).orElse(""));
    }
  }

  private final class Progressed extends Event implements ProgressEvent {
    private final CallScope.Step step;

    Progressed(CallScope.Step step) {
      super(Optional.empty());
      this.step = step;
    }

    @Override
    public String step() {
      return step.text();
    }

    @Override
    public OptionalLong doneBytes() {
      return step.doneBytes();
    }

    @Override
    public OptionalLong totalBytes() {
      return step.totalBytes();
    }

    @Override
    public String toString() {
      return super.toString() + ": " + step();
    }
  }
}
