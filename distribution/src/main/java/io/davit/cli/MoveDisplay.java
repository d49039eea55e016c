package io.davit.cli;

import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MoveProgress;
import java.time.Duration;
import java.util.StringJoiner;
import java.util.function.LongSupplier;

/** Shows how one move goes: in place on a terminal, and elsewhere as a line now and then. */
final class MoveDisplay implements MoveListener {
  private static final Duration BETWEEN_LINES = Duration.ofSeconds(30);

  private final Progress progress;
  private final String prefix;
  private final LongSupplier nanoTime;
  private String lastStep = "";
  private long lastLineAt;

  MoveDisplay(Progress progress, String prefix, LongSupplier nanoTime) {
    this.progress = progress;
    this.prefix = prefix;
    this.nanoTime = nanoTime;
  }

  @Override
  public void changed(String line) {
    progress.changed(Sections.printable(line));
  }

  @Override
  public void notice(String line) {
    progress.notice(Sections.printable(line));
  }

  @Override
  public synchronized void progress(MoveProgress now) {
    String step = Sections.printable(prefix + now.claim() + ": " + now.step());
    String figures = figures(now);
    progress.show(step, figures);
    long time = nanoTime.getAsLong();
    boolean isNew = !step.equals(lastStep);
    // A terminal's line is cut short, and a wait's last words say what the user has to do.
    boolean isDue =
        progress.isOnTerminal()
            ? isNew && !Progress.fits(step)
            : isNew || time - lastLineAt >= BETWEEN_LINES.toNanos();
    lastStep = step;
    if (isDue) {
      progress.tell(figures.isEmpty() ? step : step + ", " + figures);
      lastLineAt = time;
    }
  }

  /** Returns text such as "1.2Gi of 4Gi, 80Mi/s, 35s left". */
  private static String figures(MoveProgress now) {
    StringJoiner text = new StringJoiner(", ");
    if (now.doneBytes().orElse(0) > 0) {
      long total = now.totalBytes().orElse(0);
      text.add(
          Amounts.bytes(now.doneBytes().orElseThrow())
              + (total > 0 ? " of " + Amounts.bytes(total) : ""));
      now.bytesPerSecond().ifPresent(rate -> text.add(Amounts.bytes(rate) + "/s"));
      now.timeLeft()
          .filter(left -> left.toSeconds() > 0)
          .ifPresent(left -> text.add(Amounts.time(left) + " left"));
    }
    return text.toString();
  }
}
