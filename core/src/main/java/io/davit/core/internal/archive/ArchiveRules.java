package io.davit.core.internal.archive;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.claims.ImportOptions;
import io.davit.core.claims.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The rules of one claim's export or import, wherever its volume is mounted. */
public record ArchiveRules(ObjectRef claim, Consumer<String> notices) {
  private static final String GO_ON = "repeat it with --restart, which erases the volume first";

  /** Does what {@link VolumeContent#writeTo} does. */
  public interface Export {
    boolean run() throws IOException;
  }

  /**
   * Runs an export, and notes if it is not one point in time.
   *
   * @param writer looks for one, and returns words such as "mounted at /srv"
   */
  public void export(Supplier<Optional<String>> writer, Export export) throws IOException {
    Optional<String> before = writer.get();
    before.ifPresent(user -> notOnePointInTime("is " + user));
    boolean steady = export.run();
    if (before.isEmpty()) {
      writer
          .get()
          .map(user -> "is " + user)
          .or(() -> steady ? Optional.empty() : Optional.of("changed while it was read"))
          .ifPresent(this::notOnePointInTime);
    }
  }

  public void checkImport(boolean readOnly, VolumeMode mode, ImportOptions options) {
    if (readOnly) {
      throw new InputException(ErrorKind.INVALID, "claim " + claim + " can only be read");
    }
    if (options.rawSizeBytes().isPresent() && mode != VolumeMode.BLOCK) {
      throw new InputException(
          ErrorKind.INVALID, "a raw size is given, but claim " + claim + " holds files");
    }
  }

  public static StreamStart checkedStart(InputStream in, VolumeContent content) throws IOException {
    try {
      StreamStart start = new StreamStart(in);
      content.requireKind(start);
      return start;
    } catch (StorageException refusal) {
      throw new InputException(refusal);
    }
  }

  /** Takes words such as "mounted at /srv". */
  public StorageException notAlone(String user) {
    return ErrorKind.IN_USE.error(
        "claim %s is %s, and an import must be its only user", claim, user);
  }

  /**
   * Fills a volume that is empty, or that may be erased.
   *
   * @param unfinished whether the last import into it did not finish
   * @param beforeWriting records that this one has not finished
   */
  public void fill(
      VolumeContent content,
      StreamStart start,
      boolean restart,
      boolean unfinished,
      Runnable beforeWriting)
      throws IOException {
    boolean empty = content.isEmpty();
    if (!empty && !(restart && unfinished)) {
      throw unfinished
          ? ErrorKind.ALREADY_EXISTS.error("%s", lastUnfinished())
          : ErrorKind.ALREADY_EXISTS.error(
              "claim %s is not empty, and was left as it is: import into a new claim", claim);
    }
    beforeWriting.run();
    try {
      if (!empty) {
        content.erase();
      }
      content.readFrom(start.whole());
    } catch (IOException | StorageException e) {
      noteUnfinished();
      throw e;
    }
  }

  public String lastUnfinished() {
    return "the last import into claim %s did not finish: %s".formatted(claim, GO_ON);
  }

  void noteUnfinished() {
    notices.accept("the import into claim " + claim + " did not finish: " + GO_ON);
  }

  /**
   * Pods reach some volumes through their own group, which an archive of another does not name.
   *
   * @param own that group's id; empty text if the volume has none
   */
  public void noteOtherGroup(String own, Path root) throws IOException {
    if (!own.isEmpty()) {
      String group = Files.getAttribute(root, "unix:gid").toString();
      if (!group.equals(own)) {
        notices.accept(
            "the archive gave the top directory the group %s, and this volume's own is %s: to let its users in, mount it and run chown -Rh --from=:%1$s :%2$s on it"
                .formatted(group, own));
      }
    }
  }

  /** Takes the word "export" or "import". */
  public static StorageException failure(String work, IOException cause) {
    String reason =
        Thread.currentThread().isInterrupted() ? "it was interrupted" : cause.toString();
    return (reason.contains("No space left") ? ErrorKind.NO_ROOM : ErrorKind.FAILED)
        .error("the %s failed: %s", work, reason.replace("java.io.IOException: ", ""))
        .withCause(cause);
  }

  private void notOnePointInTime(String why) {
    notices.accept(
        "claim %s %s, so this export is not one point in time: stop its writers, or take a snapshot and export with --snapshot"
            .formatted(claim, why));
  }
}
