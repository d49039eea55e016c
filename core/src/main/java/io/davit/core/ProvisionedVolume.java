package io.davit.core;

import io.davit.api.Volume;

/**
 * What the home knows of a volume that {@link Volumes#provision(VolumeSpec)} was asked for. Davit
 * implements this interface, which may gain default methods.
 */
public interface ProvisionedVolume {
  /** Where it stands. More may be added. */
  enum State {
    /** It was provisioned, and no delete has touched it. Its back end is not asked. */
    READY,
    /** Provisioning is under way or was cut short. Provision it again, or abandon it. */
    UNFINISHED,
    /**
     * A delete is under way or was cut short, so data may be gone. Delete it again; until then, its
     * name cannot be provisioned.
     */
    DELETING,
    /**
     * Release 0.1.0 provisioned it, and stored no description. It exists: provision it again with
     * the same request, which returns it and records it.
     */
    UNRECORDED,
    /**
     * A later request with its name made another volume, usually because its parameters pointed to
     * another place. This one was not deleted. It is listed, but not found by name.
     */
    DISPLACED,
    /** Its record is damaged, or was written by a newer release. */
    UNREADABLE
  }

  /**
   * Returns the name that it was asked for by. Release 0.1.0 stored names only in the form of
   * {@link io.davit.api.Names#safe}, so a listing gives that form for its volumes and for
   * unreadable ones.
   */
  String name();

  /** Returns the id of the plugin that provisions it. */
  String pluginId();

  State state();

  /**
   * Returns the volume with its latest size, if it is {@code READY}, {@code DELETING} or {@code
   * DISPLACED}. In any other state it fails, and says what to do.
   */
  Volume volume();
}
