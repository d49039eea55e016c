package io.davit.core.internal.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.SshTarget;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.sshd.client.channel.ChannelExec;
import org.apache.sshd.client.future.OpenFuture;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.channel.exception.SshChannelOpenException;

/** One command on a connection that is logged in. */
final class SshExecution {
  static final int OUTPUT_LIMIT = 16 << 20;
  private static final Duration OPEN_LIMIT = Duration.ofSeconds(20);
  private static final int NOT_INSTALLED = 127;

  private final SshTarget target;
  private final Command command;
  private final CountDownLatch ended = new CountDownLatch(1);
  private final Output stdout = new Output();
  private final Output stderr = new Output();
  private volatile boolean overflowed;

  SshExecution(SshTarget target, Command command) {
    this.target = target;
    this.command = command;
  }

  /** Throws {@link IOException} only if the command is certain not to have started. */
  CommandResult run(ClientSession session, Deadline deadline) throws IOException {
    ChannelExec channel;
    try {
      channel = session.createExecChannel(commandLine(), UTF_8, null, Map.of());
    } catch (IllegalStateException e) {
      throw new IOException("the connection has closed", e);
    }
    try {
      channel.setIn(new ByteArrayInputStream(command.input().getBytes(UTF_8)));
      channel.setOut(stdout);
      channel.setErr(stderr);
      channel.addCloseFutureListener(closed -> ended.countDown());
      open(channel, deadline.within(OPEN_LIMIT));
      return result(channel, deadline);
    } finally {
      channel.close(false);
    }
  }

  /** The command is sent as soon as the server confirms the channel. */
  private void open(ChannelExec channel, Deadline deadline) throws IOException {
    OpenFuture opening = channel.open();
    try {
      opening.verify(deadline.left());
    } catch (IOException e) {
      if (opening.getException() instanceof SshChannelOpenException) {
        throw e;
      }
      if (SshConnections.isInterrupt(e)) {
        Thread.currentThread().interrupt();
      }
      if (channel.getRecipient() < 0 && !channel.getSession().isOpen()) {
        throw e;
      }
      throw unknown("was not answered").withCause(e);
    }
  }

  private CommandResult result(ChannelExec channel, Deadline deadline) {
    try {
      if (!ended.await(deadline.left().toNanos(), TimeUnit.NANOSECONDS)) {
        throw unknown("did not end in time, and may still be running");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw unknown("was interrupted, and may still be running");
    }
    if (overflowed) {
      throw unknown("printed more than " + Sizes.format(OUTPUT_LIMIT));
    }
    Integer exit = channel.getExitStatus();
    if (exit == null) {
      throw unknown("was killed or lost its connection");
    }
    CommandResult result = CommandResult.of(command, exit, stdout.text(), stderr.text());
    if (exit == NOT_INSTALLED && result.stderr().contains(program() + ": not found")) {
      throw ErrorKind.UNAVAILABLE.error("%s is not installed on %s", program(), target);
    }
    return result;
  }

  /** The server hands the line to a shell, which reads nothing between single quotes. */
  private String commandLine() {
    return command.arguments().stream()
        .map(argument -> "'" + argument.replace("'", "'\\''") + "'")
        .collect(Collectors.joining(" ", "exec ", ""));
  }

  private String program() {
    return command.mask(command.arguments().get(0));
  }

  private StorageException unknown(String what) {
    return ErrorKind.OUTCOME_UNKNOWN
        .error("%s on %s %s", program(), target, what)
        .withDetail(command.toString());
  }

  /** Ends the wait at the limit: a parser must never be given half an answer. */
  private final class Output extends OutputStream {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    @Override
    public void write(int value) {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] buffer, int offset, int length) {
      if (length > OUTPUT_LIMIT - bytes.size()) {
        overflowed = true;
        ended.countDown();
      } else {
        bytes.write(buffer, offset, length);
      }
    }

    String text() {
      return bytes.toString(UTF_8);
    }
  }
}
