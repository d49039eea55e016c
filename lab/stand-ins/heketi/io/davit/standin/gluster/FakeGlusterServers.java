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
import java.util.TreeSet;
import java.util.function.BiConsumer;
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
  public static final long VOLUME_BYTES = 100L << 30;
  private static final String STATE = ".copy";

  public final Map<String, String> groupsByDirectory = new TreeMap<>();
  public final Map<String, Long> limits = new TreeMap<>();
  public final Map<String, Long> usedBytes = new TreeMap<>();
  public final Map<String, String> options = new TreeMap<>();
  public final Set<String> unreachable = new HashSet<>();
  public final List<String> log = new ArrayList<>();
  public Consumer<String> afterCommand = line -> {};
  public boolean peerDown;
  public boolean brickDown;
  public boolean mounted;
  public boolean mountable = true;
  public int lockedFor;

  /** How many quota commands find glusterd's own mount of the volume dead. */
  public int helperDeadFor;

  /** How often {@code gluster} was started only for {@code peer status}. */
  public int lonePeerChecks;

  /** After how many lines of its input {@code gluster} ends. */
  public int linesRead = Integer.MAX_VALUE;

  /** The clones that have state on the volume, by their directories. */
  public final Map<String, Copy> copies = new TreeMap<>();

  /** How many looks find a new copy still running. */
  public int copyLooks = 1;

  /** What a look prints once a new copy has ended. */
  public String copyOutcome = "done";

  /** Hears the source and the target of each copy that succeeds. */
  public BiConsumer<String, String> afterCopy = (source, target) -> {};

  /** A detached job, which gets on each time that it is looked at. */
  public static final class Copy {
    private String state = "idle";
    private String source = "";
    private String outcome = "";
    private int looksLeft;
    private long sizeBytes;
  }

  /** Ends every job and mount, and forgets what lay in {@code /run}. */
  public synchronized void reboot() {
    mounted = false;
    copies.values().stream()
        .filter(copy -> !copy.state.equals("done"))
        .forEach(copy -> copy.state = "idle");
  }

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
    if (line.contains("%T %S %b %a %n")) {
      List<String> all = command.arguments();
      return measure(command, all.subList(all.indexOf("sh") + 3, all.size()));
    }
    if (line.equals("gluster --mode=script --xml")) {
      return readCommands(command, line);
    }
    Optional<String> output;
    if (line.startsWith("bash -c ")) {
      List<String> all = command.arguments();
      List<String> words = all.subList(all.indexOf("bash") + 3, all.size());
      line = String.join(" ", words.get(0), words.get(1), words.get(3));
      log.add(line);
      output = Optional.of(control(words));
    } else {
      log.add(line);
      lonePeerChecks += line.endsWith("peer status") ? 1 : 0;
      output = answer(line.split(" "));
    }
    afterCommand.accept(line);
    return output
        .map(text -> CommandResult.of(command, 0, text, ""))
        .orElseGet(() -> CommandResult.of(command, 1, "", "No such file or directory"));
  }

  /** With no command among its arguments, {@code gluster} runs each line of its input. */
  private CommandResult readCommands(Command command, String program) {
    StringBuilder output = new StringBuilder();
    for (String words : command.input().lines().limit(linesRead).toList()) {
      log.add(program + " " + words);
      output.append(gluster(words.split(" "))).append('\n');
      afterCommand.accept(program + " " + words);
    }
    return CommandResult.of(command, 0, output.toString(), "");
  }

  /** Answers the plugin's scripts that run statfs on the root, and on one directory or all. */
  private CommandResult measure(Command command, List<String> words) {
    assertThat(words.get(1)).isEqualTo(ROOT);
    String line = String.join(" ", words);
    log.add(line);
    StringBuilder output = new StringBuilder();
    StringBuilder errors = new StringBuilder();
    Set<String> present = mounted ? directories() : Set.of();
    Set<String> asked = present.isEmpty() ? Set.of("davit_*") : present;
    if (words.get(0).equals("usage")) {
      asked = Set.of(words.get(2));
    } else if (mounted) {
      copies.forEach(
          (name, copy) -> output.append(name + STATE + "/size." + copy.sizeBytes + "\n"));
    }
    output.append(mounted ? statfs(".") : "tmpfs 4096 1000 1000 .\n");
    for (String name : asked) {
      if (present.contains(name)) {
        output.append(statfs(name));
      } else {
        errors.append(
            "stat: cannot read file system information for '%s': No such file or directory\n"
                .formatted(name));
      }
    }
    afterCommand.accept(line);
    return CommandResult.of(
        command, errors.isEmpty() ? 0 : 1, output.toString(), errors.toString());
  }

  /** As in {@code quota_statfs_cbk}: without a limit or the option, it is the whole volume's. */
  private String statfs(String name) {
    boolean own =
        limits.containsKey(name) && "on".equals(options.get("features.quota-deem-statfs"));
    long blocks = (own ? limits.get(name) : VOLUME_BYTES) / 4096;
    long used =
        own
            ? usedBytes.getOrDefault(name, 0L)
            : usedBytes.values().stream().mapToLong(Long::longValue).sum();
    return "fuseblk 4096 %d %d %s\n".formatted(blocks, Math.max(0, blocks - used / 4096), name);
  }

  /** Answers as the plugin's {@code copy-control.sh} does. */
  private String control(List<String> words) {
    assertThat(mounted).as("the volume is mounted").isTrue();
    assertThat(words.get(3)).startsWith(ROOT + "/").endsWith(STATE);
    String name = words.get(3).substring(ROOT.length() + 1).replace(STATE, "");
    Copy copy = copies.getOrDefault(name, new Copy());
    switch (words.get(1)) {
      case "start" -> {
        assertThat(copy.state).isEqualTo("idle");
        assertThat(words.get(6)).isEqualTo("pool");
        assertThat(words.get(8)).isEqualTo(name);
        assertThat(groupsByDirectory).containsKey(words.get(7)).doesNotContainKey(name);
        copy.state = "running";
        copy.sizeBytes = Long.parseLong(words.get(4));
        copy.source = words.get(7);
        copy.outcome = copyOutcome;
        copy.looksLeft = copyLooks;
        copies.put(name, copy);
        String group = groupsByDirectory.get(copy.source);
        String[] map = words.get(9).split(" ");
        groupsByDirectory.put(name, map[0].equals(group) ? map[1] : group);
      }
      case "stop" -> copy.state = "idle";
      case "look" -> {
        if (copy.state.equals("running") && copy.looksLeft-- <= 0) {
          copy.state = groupsByDirectory.containsKey(copy.source) ? copy.outcome : "failed error";
          if (copy.state.equals("done")) {
            afterCopy.accept(copy.source, name);
          }
        }
        return (copy.state.equals("running") ? "running 100 2048000" : copy.state) + "\n";
      }
      default -> throw new AssertionError("unexpected: " + words.get(1));
    }
    return "";
  }

  private void remove(String name) {
    Copy copy = copies.get(name.replace(STATE, ""));
    assertThat(copy == null ? "" : copy.state).as("the copy to " + name).isNotEqualTo("running");
    if (name.endsWith(STATE)) {
      copies.remove(name.replace(STATE, ""));
    } else {
      groupsByDirectory.remove(name);
      usedBytes.remove(name);
    }
  }

  /** Returns every directory in the volume's root, those with a copy's state too. */
  public synchronized Set<String> directories() {
    Set<String> names = new TreeSet<>(groupsByDirectory.keySet());
    copies.keySet().forEach(name -> names.add(name + STATE));
    return names;
  }

  private Optional<String> answer(String[] words) {
    String last = words[words.length - 1];
    String name = last.substring(last.lastIndexOf('/') + 1);
    switch (words[0] + " " + words[1]) {
      case "gluster --mode=script" -> {
        return Optional.of(gluster(Arrays.copyOfRange(words, 3, words.length)));
      }
      case "stat -f" -> {
        return Optional.of(
            mounted ? "fuseblk 4096 " + VOLUME_BYTES / 4096 + "\n" : "tmpfs 4096 1000\n");
      }
      case "stat -c" -> {
        return Optional.of("directory\n").filter(x -> mounted && directories().contains(name));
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
      case "rm -rf" -> remove(name);
      case "find " + ROOT -> {
        return Optional.of(String.join("/", directories()));
      }
      default -> throw new AssertionError("unexpected: " + String.join(" ", words));
    }
    return Optional.of("");
  }

  private String gluster(String[] words) {
    if (words[0].equals("peer")) {
      return xml(
          "",
          ("<peerStatus><peer><hostname>g3</hostname><connected>%d</connected>"
                  + "<stateStr>Peer in Cluster</stateStr></peer></peerStatus>")
              .formatted(peerDown ? 0 : 1));
    }
    if (!words[2].equals("pool")) {
      return xml("Volume does not exist", "");
    }
    if (words[1].equals("info")) {
      StringBuilder body =
          new StringBuilder(
              "<statusStr>Started</statusStr><bricks><brick>g1:/bricks/pool<name>g1:/bricks/pool</name></brick></bricks>");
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
    if (helperDeadFor > 0) {
      helperDeadFor--;
      if (words[3].equals("list")) {
        return xml("", "<volQuota/>");
      }
      return xml(
          "Failed to find the directory /var/run/gluster/pool_quota_limit/%s.".formatted(name)
              + " Reason : Transport endpoint is not connected",
          "");
    }
    return switch (words[3]) {
      case "list" ->
          xml(
              "",
              "<hard_limit>%s</hard_limit><used_space>%d</used_space>"
                  .formatted(
                      Objects.toString(limits.get(name), "N/A"), usedBytes.getOrDefault(name, 0L)));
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
