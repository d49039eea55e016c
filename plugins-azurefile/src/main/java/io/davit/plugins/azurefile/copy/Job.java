package io.davit.plugins.azurefile.copy;

import io.davit.api.ErrorKind;
import io.davit.plugins.azurefile.model.Tree;
import io.davit.plugins.azurefile.model.TreeCopier;
import java.util.Optional;
import java.util.OptionalLong;

/** A file or directory that the walk has passed, and that is not yet whole. */
record Job(Stage stage, String path, long bytes, long doneBytes, int failures) {
  private static final int MOST_TRIES = 5;

  /** What is to be done next. A cursor stores the names. */
  enum Stage {
    START,
    POLL,
    RELAY,
    /** A directory's times are set last, because each write in it would change them. */
    DIRECTORY
  }

  Job(Stage stage, String path, long bytes) {
    this(stage, path, bytes, 0, 0);
  }

  boolean waitsFor(Job other) {
    return stage == Stage.DIRECTORY
        && other.stage != Stage.DIRECTORY
        && other.path.substring(0, Math.max(0, other.path.lastIndexOf('/'))).equals(path);
  }

  /** Takes one step, and returns what remains. */
  Optional<Job> advance(TreeCopier copier) {
    return switch (stage) {
      case START -> copier.canStart(path) ? after(copier.start(path, bytes)) : relay(copier);
      case POLL -> after(copier.poll(path));
      case RELAY -> relay(copier);
      case DIRECTORY -> {
        copier.finishDirectory(path);
        yield Optional.empty();
      }
    };
  }

  private Optional<Job> relay(TreeCopier copier) {
    OptionalLong next = copier.relay(path, doneBytes);
    return next.isEmpty()
        ? Optional.empty()
        : Optional.of(new Job(Stage.RELAY, path, bytes, next.getAsLong(), failures));
  }

  private Optional<Job> after(TreeCopier.Status status) {
    if (status instanceof TreeCopier.Pending pending) {
      return Optional.of(new Job(Stage.POLL, path, bytes, pending.doneBytes(), failures));
    }
    if (status instanceof TreeCopier.Broken broken) {
      if (failures + 1 == MOST_TRIES) {
        throw ErrorKind.FAILED
            .error("Azure failed %d times to copy %s", MOST_TRIES, Tree.shown(path))
            .withDetail(broken.reason());
      }
      return Optional.of(new Job(Stage.START, path, bytes, 0, failures + 1));
    }
    return Optional.empty();
  }
}
