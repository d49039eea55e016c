package io.davit.core.internal.archive;

import io.davit.api.ObjectRef;
import io.davit.api.VolumeMode;
import io.davit.core.claims.ImportOptions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a {@link VolumeEnd} is to do.
 *
 * @param path where the volume is mounted at that end
 * @param importing empty for an export
 * @param unfinished whether the last import did not finish
 * @param groupId the volume's own group; empty text if it has none
 */
public record RemoteTask(
    ObjectRef claim,
    String path,
    VolumeMode mode,
    long capacityBytes,
    Optional<ImportOptions> importing,
    boolean unfinished,
    String groupId) {

  /** The version of the arguments and the frames. The two ends may be of different releases. */
  static final String FORMAT = "v1";

  /** Returns the arguments of {@code java} that run it. */
  public List<String> javaArguments(String classPath) {
    return Stream.concat(
            Stream.of(
                "-cp",
                classPath,
                "-Xmx96m",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                // Java prints its own warnings to standard output, where the frames are.
                "-Xlog:disable",
                VolumeEnd.class.getName()),
            words().stream())
        .toList();
  }

  List<String> words() {
    ImportOptions options = importing.orElse(ImportOptions.defaults());
    return Stream.of(
            FORMAT,
            claim,
            path,
            mode,
            capacityBytes,
            importing.isPresent(),
            options.restart(),
            options.rawSizeBytes().orElse(0),
            unfinished,
            groupId)
        .map(String::valueOf)
        .toList();
  }

  static RemoteTask parse(List<String> words) {
    if (!words.get(0).equals(FORMAT)) {
      throw new IllegalArgumentException("this release does not know the format " + words.get(0));
    }
    ImportOptions plain = ImportOptions.defaults().withRestart(Boolean.parseBoolean(words.get(6)));
    long rawSize = Long.parseLong(words.get(7));
    return new RemoteTask(
        ObjectRef.parse(words.get(1)),
        words.get(2),
        VolumeMode.parse(words.get(3)),
        Long.parseLong(words.get(4)),
        Optional.of(rawSize > 0 ? plain.withRawSizeBytes(rawSize) : plain)
            .filter(unused -> Boolean.parseBoolean(words.get(5))),
        Boolean.parseBoolean(words.get(8)),
        words.get(9));
  }
}
