package io.davit.crash;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.DavitBuilder;
import io.davit.testkit.FakeNode;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A node and a storage system that outlive the runtimes which use them, and can be looked into. */
interface BackEnd extends AutoCloseable {
  String CLASS = "test";

  FakeNode node();

  /** Gives a runtime the plugin, the node and the way to the storage system. */
  DavitBuilder connect(DavitBuilder builder);

  /** Returns the class {@link #CLASS} and the Secrets that it needs. */
  String manifests();

  /** Returns each volume's size, under a key that changes if its data is lost. */
  Map<String, Long> volumes();

  /** Names everything that is there for the sake of some volume. */
  default Set<String> leftovers() {
    return volumes().keySet();
  }

  /** Returns the nodes that are let in to the volume, if the back end keeps such a list. */
  default Optional<List<String>> admitted(Volume volume) {
    return Optional.empty();
  }

  /** Writes to the new volume, where it can hold real data. */
  default void fill() {}

  /** Gives a volume data that a copy must carry over, or takes that away. */
  default void setData(Volume volume, boolean present) {
    throw new UnsupportedOperationException("this back end has no copies");
  }

  default boolean hasData(Volume volume) {
    throw new UnsupportedOperationException("this back end has no copies");
  }

  /** Names the snapshots, temporary ones too. */
  default Set<String> snapshots() {
    return Set.of();
  }

  /** A claim asks for two of these, and grows to three. */
  default long unitBytes() {
    return Sizes.GIB;
  }

  /** Returns the secret values that it has been set up with or has handed out. */
  default Set<String> secrets() {
    return Set.of();
  }

  /** Reports the steps within one effect, at each of which a connection could break. */
  default void onStep(Consumer<String> listener) {}

  @Override
  default void close() {}

  /** Makes keys for {@link #volumes} where a volume that is made again gets its old name. */
  static Map<String, Long> keyedByRemovals(Map<String, Long> sizes, long removals) {
    Map<String, Long> keyed = new TreeMap<>();
    sizes.forEach((name, size) -> keyed.put(name + " after " + removals + " removals", size));
    return keyed;
  }

  /** Returns the one of a back end's names whose last part, less its suffix, a handle has. */
  static String nameOf(Volume volume, Collection<String> names) {
    return names.stream()
        .filter(name -> volume.handle().contains(name.replaceAll(".*/|\\.img$", "")))
        .findFirst()
        .orElseThrow(() -> new AssertionError(volume + " is not among " + names));
  }

  static String storageClass(String provisioner, Map<String, String> parameters) {
    return """
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %s}
        provisioner: %s
        allowVolumeExpansion: true
        parameters: %s
        """
        .formatted(CLASS, provisioner, new ObjectMapper().valueToTree(parameters));
  }

  static String secret(String name, Map<String, String> entries) {
    return """
        ---
        apiVersion: v1
        kind: Secret
        metadata: {namespace: davit-system, name: %s}
        stringData: %s
        """
        .formatted(name, new ObjectMapper().valueToTree(entries));
  }
}
