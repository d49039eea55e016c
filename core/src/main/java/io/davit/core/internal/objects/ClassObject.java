package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.core.VolumeSpec;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A StorageClass. */
public record ClassObject(JsonNode json) implements KubeObject {
  public static final String DEFAULT_ANNOTATION = "storageclass.kubernetes.io/is-default-class";
  private static final String BETA_DEFAULT = "storageclass.beta.kubernetes.io/is-default-class";
  private static final String NO_PROVISIONER = "kubernetes.io/no-provisioner";

  /** Returns the default class: of several, the newest, and of those the first by name. */
  public static Optional<ClassObject> defaultOf(Collection<ClassObject> classes) {
    return classes.stream()
        .filter(ClassObject::isDefault)
        .min(
            Comparator.comparing(ClassObject::created).reversed().thenComparing(ClassObject::name));
  }

  public boolean isDefault() {
    return Stream.of(DEFAULT_ANNOTATION, BETA_DEFAULT)
        .anyMatch(key -> annotation(key).equals(Optional.of("true")));
  }

  public String provisioner() {
    return json.path("provisioner").asText("");
  }

  /** Returns false for a class that only groups existing volumes. */
  public boolean provisions() {
    return !provisioner().equals(NO_PROVISIONER);
  }

  public Map<String, String> parameters() {
    return Json.textMap(json.path("parameters"));
  }

  public String reclaimPolicy() {
    return Json.text(json.path("reclaimPolicy")).orElse(VolumeObject.DELETE);
  }

  /** Returns whether a volume's policy is a Retain that its class, if it has one, did not give. */
  public static boolean isRetainByHand(String policy, Optional<ClassObject> itsClass) {
    return policy.equals(VolumeObject.RETAIN)
        && itsClass.filter(found -> found.reclaimPolicy().equals(policy)).isEmpty();
  }

  public boolean allowsExpansion() {
    return json.path("allowVolumeExpansion").asBoolean();
  }

  public boolean waitsForConsumer() {
    return json.path("volumeBindingMode").asText().equals("WaitForFirstConsumer");
  }

  /** Returns the places that its {@code allowedTopologies} name; empty if it allows any. */
  public List<Topology> allowedTopologies() {
    try {
      Set<Topology> places = new LinkedHashSet<>();
      JsonNode terms = json.path("allowedTopologies");
      for (JsonNode term : terms) {
        // As in Kubernetes, a term with no rule matches no node.
        JsonNode rules = term.path("matchLabelExpressions");
        if (!rules.isEmpty()) {
          places.addAll(NodeAffinity.multiply(rules.valueStream().toList()));
          NodeAffinity.requireFew(places.size());
        }
      }
      if (places.isEmpty() && !terms.isEmpty()) {
        throw ErrorKind.INVALID.error(
            "no node can meet it: name a key and values, or remove the field");
      }
      return List.copyOf(places);
    } catch (StorageException e) {
      throw e.in("allowedTopologies");
    }
  }

  /** Starts a request with all that the class contributes. */
  public VolumeSpec.Builder specBuilder(String volumeName) {
    return VolumeSpec.builder(volumeName, provisioner())
        .className(name())
        .parameters(parameters())
        .mountOptions(Json.texts(json.path("mountOptions")));
  }

  private String created() {
    return json.path("metadata").path("creationTimestamp").asText("");
  }
}
