package io.davit.core.internal.volumes;

import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Provisioners;

/** The parts of a new volume that follow from its request, whatever its back end has answered. */
public final class RequestedVolume {
  private RequestedVolume() {}

  /** Adds the request's group id and Secrets, and refuses a size that does not fit it. */
  public static void complete(Volume.Builder volume, VolumeSpec spec, long sizeBytes) {
    BackEndCreation.requireFit(spec, sizeBytes);
    spec.groupId()
        .ifPresent(id -> volume.annotation(Volume.GROUP_ID_ANNOTATION, Integer.toString(id)));
    for (SecretUse use : SecretUse.values()) {
      PluginProvisionRequest.secretRef(spec, use).ifPresent(ref -> volume.secretRef(use, ref));
    }
  }

  /** Returns whether deleting a volume would call another plugin, or remove other objects. */
  public static boolean refersToOthers(Volume volume) {
    return Provisioners.makerOf(volume).isPresent() || Publications.areIn(volume.attributes());
  }
}
