package io.davit.core.internal.ssh;

import io.davit.api.ErrorKind;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.SshTarget;
import io.davit.core.internal.support.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.session.ClientSession;
import org.jspecify.annotations.Nullable;

/** Runs commands over SSH, on one shared connection for each login. */
public final class SshConnections implements AutoCloseable {
  /** OpenSSH allows ten at a time by default, and frees each a moment after it has ended. */
  private static final int COMMANDS_PER_CONNECTION = 6;

  private record Login(SshTarget target, String keyName) {}

  private final Function<String, InetAddress[]> resolver;
  private final Map<Login, Connection> connections = new HashMap<>();
  private @Nullable SshClient client;
  private boolean closed;

  /** Connects only to the addresses that the resolver returns, which may refuse a name. */
  public SshConnections(Function<String, InetAddress[]> resolver) {
    this.resolver = resolver;
  }

  /**
   * Runs a command to its end. It fails with {@link ErrorKind#DENIED} if either side's key is
   * refused, {@link ErrorKind#UNAVAILABLE} if the command never started, and {@link
   * ErrorKind#OUTCOME_UNKNOWN} if its end was not seen.
   */
  public CommandResult run(SshTarget target, Command command, Duration timeout) {
    if (!command.environment().isEmpty()) {
      throw ErrorKind.UNSUPPORTED.error("environment variables cannot be sent over SSH");
    }
    if (command.arguments().get(0).startsWith("-")) {
      throw ErrorKind.INVALID.error("the name of a program cannot start with '-'");
    }
    if (target.port() < 1 || target.port() > 65535 || target.user().isBlank()) {
      throw ErrorKind.INVALID.error("%s needs a user, and a port from 1 to 65535", target);
    }
    // SSHD starts threads whenever it needs them, and they outlive the call.
    return Threads.apartFromPlugins(() -> runChecked(target, command, timeout));
  }

  private CommandResult runChecked(SshTarget target, Command command, Duration timeout) {
    Connection connection = borrow(target);
    try {
      return connection.run(command, Deadline.after(timeout));
    } catch (IOException | InterruptedException e) {
      if (isInterrupt(e)) {
        Thread.currentThread().interrupt();
      }
      throw ErrorKind.UNAVAILABLE
          .error("cannot reach %s over SSH", target)
          .withDetail(e.toString())
          .withCause(e);
    } finally {
      giveBack(connection);
    }
  }

  /**
   * Returns a login's connection, and retires those of the key that it has replaced. A server keeps
   * a session open after its key is revoked.
   */
  private synchronized Connection borrow(SshTarget target) {
    for (Connection old : List.copyOf(connections.values())) {
      if (old.target.keyName().equals(target.keyName())
          && !old.target.privateKey().equals(target.privateKey())) {
        connections.values().remove(old);
        closeIfRetired(old);
      }
    }
    Connection connection =
        connections.computeIfAbsent(
            new Login(target, target.keyName()), login -> new Connection(target));
    connection.users++;
    return connection;
  }

  private synchronized void giveBack(Connection connection) {
    connection.users--;
    closeIfRetired(connection);
  }

  /** The commands that it has begun run to their end. */
  private void closeIfRetired(Connection connection) {
    ClientSession session = connection.session;
    if (session != null && connection.users == 0 && !connections.containsValue(connection)) {
      session.close(true);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    connections.clear();
    if (client != null) {
      client.stop();
      client = null;
    }
  }

  static boolean isInterrupt(Exception e) {
    return e instanceof InterruptedException || e instanceof InterruptedIOException;
  }

  private synchronized SshClient client() {
    if (closed) {
      throw ErrorKind.UNAVAILABLE.error("the runtime is closed");
    }
    if (client == null) {
      client = LoginAttempt.startClient();
    }
    return client;
  }

  private final class Connection {
    private final SshTarget target;
    private final Semaphore slots = new Semaphore(COMMANDS_PER_CONNECTION, true);
    private final ReentrantLock loggingIn = new ReentrantLock();
    private volatile @Nullable ClientSession session;
    private int users;

    Connection(SshTarget target) {
      this.target = target;
    }

    CommandResult run(Command command, Deadline deadline) throws IOException, InterruptedException {
      if (!slots.tryAcquire(deadline.left().toNanos(), TimeUnit.NANOSECONDS)) {
        throw new IOException("earlier commands on this connection have not ended");
      }
      try {
        ClientSession first = session(deadline);
        try {
          return new SshExecution(target, command).run(first, deadline);
        } catch (IOException e) {
          // A kept connection may have died unnoticed, as when the host restarts.
          return new SshExecution(target, command).run(session(deadline), deadline);
        }
      } finally {
        slots.release();
      }
    }

    private ClientSession session(Deadline deadline) throws IOException, InterruptedException {
      if (!loggingIn.tryLock(deadline.left().toNanos(), TimeUnit.NANOSECONDS)) {
        throw new IOException("an earlier login has not ended");
      }
      try {
        ClientSession open = session;
        if (open == null || !open.isOpen()) {
          open = new LoginAttempt(target).open(client(), resolver.apply(target.host()), deadline);
          session = open;
        }
        return open;
      } finally {
        loggingIn.unlock();
      }
    }
  }
}
