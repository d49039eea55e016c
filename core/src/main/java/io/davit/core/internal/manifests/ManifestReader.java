package io.davit.core.internal.manifests;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.api.internal.Spelling;
import io.davit.core.claims.InputException;
import io.davit.core.internal.manifests.Shape.Place;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads files and streams into one set of objects, noting every problem on the way. */
public final class ManifestReader {
  /** What a cluster writes on objects. The first may hold a copy of a whole Secret. */
  private static final List<String> CLUSTER_ANNOTATIONS =
      List.of(
          "kubectl.kubernetes.io/last-applied-configuration",
          "pv.kubernetes.io/bind-completed",
          "pv.kubernetes.io/bound-by-controller",
          "volume.beta.kubernetes.io/storage-provisioner",
          "volume.kubernetes.io/storage-provisioner",
          "volume.kubernetes.io/storage-resizer",
          ClaimObject.SELECTED_NODE);

  private static final List<String> KINDS =
      Stream.of(Kind.values()).map(Kind::kubernetesName).toList();

  private final String namespace;
  private final Budget budget = new Budget();
  private final Problems problems = new Problems();
  private final Map<Key, Manifest> manifests = new LinkedHashMap<>();
  private final List<Manifest> templates = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();

  /** Takes the namespace of objects that name none. */
  public ManifestReader(String namespace) {
    this.namespace = ObjectRef.of(namespace, "any").namespace();
  }

  /** Checks and cleans an object that was built in code, as if it had been read. */
  public static Manifest ofBuilt(Key key, ObjectNode object) {
    ManifestReader reader = new ManifestReader(key.kind().isNamespaced() ? key.namespace() : "any");
    String place = key.toString();
    JsonNode clean = Schemas.of(key.kind()).check(object, new Place(place, "", reader.problems));
    reader.problems.throwIfAny();
    reader.keep(new Manifest(key, reader.normalize(key, (ObjectNode) clean, object), place));
    return reader.manifests().get(0);
  }

  /** Reads a file, or the YAML and JSON files directly in a folder. */
  public void read(Path path) {
    try {
      if (Files.isDirectory(path)) {
        readFolder(path);
      } else {
        try (InputStream in = Files.newInputStream(path)) {
          read(path.toString(), in);
        }
      }
    } catch (NoSuchFileException e) {
      problems.add(path.toString(), "there is no such file");
    } catch (AccessDeniedException e) {
      problems.add(path.toString(), "permission to read it is denied");
    } catch (IOException e) {
      problems.add(path.toString(), "it cannot be read: " + e.getMessage());
    }
  }

  public void read(String file, InputStream in) {
    if (budget.isSpent()) {
      return;
    }
    try {
      byte[] bytes = in.readNBytes(budget.bytesLeft() + 1);
      if (problems.check(file, () -> budget.spendBytes(bytes.length))) {
        Trees trees = Trees.parse(Text.decode(bytes, file), file, budget);
        trees.documents.forEach(
            document -> add(document, new Source(file, trees, 1), Json.object()));
      }
    } catch (StorageException e) {
      problems.add(e);
    } catch (IOException e) {
      problems.add(file, "it cannot be read: " + e.getMessage());
    }
  }

  /** Returns the objects in the order of their kinds, or fails with every problem found. */
  public List<Manifest> manifests() {
    problems.throwIfAny();
    if (manifests.isEmpty() && notes.isEmpty()) {
      throw new InputException(ErrorKind.INVALID, "the input holds no objects");
    }
    return manifests.values().stream()
        .sorted(Comparator.comparing(each -> each.key().kind()))
        .toList();
  }

  /** Returns a claim for each template in the workloads that were skipped. */
  public List<Manifest> templates() {
    return List.copyOf(templates);
  }

  /** Returns a sentence on each object that was skipped. */
  public List<String> notes() {
    return List.copyOf(notes);
  }

  private record Source(String file, Trees trees, int line) {
    Source at(JsonNode node) {
      return new Source(file, trees, trees.lineOf(node, line));
    }

    @Override
    public String toString() {
      return file + ":" + line;
    }
  }

  private void readFolder(Path folder) throws IOException {
    List<Path> files;
    try (Stream<Path> entries = Files.list(folder)) {
      files =
          entries
              .filter(file -> file.getFileName().toString().matches("(?is)[^.].*\\.(ya?ml|json)"))
              .filter(file -> !Files.isDirectory(file))
              .sorted()
              .toList();
    }
    if (files.isEmpty()) {
      problems.add(folder.toString(), "this folder has no .yaml, .yml or .json file");
    }
    files.forEach(this::read);
  }

  /** Adds an object or a list; {@code implied} is the type that a typed list gives its items. */
  private void add(JsonNode node, Source outer, JsonNode implied) {
    if (problems.isFull()) {
      return;
    }
    Source source = outer.at(node);
    if (node.isArray()) {
      node.forEach(item -> add(item, source, implied));
      return;
    }
    String kind = node.path("kind").asText("");
    String version = node.path("apiVersion").asText("");
    kind = kind.isEmpty() ? implied.path("kind").asText("") : kind;
    version = version.isEmpty() ? implied.path("apiVersion").asText("") : version;
    if (!node.isObject()) {
      problems.add(
          source.toString(), "this is not a Kubernetes object, but " + Shape.describe(node));
    } else if (kind.isEmpty()) {
      problems.add(source.toString(), missing("kind", node));
    } else if (kind.equals("List") || (kind.endsWith("List") && node.has("items"))) {
      Place place = new Place(source + ": " + Problems.shown(kind), "", problems);
      new Fields()
          .optional(Shape.IGNORED, "apiVersion", "kind", "metadata")
          .optional(
              (items, at) -> items.isArray() ? items : at.refuse("this takes a list"), "items")
          .check(node, place);
      String itemKind = kind.substring(0, kind.length() - "List".length());
      ObjectNode type =
          Json.object().put("kind", itemKind).put("apiVersion", itemKind.isEmpty() ? "" : version);
      if (node.path("items").isArray()) {
        add(node.path("items"), source, type);
      }
    } else if (version.isEmpty()) {
      problems.add(source.toString(), missing("apiVersion", node));
    } else {
      addTyped(node, source, Problems.shown(kind), Problems.shown(version));
    }
  }

  private void addTyped(JsonNode node, Source source, String kindName, String version) {
    String name = Problems.shown(node.path("metadata").path("name").asText(""));
    String place = source + ": " + kindName + (name.isEmpty() ? "" : " \"" + name + "\"");
    boolean otherGroup =
        version.contains(".") && !version.matches("(snapshot\\.)?storage\\.k8s\\.io.*");
    boolean sharedName = !kindName.startsWith("Persistent") && !kindName.equals("StorageClass");
    boolean meantForUs =
        KINDS.contains(kindName)
            || Spelling.nearest(kindName, KINDS).isPresent()
            || !kindName.matches("[A-Za-z0-9-]+")
            || kindName.matches("(?i)pvc?|sc|list")
            || (node.has("items") && !otherGroup);
    if ((otherGroup && sharedName) || !meantForUs || kindName.equals("VolumeSnapshotContent")) {
      int before = templates.size();
      problems.check(
          place,
          () ->
              ClaimTemplates.in(node, version)
                  .forEach((field, template) -> addTemplate(template, node, place + ": " + field)));
      notes.add(
          place
              + " is skipped: Davit does not keep this kind"
              + (templates.size() > before ? ", and only checks its claim templates" : ""));
      return;
    }
    if (!KINDS.contains(kindName)) {
      problems.add(
          source.toString(),
          Spelling.unknown("kind", kindName, node.has("items") ? List.of("List") : KINDS));
      return;
    }
    Kind kind =
        Stream.of(Kind.values())
            .filter(each -> each.kubernetesName().equals(kindName))
            .findAny()
            .orElseThrow();
    int before = problems.count();
    if (!version.equals(kind.apiVersion())
        && !(kind.apiVersion().contains("/") && version.equals(kind.apiVersion() + "beta1"))) {
      problems.add(place, "apiVersion: write " + kind.apiVersion() + ", not " + version);
    }
    JsonNode clean = Schemas.of(kind).check(node, new Place(place, "", problems));
    if (problems.count() == before) {
      String ownNamespace = Json.text(clean.path("metadata").path("namespace")).orElse(namespace);
      Key key = new Key(kind, ownNamespace, clean.path("metadata").path("name").asText());
      keep(new Manifest(key, normalize(key, (ObjectNode) clean, node), place));
    }
  }

  private void addTemplate(JsonNode template, JsonNode workload, String place) {
    ObjectNode claim = ClaimTemplates.claim(template);
    claim
        .withObjectProperty("metadata")
        .put("namespace", Json.text(workload.at("/metadata/namespace")).orElse(namespace));
    int before = problems.count();
    JsonNode clean = Schemas.of(Kind.CLAIM).check(claim, new Place(place, "", problems));
    if (problems.count() == before) {
      Key key = Key.claim(new ClaimObject(clean).ref());
      ObjectNode object = normalize(key, (ObjectNode) clean, claim);
      problems.check(place, new ClaimObject(object)::dataSource);
      templates.add(new Manifest(key, object, place));
    }
  }

  private void keep(Manifest manifest) {
    if (manifest.key().kind() == Kind.CLAIM) {
      problems.check(manifest.place(), new ClaimObject(manifest.json())::dataSource);
    }
    Manifest earlier = manifests.putIfAbsent(manifest.key(), manifest);
    if (earlier != null && !earlier.json().equals(manifest.json())) {
      problems.add(manifest.place(), "it is given twice, and differs from " + earlier.place());
    }
  }

  /** Gives objects that mean the same one form. */
  private ObjectNode normalize(Key key, ObjectNode clean, JsonNode written) {
    ObjectNode object = key.newObject();
    for (String field : List.of("labels", "annotations")) {
      Map<String, String> entries = Json.textMap(clean.path("metadata").path(field));
      CLUSTER_ANNOTATIONS.forEach(entries::remove);
      if (!entries.isEmpty()) {
        object.withObjectProperty("metadata").set(field, Json.object(entries));
      }
    }
    object.setAll(clean.remove(List.of("apiVersion", "kind", "metadata")));
    switch (key.kind()) {
      case SECRET -> {
        ObjectNode data = object.withObjectProperty("data");
        Json.textMap(object.path("stringData"))
            .forEach(
                (name, text) ->
                    data.put(name, Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
        object.remove("stringData");
      }
      case CLASS -> {
        setDefault(object, "reclaimPolicy", VolumeObject.DELETE);
        setDefault(object, "volumeBindingMode", "Immediate");
      }
      case VOLUME -> {
        ObjectNode spec = object.withObjectProperty("spec");
        setDefault(spec, "volumeMode", VolumeMode.FILESYSTEM.toString());
        setDefault(spec, "persistentVolumeReclaimPolicy", VolumeObject.RETAIN);
        // As with kubectl, null clears the stored reference, where an absent field leaves it.
        if (written.path("spec").path("claimRef").isNull()) {
          spec.putObject("claimRef");
        } else if (spec.path("claimRef").has("name")) {
          setDefault(spec.withObjectProperty("claimRef"), "namespace", namespace);
        }
      }
      case CLAIM ->
          setDefault(
              object.withObjectProperty("spec"), "volumeMode", VolumeMode.FILESYSTEM.toString());
      case ENDPOINTS, SNAPSHOT, SNAPSHOT_CLASS -> {}
    }
    return object;
  }

  private static void setDefault(ObjectNode object, String field, String value) {
    object.putIfAbsent(field, object.textNode(value));
  }

  private static String missing(String field, JsonNode node) {
    List<String> present =
        node.propertyStream()
            .limit(50)
            .map(entry -> Problems.shown(entry.getKey()))
            .filter(key -> !key.equals(field))
            .toList();
    return "the field \""
        + field
        + "\" is missing"
        + Spelling.nearest(field, present).map(slip -> " (\"" + slip + "\" is not it)").orElse("");
  }
}
