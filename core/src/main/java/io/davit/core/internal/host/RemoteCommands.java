package io.davit.core.internal.host;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.internal.ssh.SshConnections;
import io.davit.core.internal.support.Lazy;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs programs on one host over SSH. */
record RemoteCommands(Lazy<SshConnections> connections, CurrentCall calls, SshTarget target)
    implements Commands {
  private static final Logger LOG = LoggerFactory.getLogger(RemoteCommands.class);

  @Override
  public CommandResult run(Command command) {
    CallScope call = calls.get();
    call.saw(target.privateKey());
    Duration limit = call.within(command.timeout());
    if (limit.isZero()) {
      throw call.timedOut();
    }
    LOG.debug("running on {}: {}", target, call.mask(command.toString()));
    return connections.get().run(target, command, limit);
  }

  @Override
  public boolean has(String program) {
    return run(Command.of(
            "sh", "-c", "PATH=$PATH:/usr/sbin:/sbin; command -v \"$1\"", "sh", program))
        .succeeded();
  }

  @Override
  public Commands over(SshTarget other) {
    return new RemoteCommands(connections, calls, other);
  }
}
