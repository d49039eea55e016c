package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.internal.Spelling;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** A VolumeSnapshotClass. */
public record SnapshotClassObject(JsonNode json) implements KubeObject {
  public static final String DEFAULT_ANNOTATION = "snapshot.storage.kubernetes.io/is-default-class";
  private static final String PREFIX = "csi.storage.k8s.io/";
  private static final String SECRET = PREFIX + "snapshotter-secret-";
  private static final List<String> KNOWN =
      List.of(
          SECRET + "name",
          SECRET + "namespace",
          PREFIX + "snapshotter-list-secret-name",
          PREFIX + "snapshotter-list-secret-namespace");

  /**
   * Returns the class that a snapshot names, or else the default class of its source's plugin.
   *
   * @param drivers all names of that plugin
   */
  public static Optional<SnapshotClassObject> choose(
      Optional<SnapshotClassObject> named,
      Collection<SnapshotClassObject> classes,
      String plugin,
      Set<String> drivers) {
    if (named.isPresent()) {
      if (!drivers.contains(named.get().driver())) {
        throw ErrorKind.INVALID.error(
            "%s is for the driver %s, but the volume belongs to %s",
            Key.snapshotClass(named.get().name()), named.get().driver(), plugin);
      }
      return named;
    }
    List<SnapshotClassObject> defaults =
        classes.stream()
            .filter(each -> each.isDefault() && drivers.contains(each.driver()))
            .toList();
    if (defaults.size() > 1) {
      throw ErrorKind.INVALID.error(
          "the driver %s has several default snapshot classes (%s); name one",
          plugin,
          defaults.stream().map(SnapshotClassObject::name).collect(Collectors.joining(", ")));
    }
    return defaults.stream().findFirst();
  }

  public String driver() {
    return json.path("driver").asText("");
  }

  /** Returns whether it is the default class of its driver. */
  public boolean isDefault() {
    return annotation(DEFAULT_ANNOTATION).equals(Optional.of("true"));
  }

  public String deletionPolicy() {
    return json.path("deletionPolicy").asText("");
  }

  public Map<String, String> parameters() {
    return Json.textMap(json.path("parameters"));
  }

  /** Refuses a parameter that nothing reads, and a Secret that no snapshot could resolve. */
  public void checkParameters() {
    for (String key : parameters().keySet()) {
      if (!key.startsWith(PREFIX)) {
        throw ErrorKind.INVALID.error(
            "parameter \"%s\" is unknown: a snapshot class takes only %s keys", key, PREFIX);
      }
      if (!KNOWN.contains(key)) {
        throw ErrorKind.INVALID.error("%s", Spelling.unknown("parameter", key, KNOWN));
      }
    }
    secret(ObjectRef.of("any", "any"), "any");
  }

  /** Returns the Secret for taking and deleting a snapshot, with its templates filled in. */
  public Optional<ObjectRef> secret(ObjectRef snapshot, String contentName) {
    String name = parameters().getOrDefault(SECRET + "name", "");
    String namespace = parameters().getOrDefault(SECRET + "namespace", "");
    if (name.isEmpty() && namespace.isEmpty()) {
      return Optional.empty();
    }
    UnaryOperator<String> fill =
        template ->
            template
                .replace("${volumesnapshotcontent.name}", contentName)
                .replace("${volumesnapshot.namespace}", snapshot.namespace());
    try {
      if (name.isEmpty() || namespace.isEmpty()) {
        throw ErrorKind.INVALID.error("give both or neither");
      }
      // A tenant chooses a snapshot's name, so that never chooses the namespace.
      return Optional.of(
          ObjectRef.of(
              fill.apply(namespace),
              fill.apply(name).replace("${volumesnapshot.name}", snapshot.name())));
    } catch (StorageException e) {
      throw e.in("parameters " + SECRET + "name and -namespace");
    }
  }
}
