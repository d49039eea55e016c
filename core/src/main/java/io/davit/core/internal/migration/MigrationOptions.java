package io.davit.core.internal.migration;

import io.davit.core.internal.objects.VolumeObject;
import java.util.Set;

/**
 * What the operator has chosen. An empty set selects everything.
 *
 * @param namespaces those of the volumes' claims
 * @param force whether to go on although a node lacks the driver, or a rollback could not mount
 * @param syncPaused whether tools that sync volumes from Git are known to be paused
 * @param keepClasses whether the controller will take over the old classes as they are
 */
public record MigrationOptions(
    Set<String> namespaces,
    Set<String> classes,
    Set<String> names,
    boolean force,
    boolean syncPaused,
    boolean keepClasses) {

  public static final MigrationOptions DEFAULTS =
      new MigrationOptions(Set.of(), Set.of(), Set.of(), false, false, false);

  boolean selects(VolumeObject volume) {
    return selects(
        volume.spec().path("claimRef").path("namespace").asText(""),
        volume.className(),
        volume.name());
  }

  /** Give empty text for what an object does not have. */
  boolean selects(String namespace, String className, String volumeName) {
    return admits(namespaces, namespace) && admits(classes, className) && admits(names, volumeName);
  }

  private static boolean admits(Set<String> chosen, String value) {
    return chosen.isEmpty() || chosen.contains(value);
  }
}
