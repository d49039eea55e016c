package io.davit.core.internal.support;

import java.math.BigInteger;
import java.nio.file.Path;
import java.util.Locale;

/** What this process can learn about where it runs, without a network. */
public final class Machine {
  private static final int CAP_SYS_ADMIN = 21;
  private static final String CAPABILITIES = "CapEff:";

  private Machine() {}

  public static boolean isRoot() {
    return "root".equals(System.getProperty("user.name"));
  }

  public static boolean mayMount() {
    return isRoot()
        && PrivateFiles.readText(Path.of("/proc/self/status")).stream()
            .flatMap(String::lines)
            .filter(line -> line.startsWith(CAPABILITIES))
            .map(line -> new BigInteger(line.substring(CAPABILITIES.length()).strip(), 16))
            .anyMatch(bits -> bits.testBit(CAP_SYS_ADMIN));
  }

  public static String hostName() {
    return PrivateFiles.readText(Path.of("/proc/sys/kernel/hostname"))
        .orElse("localhost")
        .toLowerCase(Locale.ROOT);
  }
}
