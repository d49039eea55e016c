package io.davit.core.internal.ssh.relay;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The two ends of a link. Using this needs no SSH library. */
public enum RelayEnd {
  /** Listens, and serves one connection. */
  SOURCE,
  /** Connects. */
  TARGET;

  /** The exit code of a pass whose source never answered. */
  public static final int UNREACHABLE = 69;

  /** The exit code of a pass whose link broke, or led to another than its source. */
  public static final int BROKEN = 75;

  /** The variable with the address that the source's relay listens on. */
  public static final String ADDRESS = "DAVIT_SOURCE_ADDRESS";

  /**
   * Returns the arguments of {@code java} that run this end's relay.
   *
   * @param keys a folder with {@link RelayKeys#filesOf} this end
   * @param patience how long it waits for the other end
   */
  public List<String> javaArguments(
      String classPath, String link, String keys, int port, Duration patience) {
    return List.of(
        "-cp",
        classPath,
        "-Xmx96m",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-Dslf4j.provider=org.slf4j.helpers.NOP_FallbackServiceProvider",
        "-Dslf4j.internal.verbosity=WARN",
        // Java's own ciphers use the processor's instructions.
        "-Dorg.apache.sshd.security.provider.BC.enabled=false",
        RelayEnd.class.getPackageName() + ".Relay",
        name(),
        link,
        keys,
        String.valueOf(port),
        String.valueOf(patience.toSeconds()));
  }

  RelayEnd other() {
    return this == SOURCE ? TARGET : SOURCE;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
