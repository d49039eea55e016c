package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.mirror.PassOutput;
import io.davit.core.internal.mirror.PassResult;
import io.davit.core.internal.moving.MoveStep;
import io.davit.core.moves.MoveListener;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Feeds the new lines of one pod's log to a {@link PassOutput}. */
final class PodLog {
  /** The step in which a pass between nodes waits for its first answer. */
  private static final String CONNECTING = "connecting";

  private final MoveApi api;
  private final JsonNode pod;
  private final PassOutput output;
  private Set<String> seen = Set.of();
  private Duration heardAt;
  private String step = "";
  private Optional<StorageException> unreadable = Optional.empty();

  PodLog(MoveScene scene, JsonNode pod) {
    this.api = scene.api;
    this.pod = pod;
    MoveEntry entry = scene.entry;
    MoveListener listener = scene.listener;
    output =
        new PassOutput(
            progress -> {
              step = progress.step();
              listener.progress(new MoveStep(entry.claim(), entry.phase(), progress));
            },
            listener::notice);
    heardAt = api.clock();
  }

  boolean isOf(JsonNode other) {
    return Meta.uid(pod).equals(Meta.uid(other));
  }

  /** A log that cannot be read does not stop a copy: the exit code says how it went. */
  void read() {
    List<String> lines;
    try {
      lines = api.log(Meta.namespace(pod), Meta.name(pod));
      unreadable = Optional.empty();
    } catch (StorageException e) {
      unreadable = Optional.of(e);
      return;
    }
    for (String line : lines) {
      if (!seen.contains(line)) {
        heardAt = api.clock();
        output.accept(line.substring(line.indexOf(' ') + 1));
      }
    }
    seen = Set.copyOf(lines);
  }

  /** Returns an error if nothing has been heard for so long. */
  Optional<StorageException> stall(Duration timeout) {
    if (api.clock().minus(heardAt).compareTo(timeout) <= 0) {
      return Optional.empty();
    }
    if (step.equals(CONNECTING) && unreadable.isEmpty()) {
      return Optional.of(
          ErrorKind.UNAVAILABLE.error(
              "the old volume's pod has not answered for %d s: %s",
              timeout.toSeconds(), CopyRelay.policyAdvice(Meta.namespace(pod))));
    }
    String silence = "the copy has shown no progress for %d s".formatted(timeout.toSeconds());
    return unreadable
        .map(error -> error.in(silence))
        .or(
            () ->
                Optional.of(
                    ErrorKind.UNAVAILABLE.error("%s; is a volume's server gone?", silence)));
  }

  boolean hasFailed() {
    return output.failure().isPresent();
  }

  /** Returns what a pass that has succeeded said of itself, if that could be read. */
  Optional<PassResult> result() {
    try {
      return Optional.of(output.result(0));
    } catch (StorageException e) {
      return Optional.empty();
    }
  }

  StorageException failure(int exitCode) {
    try {
      output.result(exitCode);
      throw new IllegalArgumentException("not the code of a failure: " + exitCode);
    } catch (StorageException e) {
      return e;
    }
  }
}
