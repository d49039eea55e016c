package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.claims.Manifests;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The manifests that a command reads. */
final class InputOptions {
  @Option(
      names = {"-f", "--filename"},
      paramLabel = "FILE",
      arity = "1..*",
      required = true,
      description = "YAML or JSON files, a folder of them, or - for standard input.")
  private List<String> files = new ArrayList<>();

  @Mixin private NamespaceOption namespace;

  Manifests read(ClaimsListener listener) {
    Manifests.Builder input = Manifests.builder(namespace.name());
    for (String file : files) {
      if (file.equals("-")) {
        input.add("standard input", System.in);
      } else if (file.isEmpty()) {
        throw new InputException(ErrorKind.INVALID, "-f was given an empty name");
      } else {
        input.add(Path.of(file));
      }
    }
    Manifests manifests = input.build();
    manifests.skipped().forEach(listener::notice);
    return manifests;
  }
}
