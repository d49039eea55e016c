package io.davit.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.claims.InputException;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.CatalogVolumes;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Kind;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "get", description = "List claims, volumes, classes or mounts, or show one.")
final class GetCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(
      index = "0",
      paramLabel = "KIND",
      completionCandidates = Words.class,
      description =
          "claims (pvc), volumes (pv), classes (sc), secrets, endpoints, mounts or places.")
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

  @Override
  public void run() {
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
    Kind kind = Kinds.parse(word, "mounts", "places");
    try (Catalog catalog = new Catalog(davit.builder().home())) {
      List<ObjectNode> objects = names.isEmpty() ? listed(catalog, kind) : named(catalog, kind);
      if (output != Output.TABLE) {
        output.print(names.size() == 1 ? objects.get(0) : list(objects), davit.out());
      } else if (objects.isEmpty()) {
        boolean scoped = kind.isNamespaced() && !allNamespaces;
        davit.err().println("none found" + (scoped ? " in namespace " + namespace.name() : ""));
      } else {
        ObjectTables.of(kind, objects, allNamespaces, catalog).print(davit.out());
      }
    }
  }

  private List<ObjectNode> listed(Catalog catalog, Kind kind) {
    return allNamespaces || !kind.isNamespaced()
        ? catalog.list(kind)
        : catalog.list(kind, namespace.name());
  }

  private List<ObjectNode> named(Catalog catalog, Kind kind) {
    return names.stream()
        .map(name -> namespace.key(kind, name))
        .map(key -> catalog.find(key).orElseThrow(() -> CatalogVolumes.missing(key)))
        .toList();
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
      List<String> words = new ArrayList<>(List.of("mounts", "places"));
      new Kinds().forEach(words::add);
      return words.iterator();
    }
  }
}
