package io.davit.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import io.davit.core.claims.Listing;
import io.davit.core.claims.ObjectInfo;
import io.davit.core.claims.StoredObjects;
import io.davit.core.moves.MoveInfo;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "get",
    description = "List claims, volumes, snapshots, classes, pools, mounts or moves, or show one.")
final class GetCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Spec private CommandSpec spec;
  @Mixin private NamespaceOption namespace;

  @Parameters(
      index = "0",
      paramLabel = "KIND",
      completionCandidates = Words.class,
      description =
          "claims (pvc), volumes (pv), classes (sc), snapshots (vs), snapshotclasses (vsclass), secrets, endpoints, pools, mounts, moves or places.")
  private String word;

  @Parameters(index = "1..*", paramLabel = "NAME", description = "Show only these.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = {"-A", "--all-namespaces"},
      description = "List every namespace.")
  private boolean allNamespaces;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table, json or yaml.")
  private Output output = Output.TABLE;

  @Option(names = "--no-usage", description = "Measure no claim and ask no server.")
  private boolean skipUsage;

  @Mixin private ClusterOption cluster;

  @Option(
      names = "--davit-namespace",
      paramLabel = "NAME",
      description = "The controller's namespace in a cluster; default for moves: davit-system.")
  private @Nullable String ownNamespace;

  @Override
  public void run() {
    GivenOptions given = new GivenOptions(spec);
    if (!cluster.isChosen()) {
      given.refuse(List.of("--davit-namespace"), ClusterOption.NOT_CHOSEN);
    }
    if (MoveList.isMeant(word)) {
      printMoves();
      return;
    }
    if (PoolList.isMeant(word)) {
      printPools();
      return;
    }
    given.refuse(
        List.of("--kubeconfig", "--cluster"),
        "applies only to get moves and get pools; kubectl lists a cluster's other objects");
    if (word.equals("mounts") || word.equals("mount")) {
      if (!names.isEmpty()) {
        throw new InputException(ErrorKind.INVALID, "get mounts takes no name");
      }
      MountList.print(davit, output);
      return;
    }
    if (Places.isMeant(word)) {
      Places.print(davit, names, output);
      return;
    }
    Kind kind = Kind.parse(word, "pools", "mounts", "moves", "places");
    List<? extends ObjectInfo> objects =
        Claims.read(davit.builder().home(), stored -> select(stored, kind));
    ClaimUsage usage = skipUsage ? ClaimUsage.UNKNOWN : ClaimUsage.of(davit, objects);
    if (output != Output.TABLE) {
      List<ObjectNode> trees = objects.stream().map(usage::manifest).toList();
      output.print(names.size() == 1 ? trees.get(0) : list(trees), davit.out());
    } else if (objects.isEmpty()) {
      printNone(kind.isNamespaced());
    } else {
      ObjectTables.of(kind, objects, allNamespaces, usage).print(davit.out());
    }
  }

  private void printPools() {
    if (!names.isEmpty()) {
      throw new InputException(ErrorKind.INVALID, "get pools takes no name");
    }
    String controllers = Objects.requireNonNullElse(ownNamespace, "");
    PoolList.print(
        cluster.isChosen()
            ? cluster.ask(davit, (connected, runtime) -> connected.pools(runtime, controllers))
            : PoolList.read(davit),
        output,
        davit);
  }

  private void printMoves() {
    List<ObjectRef> claims = names.stream().map(namespace::ref).toList();
    String only = namespace.name();
    List<MoveInfo> open =
        cluster.isChosen()
            ? cluster.ask(
                davit, (connected, runtime) -> MoveList.read(connected, runtime, ownNamespace))
            : Claims.read(davit.builder().home(), StoredObjects::moves);
    List<MoveInfo> moves =
        claims.isEmpty()
            ? open.stream()
                .filter(move -> allNamespaces || move.claim().namespace().equals(only))
                .toList()
            : claims.stream().map(claim -> MoveList.of(claim, open)).toList();
    if (output != Output.TABLE) {
      output.print(Json.array(moves.stream().map(MoveJson::of).toList()), davit.out());
    } else if (moves.isEmpty()) {
      printNone(true);
    } else {
      MoveList.printTable(moves, allNamespaces, davit.out());
    }
  }

  private void printNone(boolean namespaced) {
    boolean scoped = namespaced && !allNamespaces;
    davit.err().println("none found" + (scoped ? " in namespace " + namespace.name() : ""));
  }

  private List<? extends ObjectInfo> select(StoredObjects stored, Kind kind) {
    return switch (kind) {
      case CLAIM -> inNamespace(stored.claims());
      case SNAPSHOT -> inNamespace(stored.snapshots());
      case SNAPSHOTCLASS -> byName(stored.snapshotClasses(), names);
      case SECRET -> inNamespace(stored.secrets());
      case ENDPOINTS -> inNamespace(stored.endpoints());
      case VOLUME -> byName(stored.volumes(), names);
      case CLASS -> byName(stored.classes(), names);
    };
  }

  private <T> List<T> inNamespace(Listing<ObjectRef, T> listing) {
    if (!names.isEmpty()) {
      return names.stream().map(namespace::ref).map(listing::get).toList();
    }
    return (allNamespaces ? listing.list() : listing.list(namespace.name())).toList();
  }

  /** Returns the named ones, or all if there are no names. */
  static <T> List<T> byName(Listing<String, T> listing, List<String> names) {
    return (names.isEmpty() ? listing.list() : names.stream().map(listing::get)).toList();
  }

  private static JsonNode list(List<ObjectNode> objects) {
    return Json.object()
        .put("apiVersion", "v1")
        .put("kind", "List")
        .set("items", Json.array(objects));
  }

  static final class Words implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      List<String> words = new ArrayList<>(List.of("pools", "mounts", "moves", "places"));
      words.addAll(Kind.words());
      return words.iterator();
    }
  }
}
