package io.davit.api;

import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The namespace and name of a Secret, an address list or a claim, under Kubernetes' rules. */
public final class ObjectRef {
  private static final Pattern LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?");

  private final String namespace;
  private final String name;

  private ObjectRef(String namespace, String name) {
    this.namespace = namespace;
    this.name = name;
  }

  public static ObjectRef of(String namespace, String name) {
    if (namespace.length() > 63 || !LABEL.matcher(namespace).matches()) {
      throw ErrorKind.INVALID.error(
          "\"%s\" is not a namespace: use at most 63 of a-z, 0-9 and inner '-'", namespace);
    }
    if (name.length() > 253
        || !Arrays.stream(name.split("\\.", -1)).allMatch(LABEL.asMatchPredicate())) {
      throw ErrorKind.INVALID.error(
          "\"%s\" is not an object name: use at most 253 of a-z, 0-9 and inner '-' or '.'", name);
    }
    return new ObjectRef(namespace, name);
  }

  /** Reads {@code NAMESPACE/NAME}. */
  public static ObjectRef parse(String text) {
    int slash = text.indexOf('/');
    if (slash < 0) {
      throw ErrorKind.INVALID.error("\"%s\" is not of the form NAMESPACE/NAME", text);
    }
    return of(text.substring(0, slash), text.substring(slash + 1));
  }

  public String namespace() {
    return namespace;
  }

  public String name() {
    return name;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ObjectRef ref
        && namespace.equals(ref.namespace)
        && name.equals(ref.name);
  }

  @Override
  public int hashCode() {
    return Objects.hash(namespace, name);
  }

  /** Returns {@code NAMESPACE/NAME}. */
  @Override
  public String toString() {
    return namespace + "/" + name;
  }
}
