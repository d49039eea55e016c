package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The claims that {@code move} is about. A claim that has begun to move keeps its old class and
 * node.
 */
final class MoveSelection {
  @Parameters(paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = {"-l", "--selector"},
      paramLabel = "SELECTOR",
      description = "The claims with these labels, such as app=db.")
  private @Nullable String labels;

  @Option(
      names = "--from-class",
      paramLabel = "CLASS",
      description = "The claims whose volume is of this class, or was before an open move.")
  private @Nullable String fromClass;

  @Option(
      names = "--from-node",
      paramLabel = "NODE",
      description =
          "The claims whose volume lives on this node, in any namespace unless -n is given.")
  private @Nullable String fromNode;

  @Mixin private NamespaceOption namespace;

  @Option(
      names = {"-A", "--all-namespaces"},
      description = "Select in every namespace.")
  private boolean allNamespaces;

  void check(GivenOptions given) {
    if (!names.isEmpty()) {
      given.refuse(
          List.of("--selector", "--from-class", "--all-namespaces"),
          "does not go with the names of claims");
    } else if (labels == null && fromClass == null && fromNode == null) {
      throw new InputException(
          ErrorKind.INVALID, "name a claim, or give -l, --from-class or --from-node");
    }
    // A script's unset variable must not select every claim.
    if (labels != null && labels.isBlank()) {
      throw new InputException(ErrorKind.INVALID, "--selector is empty");
    }
    if (fromClass != null && fromClass.isBlank()) {
      throw new InputException(ErrorKind.INVALID, "--from-class is empty");
    }
    if (fromNode != null && fromNode.isBlank()) {
      throw new InputException(ErrorKind.INVALID, "--from-node is empty");
    }
    if (allNamespaces) {
      given.refuse(List.of("--namespace"), "does not go with --all-namespaces");
    }
    // A node that looked empty for one namespace's sake might be wiped.
    allNamespaces |= fromNode != null && !given.has("--namespace");
    names.forEach(namespace::ref);
    namespace.name();
  }

  Optional<String> fromNode() {
    return Optional.ofNullable(fromNode);
  }

  /** Returns the claims to move, with those that an earlier run has taken there. */
  List<ObjectRef> toMove(Moves moves, MoveRequest request) {
    if (!names.isEmpty()) {
      return named();
    }
    if (fromClass == null && fromNode == null) {
      return select(moves, scope());
    }
    ClaimSelection ofClass = fromClass == null ? scope() : scope().ofClass(fromClass);
    ClaimSelection wanted = fromNode().map(ofClass::onNode).orElse(ofClass);
    Stream<ObjectRef> begun =
        open(moves)
            .filter(move -> request.className().stream().allMatch(move.toClass()::equals))
            .filter(move -> request.toNode().isEmpty() || request.toNode().equals(move.toNode()))
            .filter(move -> !move.claimDeleted() && move.phase() != MovePhase.FINISHING)
            .map(MoveInfo::claim);
    return Stream.concat(select(moves, wanted).stream(), begun)
        .distinct()
        .sorted(Comparator.comparing(ObjectRef::namespace).thenComparing(ObjectRef::name))
        .toList();
  }

  /** Returns the claims whose moves are to be finished or rolled back. */
  List<ObjectRef> toEnd(Moves moves) {
    return names.isEmpty() ? open(moves).map(MoveInfo::claim).toList() : named();
  }

  /** Says what was looked for, and where. */
  String where() {
    return (labels == null ? "" : "with the labels " + labels + " ")
        + (fromClass == null ? "" : "from class " + fromClass + " ")
        + (fromNode == null ? "" : "from node " + fromNode + " ")
        + (allNamespaces ? "in any namespace" : "in namespace " + namespace.name());
  }

  private List<ObjectRef> named() {
    return names.stream().map(namespace::ref).distinct().toList();
  }

  private Stream<MoveInfo> open(Moves moves) {
    Predicate<ObjectRef> inScope =
        labels == null
            ? claim -> allNamespaces || claim.namespace().equals(namespace.name())
            : Set.copyOf(select(moves, scope()))::contains;
    return moves.list().stream()
        .filter(move -> inScope.test(move.claim()))
        .filter(move -> fromClass == null || move.fromClass().equals(Optional.of(fromClass)))
        .filter(move -> fromNode == null || move.fromNode().equals(fromNode()));
  }

  private static List<ObjectRef> select(Moves moves, ClaimSelection selection) {
    try {
      return moves.select(selection);
    } catch (StorageException failure) {
      throw failure.kind() == ErrorKind.INVALID ? new InputException(failure) : failure;
    }
  }

  private ClaimSelection scope() {
    ClaimSelection scope =
        allNamespaces ? ClaimSelection.all() : ClaimSelection.all().inNamespace(namespace.name());
    return labels == null ? scope : scope.withLabels(labels);
  }
}
