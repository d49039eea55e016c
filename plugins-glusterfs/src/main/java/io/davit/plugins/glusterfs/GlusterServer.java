package io.davit.plugins.glusterfs;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.Secrets;
import io.davit.api.host.SshLogin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * Runs commands as root on one server of a pool.
 *
 * @param greeting the volume's description when the call began
 */
record GlusterServer(Commands shell, SshLogin login, GlusterXml greeting, Request request) {
  private static final Duration GREETING_TIMEOUT = Duration.ofSeconds(20);

  /** The answer to a command, and the peers as they were after it, if Gluster went on to that. */
  record Change(GlusterXml answer, Optional<GlusterXml> peers) {}

  /** Returns the first server whose daemon answers, having checked that the volume is started. */
  static GlusterServer first(
      PoolAccess access, Commands commands, Secrets secrets, Request request) {
    // The call's Secret is only used to log in, so refuse one that has no private key.
    request.secret().ifPresent(given -> given.get(SshLogin.PRIVATE_KEY));
    SshLogin login = access.login();
    Command describe =
        launched(login, cli("volume", "info", access.volume())).withTimeout(GREETING_TIMEOUT);
    List<String> failures = new ArrayList<>();
    for (String host : access.servers()) {
      Commands shell = commands.over(login.target(host, request, secrets));
      GlusterXml info;
      try {
        info = GlusterXml.of(shell.run(describe));
      } catch (StorageException e) {
        if (e.kind() != ErrorKind.UNAVAILABLE && e.kind() != ErrorKind.OUTCOME_UNKNOWN) {
          secrets.invalidate(request.secretOrigin().orElse(login.secret()));
          throw e;
        }
        failures.add(host + ": " + e.getMessage() + e.detail().map(text -> ": " + text).orElse(""));
        continue;
      }
      if (!info.succeeded() || !info.text("statusStr").equals("Started")) {
        throw ErrorKind.UNAVAILABLE.error(
            "Gluster volume %s %s",
            access.volume(), info.succeeded() ? "is not started" : "does not exist");
      }
      return new GlusterServer(shell, login, info, request);
    }
    throw ErrorKind.UNAVAILABLE
        .error("glusterd could not be reached over SSH on %s", String.join(", ", access.servers()))
        .withDetail(String.join("; ", failures));
  }

  CommandResult run(Command command) {
    return shell.run(launched(login, command));
  }

  /**
   * Runs a program that must succeed. Its output may name other tenants' claims, so it goes in the
   * error's detail, not its message.
   */
  String check(Command command) {
    CommandResult result = run(command);
    if (!result.succeeded()) {
      throw ErrorKind.FAILED
          .error("%s failed on the Gluster server", command.arguments().get(0))
          .withDetail(command + ": " + result.summary());
    }
    return result.stdout();
  }

  /** Runs a Gluster command, waiting while another holds the pool's lock on the volume. */
  GlusterXml gluster(String... arguments) {
    return GlusterXml.of(whenUnlocked(cli(arguments)));
  }

  /**
   * Like {@link #gluster}, with {@code peer status} straight after it. One process runs both, since
   * starting it takes longer than either.
   */
  Change change(String... arguments) {
    if (!Stream.of(arguments).allMatch(word -> word.matches("\\S+"))) {
      throw new IllegalArgumentException("gluster would split a word of " + List.of(arguments));
    }
    String line = String.join(" ", arguments);
    LoggerFactory.getLogger(GlusterServer.class).debug("giving gluster the command: {}", line);
    CommandResult result = whenUnlocked(cli().withInput(line + "\npeer status\n"));
    return new Change(
        GlusterXml.of(result),
        GlusterXml.second(result).filter(next -> !next.all("peerStatus").isEmpty()));
  }

  private CommandResult whenUnlocked(Command command) {
    Backoff backoff = Backoff.jittered(request);
    while (true) {
      CommandResult result = run(command);
      if (!GlusterXml.of(result).error().matches("(?s).*(Another transaction|Locking failed).*")) {
        return result;
      }
      backoff.pauseOr(ErrorKind.BUSY.error("other Gluster commands keep the volume locked"));
    }
  }

  private static Command launched(SshLogin login, Command command) {
    return login.asRoot(command.withLauncher(List.of("env", "LC_ALL=C")));
  }

  private static Command cli(String... arguments) {
    return Command.of("gluster", "--mode=script", "--xml").withArguments(arguments);
  }
}
