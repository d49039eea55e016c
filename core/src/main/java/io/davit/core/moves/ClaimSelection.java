package io.davit.core.moves;

import java.util.Optional;

/** Which claims are meant. Each method that narrows it returns a changed copy. */
public final class ClaimSelection {
  private final Optional<String> namespace;
  private final Optional<String> labelSelector;
  private final Optional<String> className;
  private final Optional<String> node;

  private ClaimSelection(
      Optional<String> namespace,
      Optional<String> labelSelector,
      Optional<String> className,
      Optional<String> node) {
    this.namespace = namespace;
    this.labelSelector = labelSelector;
    this.className = className;
    this.node = node;
  }

  /** Returns every claim of every namespace. */
  public static ClaimSelection all() {
    return new ClaimSelection(
        Optional.empty(), Optional.empty(), Optional.empty(), Optional.empty());
  }

  public ClaimSelection inNamespace(String name) {
    return new ClaimSelection(Optional.of(name), labelSelector, className, node);
  }

  /** Takes a selector as kubectl does, such as {@code app=db,tier!=test}. */
  public ClaimSelection withLabels(String selector) {
    return new ClaimSelection(namespace, Optional.of(selector), className, node);
  }

  public ClaimSelection ofClass(String name) {
    return new ClaimSelection(namespace, labelSelector, Optional.of(name), node);
  }

  /** Narrows it to the claims whose volumes no other node of a cluster can reach. */
  public ClaimSelection onNode(String name) {
    return new ClaimSelection(namespace, labelSelector, className, Optional.of(name));
  }

  public Optional<String> namespace() {
    return namespace;
  }

  public Optional<String> labelSelector() {
    return labelSelector;
  }

  public Optional<String> className() {
    return className;
  }

  public Optional<String> node() {
    return node;
  }
}
