package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import io.davit.core.claims.Listing;
import io.davit.core.claims.ObjectInfo;
import io.davit.core.claims.PoolInfo;
import io.davit.core.claims.StoredObjects;
import io.davit.core.kubernetes.ClusterMount;
import io.davit.core.kubernetes.ClusterView;
import io.davit.core.moves.MoveInfo;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "get",
    description = "List claims, volumes, snapshots, classes, pools, mounts or moves, or show one.")
final class GetCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;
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

  @Option(names = "--no-usage", description = "Measure nothing, and ask no server or agent.")
  private boolean skipUsage;

  @Mixin private ClusterOption cluster;
  @Mixin private ViewOptions options;
  @Mixin private HomeChecks homeChecks;

  @Override
  public Integer call() {
    options.check(cluster);
    return ViewOptions.report(davit, print());
  }

  /** Returns what could not be seen. */
  private List<String> print() {
    if (MoveList.isMeant(word)) {
      printMoves();
      return List.of();
    }
    if (PoolList.isMeant(word)) {
      return printPools();
    }
    if (word.equals("mounts") || word.equals("mount")) {
      return printMounts();
    }
    if (Places.isMeant(word)) {
      if (cluster.isChosen()) {
        throw new InputException(
            ErrorKind.INVALID, "only a catalog has places, and a cluster has none");
      }
      Places.print(davit, names, output);
      return List.of();
    }
    Kind kind = Kind.parse(word, "pools", "mounts", "moves", "places");
    if (kind == Kind.CLAIM && cluster.isChosen()) {
      return options.ask(davit, cluster, this::printClaims);
    }
    return read(
        stored -> {
          printObjects(stored, kind);
          return List.of();
        });
  }

  /** Claims are read twice, to measure and to print, since holding them all takes much memory. */
  private void printObjects(StoredObjects stored, Kind kind) {
    ClaimUsage usage =
        kind == Kind.CLAIM && !skipUsage
            ? ClaimUsage.of(davit, inNamespace(stored.claims()))
            : ClaimUsage.UNKNOWN;
    Stream<? extends ObjectInfo> objects = select(stored, kind);
    if (output != Output.TABLE) {
      printManifests(objects.map(usage::manifest));
      return;
    }
    Table table = ObjectTables.of(kind, objects, allNamespaces, usage);
    if (table.hasOnlyHeadings()) {
      printNone(kind.isNamespaced());
    } else {
      table.print(davit.out());
    }
  }

  private <T> T read(Function<StoredObjects, T> query) {
    if (cluster.isChosen()) {
      return options.ask(davit, cluster, view -> query.apply(view.objects()));
    }
    homeChecks.requireCatalog(davit);
    return Claims.read(davit.builder().home(), query);
  }

  private void printManifests(Stream<ObjectNode> trees) {
    if (names.size() == 1) {
      output.print(trees.findFirst().orElseThrow(), davit.out());
    } else {
      output.printList(trees, davit.out());
    }
  }

  private List<String> printClaims(ClusterView view) {
    List<ClaimInfo> found = inNamespace(view.objects().claims()).toList();
    ClusterClaims claims = new ClusterClaims(view, found, !skipUsage);
    if (output != Output.TABLE) {
      printManifests(claims.manifests().stream());
    } else if (found.isEmpty()) {
      printNone(true);
    } else {
      claims.print(allNamespaces, davit.out());
    }
    return claims.gaps();
  }

  private List<String> printMounts() {
    refuseNames("mounts");
    if (!cluster.isChosen()) {
      MountList.print(
          homeChecks.ask(davit, home -> home.checks().mounts(!skipUsage)), output, davit);
      return List.of();
    }
    String only = namespace.name();
    ClusterView.Survey<ClusterMount> all =
        options.ask(davit, cluster, view -> view.mounts(!skipUsage));
    // A silent node may have mounts of any namespace.
    List<ClusterMount> mounts =
        all.items().stream()
            .filter(
                mount ->
                    allNamespaces
                        || mount.target().isEmpty()
                        || mount
                            .claim()
                            .filter(claim -> claim.namespace().equals(only))
                            .isPresent())
            .toList();
    if (output != Output.TABLE) {
      output.print(
          Json.array(mounts.stream().map(ClusterMountList::describe).toList()), davit.out());
    } else if (mounts.isEmpty()) {
      printNone(true);
    } else {
      ClusterMountList.printTable(mounts, davit.out());
    }
    return all.gaps();
  }

  private List<String> printPools() {
    refuseNames("pools");
    List<PoolInfo> pools =
        cluster.isChosen()
            ? cluster.ask(davit, (connected, runtime) -> options.applyTo(connected).pools(runtime))
            : PoolList.read(davit);
    PoolList.print(pools, output, davit);
    return PoolList.gaps(pools);
  }

  private void refuseNames(String kind) {
    if (!names.isEmpty()) {
      throw new InputException(ErrorKind.INVALID, "get " + kind + " takes no name");
    }
  }

  private void printMoves() {
    List<ObjectRef> claims = names.stream().map(namespace::ref).toList();
    String only = namespace.name();
    List<MoveInfo> open = read(StoredObjects::moves);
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
    if (!cluster.isChosen()) {
      HomeChecks.noteIfClusterAtHand(davit);
    }
  }

  private Stream<? extends ObjectInfo> select(StoredObjects stored, Kind kind) {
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

  /** Fails at once if a name is not found, before anything is printed. */
  private <T> Stream<T> inNamespace(Listing<ObjectRef, T> listing) {
    if (!names.isEmpty()) {
      return names.stream().map(namespace::ref).map(listing::get).toList().stream();
    }
    return allNamespaces ? listing.list() : listing.list(namespace.name());
  }

  /** Returns the named ones, or all if there are no names. */
  static <T> Stream<T> byName(Listing<String, T> listing, List<String> names) {
    return names.isEmpty() ? listing.list() : names.stream().map(listing::get).toList().stream();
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
