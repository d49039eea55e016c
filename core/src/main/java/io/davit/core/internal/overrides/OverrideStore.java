package io.davit.core.internal.overrides;

import io.davit.api.Volume;
import io.davit.core.ObjectStore;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;

/** Where a front end keeps volumes and snapshots. */
public interface OverrideStore {
  /**
   * A snapshot's record of its volume.
   *
   * @param id what the store knows it by
   * @param name {@code NAMESPACE/NAME}
   * @param className its volume's class, if the store knows that
   */
  record Source(String id, String name, Optional<String> className, Volume volume) {}

  List<VolumeObject> volumes();

  List<Source> snapshots();

  List<ClassObject> classes();

  ObjectStore objects();

  /** Returns whether the nodes of a cluster, and not this machine, use the volumes. */
  boolean isCluster();

  /** Stores the overrides that these now have, and returns notes for the operator. */
  List<String> write(List<Volume> volumes, List<Source> snapshots);
}
