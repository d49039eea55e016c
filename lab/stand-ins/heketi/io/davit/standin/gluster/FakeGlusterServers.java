package io.davit.standin.gluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Answers the commands that are sent over SSH as a GlusterFS 10 server does, and refuses any other.
 * Local commands pass through.
 */
public final class FakeGlusterServers {
  public static final Map<String, String> PARAMETERS =
      Map.of(
          "servers", "g1,g2",
          "volume", "pool",
          "sshHostKey", "ssh-ed25519 AAAA",
          "sshSecretName", "ssh",
          "sshSecretNamespace", "storage");
  public static final String ROOT = "/run/davit-glusterfs/pool";

  public final Map<String, String> groupsByDirectory = new TreeMap<>();
  public final Map<String, Long> limits = new TreeMap<>();
  public final Map<String, String> options = new TreeMap<>();
  public final Set<String> unreachable = new HashSet<>();
  public final List<String> log = new ArrayList<>();
  public Consumer<String> afterCommand = line -> {};
  public boolean peerDown;
  public boolean brickDown;
  public boolean mounted;
  public boolean mountable = true;
  public int lockedFor;

  public Commands around(Commands local) {
    return new Shell(local, null);
  }

  private final class Shell implements Commands {
    private final Commands local;
    private final SshTarget target;

    Shell(Commands local, SshTarget target) {
      this.local = local;
      this.target = target;
    }

    @Override
    public CommandResult run(Command command) {
      return target == null ? local.run(command) : serve(target, command);
    }

    @Override
    public boolean has(String program) {
      return local.has(program);
    }

    @Override
    public Commands over(SshTarget other) {
      return new Shell(local, other);
    }
  }

  private synchronized CommandResult serve(SshTarget target, Command command) {
    if (unreachable.contains(target.host())) {
      throw ErrorKind.UNAVAILABLE.error("%s refused the connection", target);
    }
    String launcher = (target.user().equals("root") ? "" : "sudo -n ") + "env LC_ALL=C ";
    assertThat(command.toString()).startsWith(launcher);
    String line = command.toString().substring(launcher.length());
    log.add(line);
    Optional<String> output = answer(line.split(" "));
    afterCommand.accept(line);
    return output
        .map(text -> CommandResult.of(command, 0, text, ""))
        .orElseGet(() -> CommandResult.of(command, 1, "", "No such file or directory"));
  }

  private Optional<String> answer(String[] words) {
    String last = words[words.length - 1];
    String name = last.substring(last.lastIndexOf('/') + 1);
    switch (words[0] + " " + words[1]) {
      case "gluster --mode=script" -> {
        return Optional.of(gluster(Arrays.copyOfRange(words, 3, words.length)));
      }
      case "stat -f" -> {
        return Optional.of(mounted ? "fuseblk 4096 26214400\n" : "tmpfs 4096 1000\n");
      }
      case "stat -c" -> {
        return Optional.of("directory\n")
            .filter(x -> mounted && groupsByDirectory.containsKey(name));
      }
      case "sh -c" -> {
        if (words[words.length - 2].equals("shorten")) {
          // The trees here are shallow, so there is nothing to rename.
          assertThat(last).startsWith(ROOT + "/");
          return Optional.of("");
        }
        assertThat(String.join(" ", words)).contains("/.meta/graphs/").endsWith(" bricks " + ROOT);
        return Optional.of(brickDown || peerDown ? "g3:/bricks/pool\n" : "");
      }
      case "umount --lazy" -> mounted = false;
      case "mount -t" -> mounted = mountable;
      case "install -d" -> {
        if (!last.equals(ROOT)) {
          groupsByDirectory.put(name, words[5]);
        }
      }
      case "rm -rf" -> groupsByDirectory.remove(name);
      case "find " + ROOT -> {
        return Optional.of(String.join("/", groupsByDirectory.keySet()));
      }
      default -> throw new AssertionError("unexpected: " + String.join(" ", words));
    }
    return Optional.of("");
  }

  private String gluster(String[] words) {
    if (words[0].equals("peer")) {
      return xml(
          "",
          ("<peer><hostname>g3</hostname><connected>%d</connected>"
                  + "<stateStr>Peer in Cluster</stateStr></peer>")
              .formatted(peerDown ? 0 : 1));
    }
    if (!words[2].equals("pool")) {
      return xml("Volume does not exist", "");
    }
    if (words[1].equals("info")) {
      StringBuilder body = new StringBuilder("<statusStr>Started</statusStr>");
      options.forEach(
          (name, value) ->
              body.append(
                  "<option><name>%s</name><value>%s</value></option>".formatted(name, value)));
      return xml("", body.toString());
    }
    if (lockedFor > 0) {
      lockedFor--;
      return xml(
          "Another transaction is in progress for pool. Please try again after some time.", "");
    }
    if (words[1].equals("set")) {
      options.put(words[3], words[4]);
      return xml("", "");
    }
    if (words[3].equals("enable")) {
      return xml(options.put("features.quota", "on") == null ? "" : "Quota is already enabled", "");
    }
    return options.containsKey("features.quota")
        ? quota(words)
        : xml("Quota is disabled, please enable quota", "");
  }

  private String quota(String[] words) {
    if (words[3].endsWith("-timeout")) {
      options.put("features." + words[3], words[4]);
      return xml("", "");
    }
    String name = words[4].substring(1);
    if (!groupsByDirectory.containsKey(name)) {
      return xml("Failed to get trusted.gfid attribute. Reason : No such file or directory", "");
    }
    return switch (words[3]) {
      case "list" ->
          xml("", "<hard_limit>" + Objects.toString(limits.get(name), "N/A") + "</hard_limit>");
      case "remove" -> xml(limits.remove(name) == null ? "Reason : No data available" : "", "");
      case "limit-usage" -> {
        limits.put(name, Long.valueOf(words[5]));
        yield xml("", "");
      }
      default -> throw new AssertionError("unexpected: " + String.join(" ", words));
    };
  }

  public static String xml(String error, String body) {
    return "<?xml version=\"1.0\"?><cliOutput><opRet>%d</opRet><opErrstr>%s</opErrstr>%s</cliOutput>"
        .formatted(error.isEmpty() ? 0 : -1, error, body);
  }
}
