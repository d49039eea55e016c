package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.claims.Claims;
import io.davit.core.claims.OverridePlan;
import io.davit.core.claims.OverrideRequest;
import io.davit.core.claims.VolumeOverrides;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "set",
    description = "Change what volumes have recorded, such as a server's address.",
    customSynopsis = "davit set volumes --class CLASS | NAME... KEY=VALUE... [--apply]",
    footer = {
      "%nA KEY is one of the volumes' attributes, or a server's address, which is then",
      "replaced wherever it stands. The volumes' snapshots change with them.",
      "Without --apply it prints a plan and changes nothing."
    })
final class SetCommand implements Runnable {
  private static final List<String> KINDS = List.of("volumes", "volume", "pv");

  @ParentCommand private DavitCommand davit;
  @Spec private CommandSpec spec;

  @Parameters(index = "0", paramLabel = "volumes", description = "Or volume, or pv.")
  private String kind;

  @Parameters(
      index = "1..*",
      paramLabel = "WORD",
      description = "A volume's NAME; KEY=VALUE; or KEY- for the value that was first recorded.")
  private List<String> words = new ArrayList<>();

  @Option(names = "--class", paramLabel = "CLASS", description = "All volumes of this class.")
  private @Nullable String className;

  @Option(names = "--apply", description = "Make the changes.")
  private boolean apply;

  @Option(
      names = "--no-check",
      description = "Do not ask the back end for a volume with the new values.")
  private boolean noCheck;

  @Mixin private ClusterOption cluster;

  @Mixin private OutputOption output;

  @Override
  public void run() {
    OverrideRequest request = DavitCommand.checked(this::request);
    Function<VolumeOverrides, OverridePlan> work =
        overrides -> apply ? overrides.apply(request) : overrides.plan(request);
    OverridePlan plan;
    try (Progress progress = new Progress(davit, "checking", output.form())) {
      if (cluster.isChosen()) {
        plan = cluster.ask(davit, (connected, runtime) -> work.apply(connected.overrides(runtime)));
      } else {
        try (Claims claims = progress.open(davit.builder())) {
          plan = work.apply(claims.overrides());
        }
      }
    }
    OverrideText text = new OverrideText(plan, request, new GivenOptions(spec), apply);
    if (output.form() == Output.TABLE) {
      text.print(davit.out(), cluster.isChosen());
    } else {
      output.form().print(text.json(), davit.out());
    }
  }

  private OverrideRequest request() {
    if (!KINDS.contains(kind)) {
      throw new StorageException(ErrorKind.INVALID, UnknownWord.message("kind", kind, KINDS));
    }
    OverrideRequest.Builder request = OverrideRequest.builder().checkBackEnd(!noCheck);
    Optional.ofNullable(className).ifPresent(request::className);
    List<String> names = new ArrayList<>();
    for (String word : words) {
      int equals = word.indexOf('=');
      if (equals >= 0) {
        request.set(word.substring(0, equals), word.substring(equals + 1));
      } else if (word.endsWith("-")) {
        request.reset(word.substring(0, word.length() - 1));
      } else {
        names.add(word);
      }
    }
    return request.names(names).build();
  }
}
