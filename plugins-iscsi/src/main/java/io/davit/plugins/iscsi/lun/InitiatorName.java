package io.davit.plugins.iscsi.lun;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import jakarta.inject.Inject;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The name by which targets know this node. */
public final class InitiatorName {
  private static final String NAME_FILE = "/etc/iscsi/initiatorname.iscsi";
  private static final Pattern NAME_LINE = Pattern.compile("(?m)^\\s*InitiatorName\\s*=\\s*(\\S+)");
  private static final Command START_ISCSID =
      Command.of("systemctl", "--no-ask-password", "start", "iscsid.service");

  private final Commands commands;

  @Inject
  InitiatorName(Commands commands) {
    this.commands = commands;
  }

  /** Reads the name from open-iscsi's settings, and has it made on a node that has none yet. */
  public String read() {
    CommandResult file = commands.run(Command.of("cat", NAME_FILE));
    String detail = file.summary();
    if (!NAME_LINE.matcher(file.stdout()).find()
        && commands.has("iscsid")
        && commands.has("systemctl")) {
      // iscsid's unit writes the name when it first starts, which its socket puts off until a
      // login.
      CommandResult start = commands.run(START_ISCSID);
      file = commands.run(Command.of("cat", NAME_FILE));
      detail = (start.succeeded() ? file : start).summary();
    }
    Matcher line = NAME_LINE.matcher(file.stdout());
    if (!line.find()) {
      throw ErrorKind.UNAVAILABLE
          .error(
              "no initiator name can be read from %s: install open-iscsi, start iscsid once, and run as root",
              NAME_FILE)
          .withDetail(detail);
    }
    try {
      return IscsiName.parse(line.group(1));
    } catch (StorageException e) {
      throw e.in(NAME_FILE);
    }
  }
}
