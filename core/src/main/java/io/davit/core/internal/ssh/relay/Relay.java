package io.davit.core.internal.ssh.relay;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.apache.sshd.common.FactoryManager;
import org.apache.sshd.common.cipher.BuiltinCiphers;
import org.apache.sshd.core.CoreModuleProperties;

/** The program that {@link RelayEnd#javaArguments} starts. */
public final class Relay {
  static final String USER = "davit";

  private Relay() {}

  public static void main(String[] arguments)
      throws IOException, GeneralSecurityException, InterruptedException {
    RelayEnd end = RelayEnd.valueOf(arguments[0]);
    Path link = Path.of(arguments[1]);
    RelayKeys keys = RelayKeys.read(Path.of(arguments[2]), end);
    InetSocketAddress address =
        new InetSocketAddress(
            Objects.requireNonNull(System.getenv(RelayEnd.ADDRESS), RelayEnd.ADDRESS),
            Integer.parseInt(arguments[3]));
    Duration patience = Duration.ofSeconds(Long.parseLong(arguments[4]));
    // The script makes the pipe, and its container may start later than this one.
    Path calls = link.resolve("calls");
    while (!Files.exists(calls)) {
      Thread.sleep(20);
    }
    if (end == RelayEnd.SOURCE) {
      new SourceRelay(calls, keys).run(address, patience);
    } else {
      new TargetRelay(calls, keys, address, patience).run();
    }
  }

  /** Sets what both ends agree on. */
  static void configure(FactoryManager manager) {
    manager.setCipherFactories(List.of(BuiltinCiphers.aes256gcm));
    CoreModuleProperties.TCP_NODELAY.set(manager, true);
    // Under a low speed limit the reader may take nothing for long. A stall is the mover's to
    // judge.
    CoreModuleProperties.WAIT_FOR_SPACE_TIMEOUT.set(manager, Duration.ofDays(7));
  }
}
