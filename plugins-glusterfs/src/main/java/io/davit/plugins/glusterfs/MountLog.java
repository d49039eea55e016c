package io.davit.plugins.glusterfs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.MountFailedException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** The client's log, the only place that tells why a mount failed. */
record MountLog(Optional<Path> file, long startOffset) {
  private static final int READ_BYTES = 16 << 10;
  private static final int QUOTED_LINES = 3;
  private static final int QUOTED_LENGTH = 600;

  /** The time, level, message id and source line that precede each message. */
  private static final Pattern PREAMBLE = Pattern.compile("^\\[[^]]*] \\w (\\[[^]]*] ){1,2}");

  /** All that the helper prints, and nothing is logged, when no server can be reached. */
  private static final Pattern BARE_FAILURE =
      Pattern.compile("Mounting glusterfs on \\S+ failed\\.");

  /** Notes where the log ends now, so that only what this mount adds is ever quoted. */
  static MountLog from(Optional<Path> file) {
    return new MountLog(file, file.map(path -> path.toFile().length()).orElse(0L));
  }

  StorageException explain(MountFailedException failure, GlusterPath path, List<String> servers) {
    String log = added();
    ErrorKind kind = ErrorKind.FAILED;
    String cause = failure.output();
    if (log.contains("subdirectory for mount")) {
      kind = ErrorKind.NOT_FOUND;
      cause = "the volume has no such directory";
    } else if (log.contains("failed to get the port number")) {
      kind = ErrorKind.UNAVAILABLE;
      cause = "the volume is stopped, or its bricks are down";
    } else if (log.contains("failed to fetch volume file")) {
      kind = ErrorKind.NOT_FOUND;
      cause = "the servers have no such volume";
    } else if (log.contains("Exhausted all volfile servers")
        || (file.isPresent() && log.isBlank() && BARE_FAILURE.matcher(cause).matches())) {
      kind = ErrorKind.UNAVAILABLE;
      cause = "no server answered on Gluster's port (24007 unless server-port is set)";
    }
    return kind.error(
            "%s could not be mounted from %s: %s%s",
            path,
            String.join(", ", new TreeSet<>(servers)),
            cause,
            log.isBlank() ? "" : "; the client's log ends: " + lastLines(log))
        .withDetail(failure.getMessage());
  }

  private String added() {
    if (file.isEmpty() || !Files.isRegularFile(file.get())) {
      return "";
    }
    try (InputStream in = Files.newInputStream(file.get())) {
      in.skipNBytes(Math.max(startOffset, Files.size(file.get()) - READ_BYTES));
      return new String(in.readNBytes(READ_BYTES), UTF_8);
    } catch (IOException e) {
      return "(it cannot be read: " + e + ")";
    }
  }

  private static String lastLines(String log) {
    List<String> lines =
        log.lines()
            .map(line -> PREAMBLE.matcher(line).replaceFirst("").strip())
            .filter(line -> !line.isEmpty())
            .distinct()
            .toList();
    String text =
        String.join(" | ", lines.subList(Math.max(0, lines.size() - QUOTED_LINES), lines.size()));
    return text.substring(Math.max(0, text.length() - QUOTED_LENGTH));
  }
}
