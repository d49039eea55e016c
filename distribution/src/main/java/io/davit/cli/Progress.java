package io.davit.cli;

import io.davit.api.CopyInProgressException;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.DavitBuilder;
import io.davit.core.DavitListener;
import io.davit.core.OperationEvent;
import io.davit.core.ProgressEvent;
import io.davit.core.claims.Claims;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.moves.MoveProgress;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Prints a command's results and notes, and on a terminal shows what it is doing once that has
 * taken a second.
 */
final class Progress implements ClaimsListener, AutoCloseable {
  private static final String CLEAR_LINE = "\r\033[K";
  private static final int WIDEST_LINE = 79;

  private final PrintWriter out;
  private final PrintWriter err;
  private final ClaimsListener notices;
  private long began = System.nanoTime();
  private final AtomicInteger steps = new AtomicInteger();
  private final List<StorageException> failedSnapshots = new ArrayList<>();

  /** How far each unfinished copy has come, by what it makes or reads. */
  private final Map<String, ProgressEvent> copies = new ConcurrentHashMap<>();

  private final MoveDisplay copyDisplay = new MoveDisplay(this, "", System::nanoTime);
  private final @Nullable Timer timer;
  private String label;
  private String ownFigures = "";
  private boolean showing;
  private boolean closed;
  private Supplier<String> amount = () -> "";

  Progress(DavitCommand davit, String label) {
    this(davit, label, Output.TABLE);
  }

  /** With JSON or YAML, changes go to standard error, so that standard output can be parsed. */
  Progress(DavitCommand davit, String label, Output output) {
    out = output == Output.TABLE ? davit.out() : davit.err();
    err = davit.err();
    notices = davit.notices();
    this.label = label;
    timer = isTerminal() ? new Timer("davit-progress", true) : null;
    if (timer != null) {
      timer.schedule(
          new TimerTask() {
            @Override
            public void run() {
              draw();
            }
          },
          1000,
          250);
    }
  }

  /** Opens the catalog, with its changes and finished operations told here. */
  Claims open(DavitBuilder builder) {
    builder.listener(
        new DavitListener() {
          @Override
          public void operationProgressed(ProgressEvent event) {
            if (event.doneBytes().isPresent()) {
              copies.put(event.subject(), event);
            }
          }

          @Override
          public void operationEnded(OperationEvent event) {
            if (event.error().orElse(null) instanceof CopyInProgressException) {
              return;
            }
            copies.remove(event.subject());
            if (event.operation().changes()) {
              steps.incrementAndGet();
            }
          }
        });
    return Claims.open(builder, this);
  }

  /** Also shows how much has been streamed. */
  synchronized void follow(Supplier<String> streamed) {
    amount = () -> ", " + streamed.get();
  }

  /** Shows another step of the work, with figures in place of its elapsed time if there are any. */
  synchronized void show(String step, String figures) {
    if (!step.equals(label)) {
      label = step;
      began = System.nanoTime();
    }
    ownFigures = figures;
    steps.set(0);
  }

  /** Prints a line on standard error. */
  synchronized void tell(String line) {
    erase();
    err.println(line);
  }

  boolean isOnTerminal() {
    return timer != null;
  }

  /** Returns whether a step can be shown whole beside its elapsed time. */
  static boolean fits(String step) {
    return step.length() + " ... 1000 s".length() <= WIDEST_LINE;
  }

  @Override
  public synchronized void changed(String line) {
    erase();
    out.println(line);
  }

  @Override
  public synchronized void notice(String line) {
    erase();
    notices.notice(line);
  }

  @Override
  public void copying(MoveProgress step) {
    copyDisplay.progress(step);
  }

  @Override
  public synchronized void snapshotFailed(ObjectRef snapshot, StorageException problem) {
    failedSnapshots.add(problem);
  }

  synchronized List<StorageException> failedSnapshots() {
    return List.copyOf(failedSnapshots);
  }

  @Override
  public void close() {
    stop();
  }

  /** Clears the terminal's line for good, so that others can print. */
  synchronized void stop() {
    closed = true;
    if (timer != null) {
      timer.cancel();
    }
    erase();
  }

  private synchronized void draw() {
    if (!closed) {
      err.print(CLEAR_LINE + fitted(" ... " + (ownFigures.isEmpty() ? figures() : ownFigures)));
      err.flush();
      showing = true;
    }
  }

  private String figures() {
    int done = steps.get();
    return Duration.ofNanos(System.nanoTime() - began).toSeconds()
        + " s"
        + (done > 1 ? ", " + done + " done" : "")
        + (copies.isEmpty() ? amount.get() : copied(List.copyOf(copies.values())));
  }

  /** A line that wraps cannot be erased, so the label gives way to the figures. */
  private String fitted(String figures) {
    return label.substring(0, Math.max(0, Math.min(label.length(), WIDEST_LINE - figures.length())))
        + figures;
  }

  /** Returns the sum of the copies' figures; empty text if there are none. */
  private static String copied(List<ProgressEvent> events) {
    if (events.isEmpty()) {
      return "";
    }
    long done = events.stream().mapToLong(event -> event.doneBytes().orElse(0)).sum();
    long total = events.stream().mapToLong(event -> event.totalBytes().orElse(0)).sum();
    boolean knowsTotal = events.stream().allMatch(event -> event.totalBytes().isPresent());
    return ", " + done / Sizes.MIB + (knowsTotal ? " of " + total / Sizes.MIB : "") + " MiB";
  }

  private void erase() {
    if (showing) {
      err.print(CLEAR_LINE);
      err.flush();
      showing = false;
    }
  }

  private static boolean isTerminal() {
    return isTerminal(2) && !"dumb".equals(System.getenv("TERM"));
  }

  /** Java can say only whether standard input and output are both terminals. */
  static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return device.startsWith("/dev/pts/")
          || device.startsWith("/dev/tty")
          || device.equals("/dev/console");
    } catch (IOException e) {
      return false;
    }
  }
}
