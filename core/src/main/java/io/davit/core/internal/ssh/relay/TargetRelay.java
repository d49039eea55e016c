package io.davit.core.internal.ssh.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.client.channel.ChannelExec;
import org.apache.sshd.client.channel.ClientChannelEvent;
import org.apache.sshd.client.config.hosts.HostConfigEntryResolver;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.apache.sshd.core.CoreModuleProperties;
import org.jspecify.annotations.Nullable;

/** Takes a pass's calls to the source's relay. If the link fails, each call is told why. */
final class TargetRelay {
  private static final Duration ONE_TRY = Duration.ofSeconds(5);
  private static final Duration ANSWER = Duration.ofMinutes(1);
  private static final Duration HEARTBEAT = Duration.ofSeconds(10);
  private static final int MISSED_HEARTBEATS = 6;
  private static final String BROKEN = RelayEnd.BROKEN + " the connection between the pods broke";

  private final Path calls;
  private final RelayKeys keys;
  private final InetSocketAddress address;
  private final Duration patience;
  private @Nullable ClientSession session;
  private String failure = BROKEN;

  TargetRelay(Path calls, RelayKeys keys, InetSocketAddress address, Duration patience) {
    this.calls = calls;
    this.keys = keys;
    this.address = address;
    this.patience = patience;
  }

  /** Returns when the pass has ended. */
  void run() throws IOException, InterruptedException {
    try (BufferedReader names =
            new BufferedReader(new InputStreamReader(new FileInputStream(calls.toFile()), UTF_8));
        SshClient client = SshClient.setUpDefaultClient()) {
      Relay.configure(client);
      client.setHostConfigEntryResolver(HostConfigEntryResolver.EMPTY);
      client.setKeyIdentityProvider(KeyIdentityProvider.wrapKeyPairs(keys.own()));
      client.setUserAuthFactories(List.of(UserAuthPublicKeyFactory.INSTANCE));
      client.setServerKeyVerifier((unused, peer, key) -> KeyUtils.compareKeys(keys.peer(), key));
      CoreModuleProperties.HEARTBEAT_INTERVAL.set(client, HEARTBEAT);
      CoreModuleProperties.HEARTBEAT_NO_REPLY_MAX.set(client, MISSED_HEARTBEATS);
      client.start();
      connect(client);
      for (String name; (name = names.readLine()) != null; ) {
        RelayedCall call = new RelayedCall(calls.resolveSibling(name));
        var unused = RelayedCall.inBackground(() -> answer(call));
      }
    }
  }

  /** The source's relay may still be starting, and a network policy may lag behind a new pod. */
  private void connect(SshClient client) throws InterruptedException {
    String place = "%s port %d".formatted(address.getHostString(), address.getPort());
    long began = System.nanoTime();
    ClientSession opened = null;
    while (opened == null) {
      try {
        opened = client.connect(Relay.USER, address).verify(ONE_TRY).getSession();
      } catch (IOException e) {
        if (System.nanoTime() - began > patience.toNanos()) {
          failure =
              "%d the old volume's pod, at %s, has taken no connection for %d s"
                  .formatted(RelayEnd.UNREACHABLE, place, patience.toSeconds());
          return;
        }
        Thread.sleep(100);
      }
    }
    try {
      opened.auth().verify(ANSWER);
      session = opened;
    } catch (IOException e) {
      failure =
          "%d what answers at %s does not share this move's keys (%s)"
              .formatted(RelayEnd.BROKEN, place, e.getMessage());
    }
  }

  /** The status is written before the pipes close. */
  private void answer(RelayedCall call) throws IOException {
    try (OutputStream out = call.writer("out");
        OutputStream err = call.writer("err")) {
      String status;
      try {
        status = session == null ? failure : carry(session, call, out, err);
      } catch (IOException | IllegalStateException e) {
        status = BROKEN;
      }
      Files.writeString(call.status(), status + "\n");
    }
  }

  private static String carry(
      ClientSession session, RelayedCall call, OutputStream out, OutputStream err)
      throws IOException {
    try (ChannelExec channel = session.createExecChannel(call.command())) {
      channel.open().verify(ANSWER);
      var unused =
          RelayedCall.inBackground(
              () -> {
                try (InputStream pipe = call.reader("in");
                    OutputStream far = channel.getInvertedIn()) {
                  RelayedCall.pump(pipe, far);
                }
              });
      CompletableFuture<Boolean> complaints =
          RelayedCall.inBackground(() -> RelayedCall.pump(channel.getInvertedErr(), err));
      RelayedCall.pump(channel.getInvertedOut(), out);
      channel.waitFor(Set.of(ClientChannelEvent.CLOSED, ClientChannelEvent.EXIT_STATUS), ANSWER);
      Integer status = channel.getExitStatus();
      return status != null && complaints.join() ? status.toString() : BROKEN;
    }
  }
}
