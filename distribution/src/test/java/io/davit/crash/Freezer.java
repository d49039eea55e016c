package io.davit.crash;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Stands in for {@code fsfreeze}, and for the keeper that the runtime's freeze.sh leaves behind.
 */
final class Freezer {
  private final Set<String> frozen = new HashSet<>();

  /** The mount that each living keeper has frozen, by its mark. */
  private final Map<Path, String> keepers = new HashMap<>();

  private int timesFrozen;

  synchronized Set<String> frozen() {
    return Set.copyOf(frozen);
  }

  synchronized int timesFrozen() {
    return timesFrozen;
  }

  /** The worst case of a kill: nobody is left to thaw. */
  synchronized void killKeepers() {
    keepers.clear();
  }

  /** Has each keeper thaw if its mark was emptied. One whose mark is whole goes on waiting. */
  synchronized void letKeepersWork() {
    keepers.keySet().removeIf(mark -> !Files.exists(mark));
    for (Path mark : List.copyOf(keepers.keySet())) {
      if (mark.toFile().length() == 0) {
        frozen.remove(keepers.remove(mark));
        PrivateFiles.delete(mark);
      }
    }
  }

  Commands around(Commands real) {
    return new Commands() {
      @Override
      public CommandResult run(Command command) {
        List<String> words = command.arguments();
        if (words.get(0).equals("fsfreeze")) {
          return thaw(command, words.get(2));
        }
        if (words.get(words.size() - 1).contains("/frozen/")) {
          // It waits for the keeper of that mark.
          letKeepersWork();
          return CommandResult.of(command, 0, "", "");
        }
        int name = words.indexOf("freeze");
        return name < 0
            ? real.run(command)
            : freeze(command, words.get(name + 1), Path.of(words.get(name + 2)));
      }

      @Override
      public boolean has(String program) {
        return program.equals("fsfreeze") || real.has(program);
      }

      @Override
      public Commands over(SshTarget target) {
        return real.over(target);
      }
    };
  }

  private synchronized CommandResult freeze(Command command, String mount, Path mark) {
    if (!frozen.add(mount)) {
      PrivateFiles.delete(mark);
      return CommandResult.of(command, 0, "fsfreeze: freeze failed: Device or resource busy", "");
    }
    timesFrozen++;
    keepers.put(mark, mount);
    return CommandResult.of(command, 0, "frozen\n", "");
  }

  private synchronized CommandResult thaw(Command command, String mount) {
    return frozen.remove(mount)
        ? CommandResult.of(command, 0, "", "")
        : CommandResult.of(command, 1, "", "fsfreeze: unfreeze failed: Invalid argument");
  }
}
