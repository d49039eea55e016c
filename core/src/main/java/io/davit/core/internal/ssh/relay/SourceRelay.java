package io.davit.core.internal.ssh.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.session.SessionListener;
import org.apache.sshd.server.Environment;
import org.apache.sshd.server.ExitCallback;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.server.channel.ChannelSession;
import org.apache.sshd.server.channel.ChannelSessionFactory;
import org.apache.sshd.server.command.Command;
import org.apache.sshd.server.forward.RejectAllForwardingFilter;
import org.jspecify.annotations.Nullable;

/** Hands the target's calls to the script that has the source. It offers no shell and no tunnel. */
final class SourceRelay {
  private final Path calls;
  private final RelayKeys keys;
  private final CountDownLatch joined = new CountDownLatch(1);
  private final CountDownLatch left = new CountDownLatch(1);

  SourceRelay(Path calls, RelayKeys keys) {
    this.calls = calls;
    this.keys = keys;
  }

  /** Returns when the target has left, or has not come in time. Strangers change nothing. */
  void run(InetSocketAddress address, Duration patience) throws IOException, InterruptedException {
    try (OutputStream script = new FileOutputStream(calls.toFile());
        SshServer server = SshServer.setUpDefaultServer()) {
      Relay.configure(server);
      server.setHost(address.getHostString());
      server.setPort(address.getPort());
      server.setKeyPairProvider(KeyPairProvider.wrap(keys.own()));
      server.setUserAuthFactories(List.of(UserAuthPublicKeyFactory.INSTANCE));
      server.setPublickeyAuthenticator(
          (user, key, session) -> KeyUtils.compareKeys(keys.peer(), key));
      server.setChannelFactories(List.of(ChannelSessionFactory.INSTANCE));
      server.setForwardingFilter(RejectAllForwardingFilter.INSTANCE);
      server.setCommandFactory((channel, command) -> new Answer(script, command));
      server.addSessionListener(new Visits());
      server.start();
      System.out.println("listening on port " + server.getPort());
      if (joined.await(patience.toSeconds(), TimeUnit.SECONDS)) {
        left.await();
      }
    }
  }

  private final class Visits implements SessionListener {
    @Override
    public void sessionEvent(Session session, Event event) {
      if (event == Event.Authenticated) {
        joined.countDown();
      }
    }

    @Override
    public void sessionClosed(Session session) {
      if (session.isAuthenticated()) {
        left.countDown();
      }
    }
  }

  private final class Answer implements Command {
    private final OutputStream script;
    private final String command;
    private InputStream in = InputStream.nullInputStream();
    private OutputStream out = OutputStream.nullOutputStream();
    private OutputStream err = OutputStream.nullOutputStream();
    private @Nullable ExitCallback exit;

    Answer(OutputStream script, String command) {
      this.script = script;
      this.command = command;
    }

    @Override
    public void start(ChannelSession channel, Environment environment) {
      RelayedCall.THREADS.execute(
          () -> {
            try {
              int status = call();
              if (exit != null) {
                exit.onExit(status);
              }
            } catch (IOException | InterruptedException | IllegalArgumentException e) {
              // With no status, the target takes the link for broken.
              channel.close(true);
            }
          });
    }

    private int call() throws IOException, InterruptedException {
      RelayedCall call = new RelayedCall(Files.createTempDirectory(calls.getParent(), "call."));
      call.setCommand(command);
      ProcessBuilder pipes = new ProcessBuilder("mkfifo", "in", "out", "err");
      if (pipes.directory(call.folder().toFile()).inheritIO().start().waitFor() != 0) {
        throw new IOException("mkfifo has failed");
      }
      script.write((call.folder().getFileName() + "\n").getBytes(UTF_8));
      var unused =
          RelayedCall.inBackground(
              () -> {
                try (OutputStream pipe = call.writer("in")) {
                  RelayedCall.pump(in, pipe);
                }
              });
      CompletableFuture<Boolean> complaints =
          RelayedCall.inBackground(() -> send(call, "err", err));
      send(call, "out", out);
      if (!complaints.join()) {
        throw new IOException("its complaints were lost");
      }
      int status = Integer.parseInt(Files.readString(call.status()).strip());
      // A raw volume takes two calls for each of its parts.
      for (String name : List.of("in", "out", "err", "words", "status", "")) {
        Files.delete(call.folder().resolve(name));
      }
      return status;
    }

    private void send(RelayedCall call, String name, OutputStream channel) throws IOException {
      try (InputStream pipe = call.reader(name)) {
        RelayedCall.pump(pipe, channel);
      }
    }

    /** The channel's streams are closed with it, which ends the call. */
    @Override
    public void destroy(ChannelSession channel) {}

    @Override
    public void setInputStream(InputStream stream) {
      in = stream;
    }

    @Override
    public void setOutputStream(OutputStream stream) {
      out = stream;
    }

    @Override
    public void setErrorStream(OutputStream stream) {
      err = stream;
    }

    @Override
    public void setExitCallback(ExitCallback callback) {
      exit = callback;
    }
  }
}
