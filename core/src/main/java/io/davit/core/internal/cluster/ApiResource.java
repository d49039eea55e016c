package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;

/** The kinds of object that Davit uses. Naming them here saves the calls for discovery. */
public enum ApiResource {
  CLAIM("", "PersistentVolumeClaim", "persistentvolumeclaims", true),
  VOLUME("", "PersistentVolume", "persistentvolumes", false),
  CONFIG_MAP("", "ConfigMap", "configmaps", true),
  ENDPOINTS("", "Endpoints", "endpoints", true),
  EVENT("", "Event", "events", true),
  NAMESPACE("", "Namespace", "namespaces", false),
  NODE("", "Node", "nodes", false),
  POD("", "Pod", "pods", true),
  SECRET("", "Secret", "secrets", true),
  SERVICE("", "Service", "services", true),
  DEPLOYMENT("apps", "Deployment", "deployments", true),
  JOB("batch", "Job", "jobs", true),
  BUDGET("policy", "PodDisruptionBudget", "poddisruptionbudgets", true),
  LEASE("coordination.k8s.io", "Lease", "leases", true),
  CLASS("storage.k8s.io", "StorageClass", "storageclasses", false),
  CSI_DRIVER("storage.k8s.io", "CSIDriver", "csidrivers", false),
  CSI_NODE("storage.k8s.io", "CSINode", "csinodes", false),
  CAPACITY("storage.k8s.io", "CSIStorageCapacity", "csistoragecapacities", true),
  ATTACHMENT("storage.k8s.io", "VolumeAttachment", "volumeattachments", false),
  NODE_CALL("davit.io", "NodeCall", "nodecalls", true),
  DEFINITION(
      "apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions", false),
  // A cluster may lack these three, and a list of them is then NOT_FOUND.
  SNAPSHOT("snapshot.storage.k8s.io", "VolumeSnapshot", "volumesnapshots", true),
  SNAPSHOT_CLASS("snapshot.storage.k8s.io", "VolumeSnapshotClass", "volumesnapshotclasses", false),
  SNAPSHOT_CONTENT(
      "snapshot.storage.k8s.io", "VolumeSnapshotContent", "volumesnapshotcontents", false);

  private final String group;
  private final String kind;
  private final String plural;
  private final boolean namespaced;

  ApiResource(String group, String kind, String plural, boolean namespaced) {
    this.group = group;
    this.kind = kind;
    this.plural = plural;
    this.namespaced = namespaced;
  }

  public String apiVersion() {
    return group.isEmpty() ? "v1" : group + "/v1";
  }

  public String plural() {
    return plural;
  }

  public boolean namespaced() {
    return namespaced;
  }

  /** Starts an object. The namespace is ignored for a kind that has none. */
  public ObjectNode object(String namespace, String name) {
    ObjectNode object = JsonNodeFactory.instance.objectNode();
    ObjectNode metadata =
        object.put("apiVersion", apiVersion()).put("kind", kind).putObject("metadata");
    metadata.put("name", name);
    if (namespaced) {
      metadata.put("namespace", namespace);
    }
    return object;
  }

  ResourceDefinitionContext context() {
    return new ResourceDefinitionContext.Builder()
        .withGroup(group.isEmpty() ? null : group)
        .withVersion("v1")
        .withKind(kind)
        .withPlural(plural)
        .withNamespaced(namespaced)
        .build();
  }

  /** Returns the name that manifests use. */
  @Override
  public String toString() {
    return kind;
  }
}
