package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.volumes.StandardKeys;
import java.util.Map;

/**
 * What a claim and its class ask for.
 *
 * @param volumeFields the fields of the volume's {@code spec}, and the annotations, that are no
 *     business of the runtime
 */
record ClaimRequest(VolumeSpec spec, ObjectNode volumeFields) {
  private static final String POLICY = "persistentVolumeReclaimPolicy";
  private static final String ANNOTATIONS = "annotations";
  private static final String MODIFY_SECRET = "volume.kubernetes.io/controller-modify-secret-";

  /** The steps whose Secret only kubelet reads, with their field in a CSI source. */
  private static final Map<String, String> KUBELET_SECRETS =
      Map.of("node-publish", "nodePublishSecretRef", "node-expand", "nodeExpandSecretRef");

  static ClaimRequest of(ClaimObject claim, ClassObject storageClass) {
    VolumeSpec spec = withTrustedNode(claim, storageClass).toSpec(storageClass);
    StandardKeys keys = StandardKeys.of(spec.parameters());
    ObjectNode fields = Json.object().put(POLICY, storageClass.reclaimPolicy());
    KUBELET_SECRETS.forEach(
        (step, field) ->
            keys.secret(step, spec, claim.annotations())
                .ifPresent(
                    ref ->
                        fields
                            .withObjectProperty("csi")
                            .putObject(field)
                            .put("namespace", ref.namespace())
                            .put("name", ref.name())));
    keys.secret("controller-modify", spec, claim.annotations())
        .ifPresent(
            ref ->
                fields
                    .putObject(ANNOTATIONS)
                    .put(MODIFY_SECRET + "name", ref.name())
                    .put(MODIFY_SECRET + "namespace", ref.namespace()));
    return new ClaimRequest(spec, fields);
  }

  /** Returns the object for a volume that was made for an intent, bound in advance to its claim. */
  static ObjectNode volumeObject(Volume volume, ClaimIntent intent, Davit runtime) {
    String driver = runtime.plugin(intent.spec().provisioner()).info().driverName();
    ObjectNode fields = intent.stored().volumeFields();
    ObjectNode object =
        PersistentVolumes.provisioned(volume, intent.spec(), fields.path(POLICY).asText(), driver);
    fields
        .path("csi")
        .forEachEntry(object.withObjectProperty("spec").withObjectProperty("csi")::set);
    WellKnownNames.own(object, driver, runtime.installationId());
    ObjectNode metadata = object.withObjectProperty("metadata");
    ObjectNode annotations = metadata.withObjectProperty(ANNOTATIONS);
    annotations.put(WellKnownNames.INTENT, intent.uid());
    fields.path(ANNOTATIONS).forEachEntry(annotations::set);
    // The finalizer is added even under Retain. If the PersistentVolume were deleted while its
    // intent still existed, the intent would look unfinished and its data would be abandoned.
    metadata.withArrayProperty("finalizers").add(WellKnownNames.RECLAIM_FINALIZER);
    return object;
  }

  /**
   * Keeps the selected-node annotation only under WaitForFirstConsumer, where the scheduler sets
   * it. Under immediate binding only a tenant can have written it.
   */
  private static ClaimObject withTrustedNode(ClaimObject claim, ClassObject storageClass) {
    if (storageClass.waitsForConsumer()) {
      try {
        claim.selectedNode().ifPresent(node -> ObjectRef.of("default", node));
      } catch (StorageException e) {
        throw e.in("annotation " + ClaimObject.SELECTED_NODE);
      }
      return claim;
    }
    return claim.withoutSelectedNode();
  }
}
