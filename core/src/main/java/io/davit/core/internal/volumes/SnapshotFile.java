package io.davit.core.internal.volumes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.lifecycle.HomeIntent;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.SnapshotJson;
import io.davit.core.internal.support.VolumeJson;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * The intent of a snapshot that was asked for directly, with no catalog or cluster to keep it. Once
 * finished, it is the snapshot's record.
 */
final class SnapshotFile extends HomeIntent {
  private final HostServices host;
  private final String name;
  private final Path file;

  /**
   * What was asked for.
   *
   * @param key the name on the back end, which is new for each intent though people reuse theirs
   */
  record Begun(Volume source, String key) {}

  SnapshotFile(HostServices host, String name) {
    super(host.clock());
    this.host = host;
    this.name = name;
    file = root(host).resolve(Names.digest(name, 32) + ".json");
  }

  /** Returns them by name. */
  static List<SnapshotFile> all(HostServices host) {
    return PrivateFiles.list(root(host)).stream()
        .flatMap(file -> JsonFiles.read(file).stream())
        .map(json -> new SnapshotFile(host, json.path("name").asText()))
        .sorted(Comparator.comparing(SnapshotFile::name))
        .toList();
  }

  String name() {
    return name;
  }

  Optional<Begun> begun() {
    return JsonFiles.read(file)
        .map(json -> new Begun(VolumeJson.read(json.path("source")), json.path("key").asText()));
  }

  /** Begins the intent, or gives it the caller's latest description of the source. */
  Begun begin(Volume source) {
    Begun begun =
        new Begun(source, begun().map(Begun::key).orElse("snapshot-" + UUID.randomUUID()));
    ObjectNode json = JsonFiles.read(file).map(ObjectNode.class::cast).orElseGet(JsonFiles::create);
    VolumeJson.write(source, json.put("name", name).put("key", begun.key()).putObject("source"));
    JsonFiles.write(file, json);
    return begun;
  }

  Optional<Snapshot> recorded() {
    return JsonFiles.read(file)
        .filter(json -> json.has("snapshot"))
        .map(json -> SnapshotJson.read(json.path("snapshot")));
  }

  void finish(Snapshot snapshot) {
    edit(json -> json.set("snapshot", SnapshotJson.write(snapshot)));
  }

  @Override
  public boolean keepsItsSource() {
    return false;
  }

  @Override
  public boolean isDeleting() {
    return JsonFiles.read(file).filter(json -> json.path("deleting").asBoolean()).isPresent();
  }

  void noteDeleting(boolean deleting) {
    edit(json -> json.put("deleting", deleting));
  }

  void remove() {
    locked(() -> PrivateFiles.delete(file));
  }

  @Override
  public Map<String, String> choices() {
    return JsonFiles.read(file).map(json -> JsonFiles.map(json.path("choices"))).orElse(Map.of());
  }

  @Override
  public void remember(String key, String value) {
    edit(json -> json.withObjectProperty("choices").put(key, value));
  }

  @Override
  public boolean hasNewName() {
    return true;
  }

  @Override
  public Optional<String> knownAs() {
    return Optional.of(name);
  }

  @Override
  public Optional<String> reasonToKeep() {
    return recorded().map(snapshot -> "it was finished; delete removes it");
  }

  @Override
  public void end() {
    if (recorded().isEmpty()) {
      remove();
    }
  }

  private void edit(Consumer<ObjectNode> change) {
    locked(
        () -> {
          Optional<JsonNode> stored = JsonFiles.read(file);
          if (stored.orElse(null) instanceof ObjectNode json) {
            change.accept(json);
            JsonFiles.write(file, json);
          }
        });
  }

  // A try that has overrun its deadline may be writing too.
  private void locked(Runnable work) {
    host.locks().run("the intent " + file, work);
  }

  private static Path root(HostServices host) {
    return host.home().resolve("snapshots");
  }
}
