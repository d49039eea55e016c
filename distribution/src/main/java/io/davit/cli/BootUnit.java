package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.core.MountOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The systemd unit that mounts one directory at boot. */
final class BootUnit {
  private static final String WANTED_BY = "multi-user.target";
  private static final Duration SYSTEMCTL_LIMIT = Duration.ofMinutes(2);

  // remote-fs*: otherwise shutdown ends iSCSI sessions and network mounts while this unit and the
  // services that need it still run.
  // KillMode: a FUSE client started by this unit may also serve other targets of the volume.
  private static final String TEMPLATE =
      """
      # Written by davit mount --persist; davit unmount removes it.
      [Unit]
      Description=Davit mount of claim %s
      Wants=network-online.target
      After=network-online.target iscsid.service remote-fs-pre.target remote-fs.target%s
      RequiresMountsFor=%s
      StartLimitIntervalSec=0

      [Service]
      Type=oneshot
      RemainAfterExit=yes
      Environment=%s DAVIT_CLASS_CACHE=off
      ExecStart=%s
      ExecStop=%s
      Restart=on-failure
      RestartSec=10
      KillMode=process

      [Install]
      WantedBy=%s
      """;

  private final Path target;
  private final Path folder;
  private final boolean managedBySystemd;
  private final String name;

  BootUnit(Path target) {
    this.target = canonical(target);
    Optional<Path> chosen = DavitCommand.variable("DAVIT_UNIT_DIR").map(Path::of);
    folder = chosen.orElse(Path.of("/etc/systemd/system"));
    managedBySystemd = chosen.isEmpty() && Files.isDirectory(Path.of("/run/systemd/system"));
    name = nameFor(this.target);
  }

  private static String nameFor(Path target) {
    return "davit-" + Names.safe(target.toString(), 100) + ".service";
  }

  /** A volume that is mounted above this one must come first. systemd ignores absent units. */
  private String unitsAbove() {
    StringBuilder units = new StringBuilder();
    for (Path above = target.getParent();
        above != null && above.getParent() != null;
        above = above.getParent()) {
      units.append(' ').append(nameFor(above));
    }
    return units.toString();
  }

  Path file() {
    return folder.resolve(name);
  }

  /** Returns the unit's text, or fails if it could not be installed. */
  String prepare(DavitCommand davit, ObjectRef claim, MountOptions options) {
    if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw ErrorKind.DENIED.error(
          "--persist cannot write to %s; it needs systemd and root", folder);
    }
    Path launcher =
        DavitCommand.installation()
            .orElseThrow(
                () ->
                    ErrorKind.UNSUPPORTED.error("--persist needs Davit to be started by bin/davit"))
            .resolve("bin/davit");
    if (!launcher.toString().matches("[^\\p{Cc}\"'\\\\*?\\[]*")) {
      throw ErrorKind.UNSUPPORTED.error(
          "--persist: systemd runs no program from a path like %s; move Davit", launcher);
    }
    List<String> mount = new ArrayList<>(List.of("mount", claim.toString(), target.toString()));
    if (options.readOnly()) {
      mount.add("--read-only");
    }
    options.fsGroup().ifPresent(group -> mount.add("--fs-group=" + group));
    String start = quote(launcher) + " " + arguments(davit.runtimeArguments()) + " ";
    return TEMPLATE.formatted(
        claim,
        unitsAbove(),
        Stream.of(davit.builder().home(), target.resolveSibling(""), launcher)
            .map(Path::toString)
            // Unlike a command line, this setting has no escapes to write such a path with.
            .filter(path -> path.matches("/[^\\p{Cc}\"\\\\]*"))
            .map(BootUnit::quote)
            .collect(Collectors.joining(" ")),
        quote("JAVA_HOME=" + System.getProperty("java.home")),
        start + arguments(mount),
        start + arguments(List.of("unmount", "--keep-unit", target.toString())),
        WANTED_BY);
  }

  /** Writes and enables the unit. It is also started, so that shutting down unmounts in order. */
  void install(String text) {
    try {
      Path draft = folder.resolve("." + name + ".new");
      Files.writeString(
          draft,
          text,
          StandardOpenOption.CREATE,
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.SYNC);
      Files.move(draft, file(), StandardCopyOption.ATOMIC_MOVE);
      Files.createDirectories(link().getParent());
      if (!Files.isSymbolicLink(link())) {
        Files.createSymbolicLink(link(), Path.of("..", name));
      }
    } catch (IOException e) {
      throw ErrorKind.FAILED
          .error("it is mounted, but %s cannot be written: %s", file(), e)
          .withCause(e);
    }
    systemctl("daemon-reload");
    systemctl("start", "--no-block", name);
  }

  /** Returns whether the unit exists, and mounts from this home. */
  boolean belongsTo(Path home) {
    try {
      return Files.exists(file())
          && Files.readString(file()).contains(arguments(List.of("--home", home.toString())));
    } catch (IOException e) {
      throw ErrorKind.FAILED.error("%s cannot be read: %s", file(), e).withCause(e);
    }
  }

  /** Ends its retries, which would otherwise mount the directory again. */
  void stop() {
    systemctl("stop", name);
  }

  void remove() {
    try {
      Files.deleteIfExists(link());
      Files.deleteIfExists(file());
    } catch (IOException e) {
      throw ErrorKind.FAILED
          .error("it is unmounted, but %s cannot be removed: %s", file(), e)
          .withCause(e);
    }
    systemctl("daemon-reload");
  }

  private Path link() {
    return folder.resolve(WANTED_BY + ".wants").resolve(name);
  }

  private void systemctl(String... arguments) {
    if (!managedBySystemd) {
      return;
    }
    List<String> command = Stream.concat(Stream.of("systemctl"), Stream.of(arguments)).toList();
    try {
      Process process = new ProcessBuilder(command).inheritIO().start();
      if (!process.waitFor(SYSTEMCTL_LIMIT.toSeconds(), TimeUnit.SECONDS)
          || process.exitValue() != 0) {
        process.destroyForcibly();
        throw ErrorKind.FAILED.error("%s failed", String.join(" ", command));
      }
    } catch (IOException e) {
      throw ErrorKind.FAILED.error("systemctl cannot be run: %s", e.getMessage()).withCause(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.OUTCOME_UNKNOWN.error("%s was interrupted", String.join(" ", command));
    }
  }

  /** Resolves links above the target, but not the target, which may be a link or a dead mount. */
  private static Path canonical(Path target) {
    Path absolute = target.toAbsolutePath().normalize();
    for (Path above = absolute.getParent(); above != null; above = above.getParent()) {
      try {
        return above.toRealPath().resolve(above.relativize(absolute));
      } catch (IOException e) {
        // It does not exist yet, so the next one up decides.
      }
    }
    return absolute;
  }

  private static String arguments(List<String> words) {
    return words.stream()
        .map(word -> quote(word.replace("$", "$$")))
        .collect(Collectors.joining(" "));
  }

  private static String quote(Object word) {
    StringBuilder quoted = new StringBuilder("\"");
    word.toString()
        .chars()
        .forEach(
            c ->
                quoted.append(
                    switch (c) {
                      case '"', '\\' -> "\\" + (char) c;
                      case '%' -> "%%";
                      default ->
                          c < ' ' || c == 0x7F ? "\\x%02x".formatted(c) : String.valueOf((char) c);
                    }));
    return quoted.append('"').toString();
  }
}
