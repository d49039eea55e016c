package io.davit.core.internal.manifests;

import static io.davit.core.internal.manifests.Shape.FLAG;
import static io.davit.core.internal.manifests.Shape.IGNORED;
import static io.davit.core.internal.manifests.Shape.TEXT;
import static io.davit.core.internal.manifests.Shape.listOf;
import static io.davit.core.internal.manifests.Shape.mapOf;
import static io.davit.core.internal.manifests.Shape.oneOf;
import static io.davit.core.internal.manifests.Shape.text;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import io.davit.core.internal.manifests.Shape.Place;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Base64;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** The fields of each kind, as Kubernetes defines them. */
final class Schemas {
  private static final String LABEL_WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

  private static final Shape NAME = text(name -> ObjectRef.of("any", name));
  private static final Shape NAME_OR_EMPTY =
      text(name -> ObjectRef.of("any", name.isEmpty() ? "any" : name));
  private static final Shape NAMESPACE =
      text(name -> ObjectRef.of(name.isEmpty() ? "any" : name, "any"));
  private static final Shape QUALIFIED =
      matching("([-A-Za-z0-9.]{1,253}/)?" + LABEL_WORD, "a key such as tier or example.com/tier");
  private static final Shape LABELS =
      mapOf(
          QUALIFIED,
          matching(
              "(" + LABEL_WORD + ")?",
              "a label value: use at most 63 letters, digits and inner '-', '_' or '.'"));
  private static final Shape TEXTS = listOf(TEXT);
  private static final Shape SIZE = Shape.scalar(Schemas::size);
  private static final Shape STORAGE = new Fields().required("storage", SIZE);
  private static final Shape SECRET_REF =
      new Fields().required("name", NAME).required("namespace", NAMESPACE);

  private static final Map<Kind, Shape> SHAPES =
      Map.of(
          Kind.CLAIM,
          object().required("spec", claimSpec()),
          Kind.VOLUME,
          object().required("spec", volumeSpec()),
          Kind.CLASS,
          storageClass(),
          Kind.SNAPSHOT,
          object().required("spec", snapshotSpec()),
          Kind.SNAPSHOT_CLASS,
          snapshotClass(),
          Kind.SECRET,
          secret(),
          Kind.ENDPOINTS,
          endpoints());

  private Schemas() {}

  static Shape of(Kind kind) {
    return requireNonNull(SHAPES.get(kind));
  }

  private static Fields object() {
    Shape metadata =
        new Fields()
            .required("name", NAME)
            .optional(NAMESPACE, "namespace")
            .optional(LABELS, "labels")
            .optional(mapOf(QUALIFIED, TEXT), "annotations")
            .optional(
                IGNORED,
                "uid",
                "resourceVersion",
                "generation",
                "creationTimestamp",
                "selfLink",
                "deletionTimestamp",
                "deletionGracePeriodSeconds",
                "finalizers",
                "managedFields",
                "ownerReferences",
                "generateName",
                "clusterName");
    return new Fields()
        .optional(TEXT, "apiVersion", "kind")
        .required("metadata", metadata)
        .optional(IGNORED, "status");
  }

  private static Fields storageSpec() {
    return new Fields()
        .optional(listOf(text(AccessMode::parse)).and(Schemas::checkModes), "accessModes")
        .optional(text(VolumeMode::parse), "volumeMode")
        .optional(NAME_OR_EMPTY, "storageClassName", "volumeAttributesClassName");
  }

  private static Shape claimSpec() {
    Shape selector =
        new Fields()
            .optional(LABELS, "matchLabels")
            .optional(rules("In", "NotIn", "Exists", "DoesNotExist"), "matchExpressions");
    return storageSpec()
        .required(
            "resources", new Fields().required("requests", STORAGE).optional(STORAGE, "limits"))
        .optional(selector, "selector")
        .optional(NAME_OR_EMPTY, "volumeName")
        .optional(dataSource(), "dataSource")
        .optional(dataSource().optional(NAMESPACE, "namespace"), "dataSourceRef");
  }

  private static Fields dataSource() {
    return new Fields()
        .optional(matching("[-a-z0-9.]{0,253}", "an API group"), "apiGroup")
        .required("kind", matching("[-A-Za-z0-9]{1,63}", "a kind"))
        .required("name", NAME);
  }

  private static Shape snapshotSpec() {
    Shape source =
        new Fields()
            .optional(NAME, "persistentVolumeClaimName", "volumeSnapshotContentName")
            .and(
                (given, place) -> {
                  if (given.size() != 1) {
                    place.refuse("this takes one field, persistentVolumeClaimName");
                  }
                });
    return new Fields().required("source", source).optional(NAME, "volumeSnapshotClassName");
  }

  private static Shape snapshotClass() {
    return object()
        .required("driver", matching("\\S{1,253}", "a driver's name"))
        .required(
            "deletionPolicy", oneOf("deletion policy", VolumeObject.DELETE, VolumeObject.RETAIN))
        .optional(mapOf(TEXT, TEXT), "parameters");
  }

  private static Shape volumeSpec() {
    Shape csi =
        new Fields()
            .required("driver", TEXT)
            .required("volumeHandle", TEXT)
            .optional(TEXT, "fsType")
            .optional(FLAG, "readOnly")
            .optional(mapOf(TEXT, TEXT), "volumeAttributes")
            .optional(
                SECRET_REF,
                "controllerPublishSecretRef",
                "controllerExpandSecretRef",
                "nodeStageSecretRef",
                "nodePublishSecretRef",
                "nodeExpandSecretRef");
    Shape claimRef =
        new Fields()
            .optional(NAME, "name")
            .optional(NAMESPACE, "namespace")
            .optional(TEXT, "uid")
            .optional(IGNORED, "apiVersion", "kind", "resourceVersion", "fieldPath");
    Shape term =
        new Fields()
            .optional(
                rules("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
                "matchExpressions",
                "matchFields");
    return storageSpec()
        .required("capacity", STORAGE)
        .optional(csi, "csi")
        .optional(claimRef, "claimRef")
        .optional(TEXTS, "mountOptions")
        .optional(reclaimPolicy(), "persistentVolumeReclaimPolicy")
        .optional(
            new Fields()
                .required("required", new Fields().required("nodeSelectorTerms", listOf(term))),
            "nodeAffinity")
        .otherMappings(Shape.ANY);
  }

  private static Shape storageClass() {
    Shape topology = new Fields().required("key", QUALIFIED).required("values", TEXTS);
    return object()
        .required("provisioner", matching("\\S{1,253}", "a provisioner's name"))
        .optional(mapOf(TEXT, TEXT), "parameters")
        .optional(reclaimPolicy(), "reclaimPolicy")
        .optional(TEXTS, "mountOptions")
        .optional(FLAG, "allowVolumeExpansion")
        .optional(oneOf("binding mode", "Immediate", "WaitForFirstConsumer"), "volumeBindingMode")
        .optional(
            listOf(new Fields().optional(listOf(topology), "matchLabelExpressions")),
            "allowedTopologies");
  }

  private static Shape secret() {
    Shape key =
        matching("[-._a-zA-Z0-9]{1,253}", "a Secret's key: use letters, digits, '-', '_' and '.'");
    return object()
        .optional(TEXT, "type")
        .optional(FLAG, "immutable")
        .optional(mapOf(key, Shape.scalar(Schemas::base64)), "data")
        .optional(mapOf(key, TEXT), "stringData");
  }

  private static Shape endpoints() {
    Shape addresses =
        listOf(
            new Fields()
                .required("ip", matching("[0-9A-Za-z:][-0-9A-Za-z:.]{0,252}", "an address"))
                .optional(IGNORED, "hostname", "nodeName", "targetRef"));
    Shape subset =
        new Fields()
            .optional(addresses, "addresses", "notReadyAddresses")
            .optional(IGNORED, "ports");
    return object().optional(listOf(subset), "subsets");
  }

  private static Shape rules(String... operators) {
    return listOf(
        new Fields()
            .required("key", QUALIFIED)
            .required("operator", oneOf("operator", operators))
            .optional(TEXTS, "values")
            .and(
                (rule, place) -> {
                  String operator = rule.path("operator").asText();
                  boolean takesNone = operator.endsWith("Exists") || operator.endsWith("Exist");
                  if (takesNone != rule.path("values").isEmpty()) {
                    place
                        .field("values")
                        .refuse(operator + (takesNone ? " takes no values" : " needs values"));
                  }
                }));
  }

  private static Shape reclaimPolicy() {
    return oneOf("reclaim policy", VolumeObject.DELETE, VolumeObject.RETAIN);
  }

  private static Shape matching(String regex, String what) {
    Pattern pattern = Pattern.compile(regex);
    return text(
        text -> {
          if (!pattern.matcher(text).matches()) {
            throw ErrorKind.INVALID.error("\"%s\" is not %s", Problems.shown(text), what);
          }
        });
  }

  private static void checkModes(JsonNode list, Place place) {
    Set<String> modes = Set.copyOf(Json.texts(list));
    if (modes.size() > 1 && modes.contains(AccessMode.READ_WRITE_ONCE_POD.toString())) {
      place.refuse("ReadWriteOncePod cannot be combined with other modes");
    }
  }

  private static JsonNode size(String text) {
    long bytes = Sizes.parse(text);
    if (bytes == 0) {
      throw ErrorKind.INVALID.error("a size must be more than zero");
    }
    return TextNode.valueOf(Sizes.format(bytes));
  }

  private static JsonNode base64(String text) {
    try {
      byte[] bytes = Base64.getDecoder().decode(text.replaceAll("\\s", ""));
      return TextNode.valueOf(Base64.getEncoder().encodeToString(bytes));
    } catch (IllegalArgumentException e) {
      throw ErrorKind.INVALID.error("this is not base64; put plain text under stringData");
    }
  }
}
