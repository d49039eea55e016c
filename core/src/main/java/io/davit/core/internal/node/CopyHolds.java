package io.davit.core.internal.node;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.api.Volume;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What unfinished copies need of their sources: a file for each in {@code HOME/copies}. The folder
 * is flat, since few copies are under way at a time. A hold is placed under its source's lock.
 */
public final class CopyHolds {
  /** What a copy keeps from happening to its source. */
  public enum Against {
    DELETING("deleted"),
    WRITING("written"),
    /** Any new mount or attachment. */
    USING("used"),
    /** It stops nobody, and the first writer removes it. */
    UNSEEN_WRITING("written unnoticed");

    private final String participle;

    Against(String participle) {
      this.participle = participle;
    }

    boolean isIn(JsonNode hold) {
      return hold.path("against").asText().equals(name());
    }
  }

  private final Path folder;

  public CopyHolds(Path home) {
    folder = home.resolve("copies");
  }

  /**
   * Places a hold, unless it is there.
   *
   * @param source as {@link Copies#idOf} gives it
   * @param key the same in every try of this copy, and in no other copy
   * @param copy what people call it, such as "snapshot nightly"
   */
  public void place(Against what, String source, String key, String copy) {
    write(file(what, key), hold(what, source, copy));
  }

  /**
   * Places a hold against {@link Against#USING}.
   *
   * @param but how the targets begin that may still be mounted
   */
  public void shut(Volume volume, String key, String why, String but) {
    write(file(Against.USING, key), hold(Against.USING, Copies.idOf(volume), why).put("but", but));
  }

  private static ObjectNode hold(Against what, String source, String copy) {
    return JsonFiles.create().put("against", what.name()).put("source", source).put("copy", copy);
  }

  private static void write(Path file, ObjectNode json) {
    if (JsonFiles.read(file).filter(json::equals).isEmpty()) {
      JsonFiles.write(file, json);
    }
  }

  /** Returns the key of the snapshot that has this name on its back end. */
  public static String snapshotKey(String name) {
    return "snapshot " + name;
  }

  public static String volumeKey(String pluginId, String name) {
    return pluginId + " volume " + name;
  }

  public boolean has(String key) {
    return Stream.of(Against.values()).anyMatch(what -> has(what, key));
  }

  public void release(String key) {
    for (Against what : Against.values()) {
      release(what, key);
    }
  }

  public void release(Against what, String key) {
    if (has(what, key)) {
      PrivateFiles.delete(file(what, key));
    }
  }

  public boolean has(Against what, String key) {
    return file(what, key).toFile().exists();
  }

  /** Returns the copies that hold a source. */
  public List<String> on(Against what, String source) {
    return find(source).values().stream()
        .filter(what::isIn)
        .map(hold -> hold.path("copy").asText())
        .toList();
  }

  /**
   * Describes, by its file, each hold that is under none of the keys.
   *
   * @param keys is asked between two looks, so that a copy which begins or ends is not reported
   */
  public NavigableMap<Path, String> apartFrom(Supplier<List<String>> keys) {
    List<Path> files = new ArrayList<>(PrivateFiles.list(folder));
    if (!files.isEmpty()) {
      keys.get()
          .forEach(
              key -> Stream.of(Against.values()).forEach(what -> files.remove(file(what, key))));
    }
    NavigableMap<Path, String> found = new TreeMap<>();
    for (Path file : files) {
      JsonFiles.read(file).ifPresent(json -> found.put(file, describe(json)));
    }
    return found;
  }

  private static String describe(JsonNode hold) {
    return "%s cannot be %s, for the sake of %s"
        .formatted(
            hold.path("source").asText(),
            Stream.of(Against.values())
                .filter(what -> what.isIn(hold))
                .findFirst()
                .orElse(Against.DELETING)
                .participle,
            hold.path("copy").asText());
  }

  /** Fails if a volume takes no new attachment, and notes one that may write. */
  public void admitNode(Volume volume, boolean readOnly) {
    VolumeHolds holds = of(volume);
    holds.refuseUser(Optional.empty());
    if (!readOnly) {
      holds.noteWriter();
    }
  }

  VolumeHolds of(Volume volume) {
    return new VolumeHolds(folder, volume, find(Copies.idOf(volume)));
  }

  private NavigableMap<Path, JsonNode> find(String source) {
    NavigableMap<Path, JsonNode> found = new TreeMap<>();
    for (Path file : PrivateFiles.list(folder)) {
      JsonFiles.read(file)
          .filter(json -> json.path("source").asText().equals(source))
          .ifPresent(json -> found.put(file, json));
    }
    return found;
  }

  private Path file(Against what, String key) {
    return folder.resolve(Names.digest(what + " " + key, 32) + ".json");
  }
}
