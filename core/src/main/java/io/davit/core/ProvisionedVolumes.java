package io.davit.core;

import io.davit.api.ErrorKind;
import java.util.List;
import java.util.Optional;

/**
 * The volumes that {@link Volumes#provision(VolumeSpec)} has made from this home, until they are
 * deleted. It reads only the home, and asks no plugin. Volumes of claims, and those whose caller
 * keeps the {@link Intent}, are not here. Davit implements this interface, which may gain default
 * methods.
 */
public interface ProvisionedVolumes {
  /**
   * Returns the volume that was asked for by this name. If several plugins have finished one, that
   * is {@link ErrorKind#INVALID}, and {@link #list} tells them apart.
   */
  Optional<ProvisionedVolume> find(String name);

  /** Returns all of them, by name and then by plugin. */
  List<ProvisionedVolume> list();
}
