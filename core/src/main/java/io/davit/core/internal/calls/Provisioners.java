package io.davit.core.internal.calls;

import io.davit.api.Volume;
import java.util.Optional;

/** Tells which plugin made a volume. It may have left the mounting to another. */
public final class Provisioners {
  /** The attribute that names the plugin that made a volume, when another one mounts it. */
  public static final String ATTRIBUTE = "davit.io/provisioner";

  private Provisioners() {}

  /** Returns the plugin that grows and deletes a volume. */
  public static String provisionerOf(Volume volume) {
    return makerOf(volume).orElse(volume.driver());
  }

  /** Returns the plugin that made a volume, if that is not the one that mounts it. */
  public static Optional<String> makerOf(Volume volume) {
    return Optional.ofNullable(volume.attributes().get(ATTRIBUTE));
  }
}
