package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.ErrorHandling;
import io.davit.core.Operation;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/**
 * The options that every command has. A subcommand reaches them through a {@code @ParentCommand}
 * field, and fails by throwing a {@link StorageException}.
 */
@Command(
    name = "davit",
    description = "Provisions, mounts, grows and deletes volumes through storage plugins.",
    versionProvider = DavitCommand.VersionLine.class,
    synopsisSubcommandLabel = "COMMAND",
    abbreviateSynopsis = true,
    footer = {
      "%nExit codes: 0 done; 1 an operation failed or a claim is still Pending;",
      "2 bad usage or invalid input, and nothing was changed."
    })
public final class DavitCommand implements Callable<Integer> {
  private final PrintWriter out;
  private final PrintWriter err;

  @Spec private CommandSpec spec;

  @Option(
      names = "--home",
      paramLabel = "DIR",
      scope = ScopeType.INHERIT,
      description = "Where state is kept (DAVIT_HOME).")
  private @Nullable Path home;

  @Option(
      names = "--plugins",
      paramLabel = "DIR",
      scope = ScopeType.INHERIT,
      description = "A folder of plugin jars (DAVIT_PLUGINS); may be repeated.")
  private List<Path> plugins = new ArrayList<>();

  @Option(
      names = "--node-name",
      paramLabel = "NAME",
      scope = ScopeType.INHERIT,
      description = "This node's name (DAVIT_NODE_NAME); default: the host name.")
  private @Nullable String nodeName;

  @Option(
      names = "--bar-range",
      paramLabel = "CIDR",
      split = ",",
      scope = ScopeType.INHERIT,
      description =
          "Addresses that classes and volumes may not reach, besides the link-local ones.")
  private List<String> barredRanges = new ArrayList<>();

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      scope = ScopeType.INHERIT,
      description = "The deadline of each operation, such as 90s; default: 5m.")
  private @Nullable Duration timeout;

  @Option(
      names = "--log-format",
      paramLabel = "text|json",
      scope = ScopeType.INHERIT,
      description = "How log lines are written; default: text.")
  private LogSetup.Format logFormat = LogSetup.Format.TEXT;

  @Option(
      names = {"-v", "--verbose"},
      scope = ScopeType.INHERIT,
      description = "Log each step, and print stack traces.")
  private boolean verbose;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Print this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Print the version.")
  boolean version;

  DavitCommand(PrintWriter out, PrintWriter err) {
    this.out = out;
    this.err = err;
  }

  @Override
  public Integer call() {
    spec.commandLine().usage(err);
    return CommandLine.ExitCode.USAGE;
  }

  /** Returns a new builder with the global options set. */
  public DavitBuilder builder() {
    return checked(
        () -> {
          DavitBuilder builder = Davit.builder();
          Optional.ofNullable(home)
              .or(() -> variable("DAVIT_HOME").map(Path::of))
              .ifPresent(builder::home);
          pluginFolders().forEach(builder::plugins);
          nodeName().ifPresent(builder::nodeName);
          Optional.ofNullable(timeout).ifPresent(builder::timeout);
          barredRanges().forEach(builder::barRange);
          return builder;
        });
  }

  /** Returns the node's name, if one was given. */
  public Optional<String> nodeName() {
    return Optional.ofNullable(nodeName).or(() -> variable("DAVIT_NODE_NAME"));
  }

  /** Returns {@code --timeout}, if it was given. */
  Optional<Duration> timeout() {
    return Optional.ofNullable(timeout);
  }

  /** Returns where results go. */
  public PrintWriter out() {
    return out;
  }

  /** Returns where progress, notes and errors go. */
  public PrintWriter err() {
    return err;
  }

  /** Logs as a long-running process does: from INFO up, and with times. */
  public void logAsServer() {
    LogSetup.choose(verbose, logFormat, true);
    LogSetup.reapply();
    LogSetup.includeJdkLogging();
  }

  /** Runs a check that comes before any change, so that a refusal ends in exit code 2. */
  public static <T> T checked(Supplier<T> check) {
    try {
      return check.get();
    } catch (StorageException refusal) {
      throw new InputException(refusal);
    }
  }

  /** Returns the options that give another process the same runtime. */
  List<String> runtimeArguments() {
    List<String> arguments = new ArrayList<>(List.of("--home", builder().home().toString()));
    pluginFolders()
        .forEach(
            folder ->
                arguments.addAll(
                    List.of("--plugins", folder.toAbsolutePath().normalize().toString())));
    nodeName().ifPresent(name -> arguments.addAll(List.of("--node-name", name)));
    barredRanges().forEach(range -> arguments.addAll(List.of("--bar-range", range)));
    if (timeout != null) {
      arguments.addAll(List.of("--timeout", timeout.toMillis() + "ms"));
    }
    return arguments;
  }

  /** Returns the unpacked archive that the launcher belongs to. */
  static Optional<Path> installation() {
    return Optional.ofNullable(System.getProperty("davit.installation")).map(Path::of);
  }

  /** Returns a listener that prints notices. */
  ClaimsListener notices() {
    return new ClaimsListener() {
      @Override
      public void notice(String line) {
        err.println("davit: note: " + line);
      }
    };
  }

  void startLogging() {
    LogSetup.choose(verbose, logFormat, false);
  }

  /** Prints an error, and returns the exit code for it. */
  int report(Exception error) {
    int exit = CommandLine.ExitCode.SOFTWARE;
    if (error instanceof StorageException failure) {
      failure.getMessage().lines().forEach(line -> err.println("davit: " + line));
      failure.detail().ifPresent(detail -> err.print(detail.strip().indent(2)));
      if (failure instanceof InputException) {
        exit = ErrorHandling.exitCode(failure.kind(), Operation.VALIDATE);
      }
    } else {
      Throwable shown = error instanceof UncheckedIOException io ? io.getCause() : error;
      err.println("davit: " + shown + (verbose ? "" : " (-v prints the stack trace)"));
    }
    if (verbose) {
      error.printStackTrace(err);
    }
    err.flush();
    return exit;
  }

  private List<String> barredRanges() {
    return barredRanges.isEmpty() ? listVariable("DAVIT_BAR_RANGES", ",") : barredRanges;
  }

  private List<Path> pluginFolders() {
    List<Path> given = plugins.isEmpty() ? pluginsVariable() : plugins;
    for (Path folder : given) {
      if (!Files.isDirectory(folder)) {
        throw ErrorKind.INVALID.error("the plugins folder %s is not a directory", folder);
      }
    }
    return given.isEmpty()
        ? installation().map(root -> root.resolve("plugins")).stream().toList()
        : given;
  }

  /** Reads it as PATH is read, unless it names one folder that has a colon in its name. */
  private static List<Path> pluginsVariable() {
    return variable("DAVIT_PLUGINS")
        .map(Path::of)
        .filter(Files::isDirectory)
        .map(List::of)
        .orElseGet(() -> listVariable("DAVIT_PLUGINS", ":").stream().map(Path::of).toList());
  }

  private static List<String> listVariable(String name, String separator) {
    return variable(name).stream()
        .flatMap(value -> Stream.of(value.split(separator, -1)))
        .filter(part -> !part.isEmpty())
        .toList();
  }

  static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }

  static final class VersionLine implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"davit " + Davit.version()};
    }
  }
}
