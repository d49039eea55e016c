package io.davit.core.kubernetes;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that stands between the whole cluster and a Kubernetes without the in-tree driver, whichever
 * volumes are selected. Davit implements this interface and those within it, which may gain default
 * methods.
 */
public interface CutOver {
  /** Returns the first version of Kubernetes without the driver, such as {@code 1.26}. */
  String removedIn();

  /** Returns whether the cluster can be upgraded to that version. */
  default boolean isSafe() {
    return blockers().isEmpty();
  }

  /** Returns a phrase for each kind of thing that is left. */
  List<String> blockers();

  List<String> warnings();

  /** Returns the nodes without Davit's driver, each with the volumes that its pods use. */
  Map<String, List<String>> nodesLackingDriver();

  List<InlineVolume> inlineVolumes();

  List<ClassChange> classes();

  List<InTreeMount> mounts();

  /** A source that is written in a workload, which only its owner can replace. */
  interface InlineVolume {
    /** Returns {@code KIND NAMESPACE/NAME}. */
    String workload();

    /** Returns its name in the workload. */
    String volume();

    /** Returns whether the storage's own management service, Heketi, keeps its database on it. */
    boolean holdsDatabase();

    /** Returns the name of the volume that replaces it. */
    String volumeName();

    /** Returns the name of the claim that the workload should use. */
    String claimName();

    /** Returns the manifests of that volume and claim as JSON; none if there is a problem. */
    List<String> replacement();

    /** Returns why it has no replacement. */
    Optional<String> problem();

    /** Returns whether the migration's settings select it. */
    boolean isSelected();
  }

  /** A class that names the in-tree driver. */
  interface ClassChange {
    String name();

    boolean isDefault();

    /** Returns the manifest of the same class for the plugin, as JSON. */
    String replacement();

    List<String> notes();

    /** Returns whether the migration's settings select it. */
    boolean isSelected();
  }

  /** A mount that kubelet made itself, and that lasts as long as its pod. */
  interface InTreeMount {
    /** Returns {@code NAMESPACE/NAME}. */
    String pod();

    String node();

    String volume();
  }
}
