package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import java.util.List;
import java.util.Set;

/** Turns live objects back into what one would send to create them. */
public final class ExportedObjects {
  static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

  /** Kubernetes and Davit's controller add these again where they belong. */
  private static final Set<String> MANAGED_FINALIZERS =
      Set.of(
          "kubernetes.io/pv-protection",
          "kubernetes.io/pv-controller",
          "foregroundDeletion",
          "orphan",
          WellKnownNames.RECLAIM_FINALIZER,
          WellKnownNames.ATTACH_FINALIZER);

  private ExportedObjects() {}

  /** Returns a copy without what the server assigns. Other tools' finalizers stay. */
  public static ObjectNode creatable(ObjectNode object) {
    ObjectNode copy = object.deepCopy();
    copy.remove("status");
    ObjectNode metadata = copy.withObjectProperty("metadata");
    metadata.retain("name", "namespace", "labels", "annotations", "ownerReferences");
    Meta.finalizers(object).stream()
        .filter(name -> !MANAGED_FINALIZERS.contains(name))
        .forEach(name -> metadata.withArrayProperty("finalizers").add(name));
    return copy;
  }

  /** Returns a copy for a repository, with nothing that changes when the claim is made anew. */
  static ObjectNode forGit(ObjectNode object) {
    ObjectNode copy = creatable(object);
    ObjectNode metadata = copy.withObjectProperty("metadata");
    metadata.remove(List.of("ownerReferences", "finalizers"));
    SwapMarks.annotations(copy)
        .remove(List.of(LAST_APPLIED, "pv.kubernetes.io/bound-by-controller"));
    if (metadata.path("annotations").isEmpty()) {
      metadata.remove("annotations");
    }
    if (copy.at("/spec/claimRef") instanceof ObjectNode claim) {
      claim.remove(List.of("uid", "resourceVersion"));
    }
    return copy;
  }
}
