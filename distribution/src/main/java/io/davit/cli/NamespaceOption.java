package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.InputException;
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

  /** Reads the name of a snapshot or a source, which must be in a claim's namespace. */
  static String beside(ObjectRef claim, String name) {
    ObjectRef other = read(claim.namespace(), name);
    if (!other.namespace().equals(claim.namespace())) {
      throw new InputException(
          ErrorKind.INVALID,
          "%s is not in the namespace of claim %s; snapshots and copies stay in their namespace"
              .formatted(other, claim));
    }
    return other.name();
  }

  /** Reads {@code NAME} or {@code NAMESPACE/NAME}. */
  ObjectRef ref(String name) {
    return read(namespace, name);
  }

  private static ObjectRef read(String namespace, String name) {
    return DavitCommand.checked(
        () -> name.contains("/") ? ObjectRef.parse(name) : ObjectRef.of(namespace, name));
  }
}
