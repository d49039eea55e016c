package io.davit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.text.SimpleDateFormat;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Runs one command, and turns its outcome into an exit code. */
public final class Main {
  private static final List<String> COMMANDS =
      List.of(
          "create",
          "apply",
          "validate",
          "get",
          "mount",
          "unmount",
          "expand",
          "snapshot",
          "restore",
          "move",
          "set",
          "detach",
          "delete",
          "explain",
          "export",
          "import",
          "plugins",
          "doctor",
          "audit",
          "controller",
          "node",
          "csi",
          "migrate",
          "uninstall-check",
          "completion");

  private Main() {}

  public static void main(String[] arguments) {
    if (Collections.disjoint(List.of(arguments), List.of("controller", "node"))) {
      loadLocaleDataMeanwhile();
    }
    int exit = run(writer(FileDescriptor.out), writer(FileDescriptor.err), arguments);
    // After a signal the exit code is the signal's. On Java 17, System.exit could overtake it.
    if (!isShuttingDown()) {
      System.exit(exit);
    }
  }

  /** The JVM tells this only by refusing to change its shutdown hooks. */
  private static boolean isShuttingDown() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException shuttingDown) {
      return true;
    }
  }

  /** SQLite's driver asks for it, and it takes a tenth of a short command's time to load. */
  private static void loadLocaleDataMeanwhile() {
    Thread loader =
        new Thread(() -> new SimpleDateFormat("", Locale.getDefault()).toPattern(), "davit-locale");
    loader.setDaemon(true);
    loader.start();
  }

  /** Runs a command in this process, and returns its exit code. */
  public static int run(PrintWriter out, PrintWriter err, String... arguments) {
    int exit = commandLine(out, err, List.of(arguments)).execute(arguments);
    if (out.checkError() && exit == 0) {
      err.println("davit: standard output could not be written");
      return 1;
    }
    return exit;
  }

  /** Returns the parser for these arguments. */
  static CommandLine commandLine(PrintWriter out, PrintWriter err, List<String> arguments) {
    DavitCommand root = new DavitCommand(out, err);
    CommandLine line = new CommandLine(root);
    needed(arguments).forEach(name -> register(line, name));
    HelpLayout.install(line);
    return line.setOut(out)
        .setErr(err)
        .setExpandAtFiles(false)
        .registerConverter(Output.class, oneOf(Output.values()))
        .registerConverter(LogSetup.Format.class, oneOf(LogSetup.Format.values()))
        .registerConverter(
            PluginsCommand.Describe.Form.class, oneOf(PluginsCommand.Describe.Form.values()))
        .registerConverter(CompletionCommand.Shell.class, oneOf(CompletionCommand.Shell.values()))
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Duration.class, Durations::parse)
        .registerConverter(Path.class, Path::of)
        .setParameterExceptionHandler((error, unused) -> badUsage(error, err))
        .setExecutionExceptionHandler((error, command, parsed) -> root.report(error))
        .setExecutionStrategy(
            parsed -> {
              root.startLogging();
              KubectlPlugin.prepare(parsed);
              return new CommandLine.RunLast().execute(parsed);
            });
  }

  /** Describing a command to picocli takes time, so only those that may be meant are loaded. */
  private static List<String> needed(List<String> arguments) {
    List<String> named =
        arguments.stream()
            .takeWhile(word -> !word.equals("-h") && !word.equals("--help"))
            .filter(COMMANDS::contains)
            .distinct()
            .toList();
    boolean listsAll = named.isEmpty() && !arguments.equals(List.of("--version"));
    return listsAll || named.contains("completion") ? COMMANDS : named;
  }

  private static void register(CommandLine line, String name) {
    String type = "";
    for (String word : name.split("-", -1)) {
      type += Character.toUpperCase(word.charAt(0)) + word.substring(1);
    }
    type += "Command";
    Class<?> command = Class.forName(Main.class.getModule(), "io.davit.cli." + type);
    line.addSubcommand(name, requireNonNull(command, type));
  }

  private static <T> ITypeConverter<T> oneOf(T[] choices) {
    return text -> {
      String word = text.toLowerCase(Locale.ROOT);
      List<String> words = Stream.of(choices).map(String::valueOf).toList();
      if (!words.contains(word)) {
        throw new TypeConversionException(UnknownWord.message("word", word, words));
      }
      return choices[words.indexOf(word)];
    };
  }

  private static int badUsage(ParameterException error, PrintWriter err) {
    CommandLine line = error.getCommandLine();
    if (error instanceof UnmatchedArgumentException unmatched
        && line.getParent() == null
        && !unmatched.isUnknownOption()) {
      err.println(
          "davit: " + UnknownWord.message("command", unmatched.getUnmatched().get(0), COMMANDS));
    } else {
      err.println("davit: " + error.getMessage());
      UnmatchedArgumentException.printSuggestions(error, err);
    }
    err.println("See '" + line.getCommandSpec().qualifiedName() + " --help'.");
    return CommandLine.ExitCode.USAGE;
  }

  private static PrintWriter writer(FileDescriptor stream) {
    return new PrintWriter(new OutputStreamWriter(new FileOutputStream(stream), UTF_8), true);
  }
}
