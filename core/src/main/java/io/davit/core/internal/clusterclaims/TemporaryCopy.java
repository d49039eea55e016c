package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.clustermoves.ClaimJob;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeMatcher;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;

/**
 * The claim through which a snapshot is exported. It has the name of its Job.
 *
 * <p>No claim can ask for a new volume only: Kubernetes gives it any free one that fits, and
 * deletes that with the claim. So the Job owns the claim only once its volume is known to be the
 * copy. Until then a kill leaves the claim, and the next export removes it with the same care.
 */
record TemporaryCopy(ClaimContext context, ObjectRef ref) {
  private static final int TRIES = 5;

  /** Removes those of a namespace whose Jobs have gone, and that no pod uses. */
  static void removeLeftovers(ClaimContext context, String namespace) {
    for (ObjectNode claim : context.api().list(ApiResource.CLAIM, namespace, ClaimJob.LABEL, "")) {
      String name = Meta.name(claim);
      if (isTemporary(claim)
          && context.api().find(ApiResource.JOB, namespace, name).isEmpty()
          && context.api().list(ApiResource.POD, namespace).stream()
              .noneMatch(pod -> new PodObject(pod).claimKeys().contains(Meta.key(claim)))) {
        context
            .listener()
            .notice(
                "removing claim %s, which an earlier export has left".formatted(Meta.key(claim)));
        new TemporaryCopy(context, ObjectRef.of(namespace, name)).remove();
      }
    }
  }

  /** A label alone proves nothing, since a tenant can put it on any claim. */
  private static boolean isTemporary(ObjectNode claim) {
    String name = Meta.name(claim);
    return name.startsWith(ClaimJob.EXPORT_PREFIX)
        && Meta.label(claim, ClaimJob.LABEL).equals(Optional.of(name))
        && claim.at("/spec/dataSource/kind").asText().equals(ApiResource.SNAPSHOT.toString());
  }

  ClaimObject create(ObjectNode object) {
    object.withObject("/metadata/labels").put(ClaimJob.LABEL, ref.name());
    return new ClaimObject(context.api().create(ApiResource.CLAIM, object));
  }

  /**
   * Gives the claim to its Job, or fails if its volume is no copy by this driver. Returns false
   * while it has no volume.
   */
  boolean handTo(ObjectNode job, String driver) {
    ClaimLookup lookup = context.lookup();
    ClaimObject claim = lookup.claim(ref);
    Optional<VolumeObject> volume = lookup.findVolume(claim);
    if (volume.isEmpty()) {
      return false;
    }
    if (!isOwn(claim, volume.get())) {
      throw ClaimLookup.noCopy(claim, volume.get());
    }
    // First, since the Job may take the claim with it at any moment after the next write.
    settlePolicy(claim, volume.get());
    ObjectNode patch = ClusterApi.newPatch();
    patch
        .withArray("/metadata/ownerReferences")
        .addObject()
        .put("apiVersion", ApiResource.JOB.apiVersion())
        .put("kind", ApiResource.JOB.toString())
        .put("name", Meta.name(job))
        .put("uid", Meta.uid(job));
    context.api().patch(ApiResource.CLAIM, claim.json(), patch);
    lookup.requireCopy(claim, volume.get(), Optional.of(driver));
    return true;
  }

  /** Deletes the claim, or notes why it stays. */
  void remove() {
    for (int tries = 1; ; tries++) {
      try {
        context.lookup().findClaim(ref).filter(it -> !it.isBeingDeleted()).ifPresent(this::remove);
        return;
      } catch (StorageException e) {
        if (!(e instanceof ClusterApi.Conflict) || tries == TRIES) {
          context
              .listener()
              .notice(
                  "the temporary claim %s stays until a later export of a snapshot removes it: %s"
                      .formatted(ref, e.getMessage()));
          return;
        }
      }
    }
  }

  private void remove(ClaimObject claim) {
    // A volume names its claim before the claim names it.
    for (ObjectNode object : context.api().list(ApiResource.VOLUME, "")) {
      VolumeObject volume = new VolumeObject(object);
      if (volume.claimUid().equals(claim.uid())) {
        settlePolicy(claim, volume);
      } else if (claim.wantsVolume() && VolumeMatcher.wouldBind(claim, volume)) {
        throw ErrorKind.BUSY.error(
            "Kubernetes is about to give it the existing volume %s", volume.name());
      }
    }
    context.api().deleteIfUnchanged(ApiResource.CLAIM, claim.json());
  }

  /** A volume that is restored from a backup looks newly provisioned, but Kubernetes matched it. */
  private static boolean isOwn(ClaimObject claim, VolumeObject volume) {
    return volume.wasMadeForItsClaim()
        || (!volume.wasMatched() && volume.wasProvisionedSince(claim.createdAt().orElseThrow()));
  }

  /**
   * Nobody wants the copy afterwards, whatever its class says. But any other volume may hold
   * someone's data, and must outlive the claim.
   */
  private void settlePolicy(ClaimObject claim, VolumeObject volume) {
    boolean own = isOwn(claim, volume);
    String policy = own ? VolumeObject.DELETE : VolumeObject.RETAIN;
    if (!volume.reclaimPolicy().equals(policy)) {
      ObjectNode patch = ClusterApi.newPatch();
      patch.putObject("spec").put("persistentVolumeReclaimPolicy", policy);
      context.api().patch(ApiResource.VOLUME, volume.json(), patch);
    }
    if (!own) {
      context
          .listener()
          .notice("volume %s is kept, Released, under the policy Retain".formatted(volume.name()));
    }
  }
}
