package io.davit.plugins.glusterfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The detached job that fills one claim's directory from another. Its state lies beside that
 * directory, so any server of the pool can tell how it stands, and stop it.
 */
record ServerCopy(GlusterServer server, VolumeRoot root, String volume, String name) {
  private static final String CONTROL = script("copy-control.sh");
  private static final String JOB = script("copy-job.sh");
  private static final Pattern RUNNING = Pattern.compile("running (\\d{0,14}) (\\d{0,18})");
  private static final long TAR_RECORD_BYTES = 10_240;

  /** Returns whether a copy into the directory was begun, and has not been cleared away. */
  boolean exists() {
    return root.hasCopyState(name);
  }

  /**
   * Returns true if the copy is whole, and false if no job runs, as at first or after a reboot.
   *
   * @throws StorageException with the job's progress, or with why it failed
   */
  boolean isDone() {
    String[] answer = control("look").split("\n", 2);
    String state = answer[0];
    Matcher running = RUNNING.matcher(state);
    if (running.matches()) {
      long total = Long.parseLong("0" + running.group(2));
      long done = Long.parseLong("0" + running.group(1)) * TAR_RECORD_BYTES;
      throw new CopyInProgressException(Math.min(done, total), total);
    }
    if (state.startsWith("failed ")) {
      StorageException failure =
          failure(state.substring("failed ".length()), answer[answer.length - 1]);
      if (failure.kind() == ErrorKind.UNAVAILABLE) {
        // The request is kept, and its next try must not meet this failure again.
        stop();
      }
      throw failure;
    }
    if (!state.equals("done") && !state.equals("idle")) {
      throw ErrorKind.UNAVAILABLE.error("the Gluster server did not tell how the copy stands");
    }
    return state.equals("done");
  }

  /**
   * Starts a job. The directory must not exist.
   *
   * @param groupMap a line for tar's {@code --group-map}, or empty text
   */
  void start(String source, long sizeBytes, String groupMap) {
    control("start", String.valueOf(sizeBytes), JOB, volume, source, name, groupMap);
  }

  /** Ends the job, on whichever server it runs, and forgets its outcome. */
  void stop() {
    if (!control("stop").isBlank()) {
      throw ErrorKind.BUSY.error("the copy on the Gluster server has not stopped yet");
    }
  }

  private String control(String action, String... more) {
    CommandResult result =
        server.run(
            Command.of(
                    "bash", "-c", CONTROL, "copy", action, VolumeRoot.MOUNTS, root.copyState(name))
                .withArguments(more));
    if (!result.succeeded()) {
      throw failure("error", result.stderr());
    }
    return result.stdout();
  }

  /** The programs' output names a tenant's files, so it goes in the detail. */
  private StorageException failure(String cause, String output) {
    StorageException failure;
    if (cause.equals("full") || says(output, "No space left on device|Disk quota exceeded")) {
      failure = ErrorKind.NO_ROOM.error("Gluster volume %s has no room for the copy", volume);
    } else if (cause.equals("changed")) {
      failure =
          ErrorKind.IN_USE.error(
              "the source was changed while it was copied, so the copy is not one point in time:"
                  + " unmount it on every machine, and try again");
    } else if (cause.equals("deep")) {
      failure =
          ErrorKind.UNSUPPORTED.error(
              "the source has a directory with a path of 3,600 bytes or more, which Gluster cannot"
                  + " list safely: shorten it");
    } else if (cause.equals("unmounted") || says(output, "Transport endpoint is not connected")) {
      failure =
          ErrorKind.UNAVAILABLE.error(
              "the copy could not reach Gluster volume %s; the next try starts it again", volume);
    } else if (cause.equals("different")) {
      failure = ErrorKind.FAILED.error("the copy on the Gluster server differs from its source");
    } else {
      failure = ErrorKind.FAILED.error("the copy failed on the Gluster server");
    }
    return output.isBlank() ? failure : failure.withDetail(output);
  }

  private static boolean says(String output, String errors) {
    return Pattern.compile("(?m): (" + errors + ")$").matcher(output).find();
  }

  private static String script(String file) {
    try (InputStream text = requireNonNull(ServerCopy.class.getResourceAsStream(file), file)) {
      return new String(text.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
