package io.davit.cli;

import io.davit.api.ObjectRef;
import picocli.CommandLine.Option;

/** {@code -n}, and the names that are read in it. */
final class NamespaceOption {
  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAMESPACE",
      description = "The namespace, where none is named; default: default.")
  private String namespace = "default";

  String name() {
    return ref("any").namespace();
  }

  /** Reads {@code NAME} or {@code NAMESPACE/NAME}. */
  ObjectRef ref(String name) {
    return DavitCommand.checked(
        () -> name.contains("/") ? ObjectRef.parse(name) : ObjectRef.of(namespace, name));
  }
}
