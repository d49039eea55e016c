package io.davit.lab.chart;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.lab.support.Cluster;
import io.fabric8.kubernetes.api.model.authorization.v1.SubjectAccessReviewBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A stand-in for OpenShift's admission by security context constraints, after the rules in
 * openshift/apiserver-library-go and the shipped restricted-v2, hostnetwork-v2 and privileged. The
 * real API server's RBAC decides which of them an account may use. It is stricter than OpenShift: a
 * security setting that it does not know is refused.
 */
final class OpenShiftStandIn {
  /** Makes the cluster serve OpenShift's API group, by which the chart recognises it. */
  static final String API =
      """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: securitycontextconstraints.security.openshift.io}
      spec:
        group: security.openshift.io
        scope: Cluster
        names: {plural: securitycontextconstraints, kind: SecurityContextConstraints}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
      """;

  /** A range of users such as OpenShift gives to a namespace. */
  private static final long FIRST_USER = 1_000_680_000;

  private static final long USERS = 10_000;
  private static final Set<String> VOLUME_FIELDS =
      Set.of(
          "name",
          "configMap",
          "csi",
          "downwardAPI",
          "emptyDir",
          "ephemeral",
          "persistentVolumeClaim",
          "projected",
          "secret");

  private OpenShiftStandIn() {}

  /** Returns the tightest constraint that the pod's account may use and that admits the pod. */
  static Optional<String> admit(String namespace, JsonNode pod) {
    String account = pod.path("serviceAccountName").asText();
    return Stream.of("restricted-v2", "hostnetwork-v2", "privileged")
        .filter(constraint -> mayUse(namespace, account, constraint))
        .filter(constraint -> violations(constraint, pod).isEmpty())
        .findFirst();
  }

  static boolean mayUse(String namespace, String account, String constraint) {
    // OpenShift grants this one to every authenticated user.
    return constraint.equals("restricted-v2")
        || Cluster.CLIENT
            .authorization()
            .v1()
            .subjectAccessReview()
            .create(
                new SubjectAccessReviewBuilder()
                    .withNewSpec()
                    .withUser("system:serviceaccount:" + namespace + ":" + account)
                    .withNewResourceAttributes()
                    .withNamespace(namespace)
                    .withVerb("use")
                    .withGroup("security.openshift.io")
                    .withResource("securitycontextconstraints")
                    .withName(constraint)
                    .endResourceAttributes()
                    .endSpec()
                    .build())
            .getStatus()
            .getAllowed();
  }

  /** Returns the fields of a pod's spec that a constraint refuses. */
  static List<String> violations(String constraint, JsonNode pod) {
    if (constraint.equals("privileged")) {
      return List.of();
    }
    List<String> refused = new ArrayList<>();
    Stream.of("hostPID", "hostIPC")
        .filter(name -> pod.path(name).asBoolean())
        .forEach(refused::add);
    boolean usesHostPorts =
        pod.path("hostNetwork").asBoolean() || pod.findValue("hostPort") != null;
    if (usesHostPorts && !constraint.equals("hostnetwork-v2")) {
      refused.add("hostNetwork");
    }
    for (JsonNode volume : pod.path("volumes")) {
      volume.properties().stream()
          .map(field -> field.getKey())
          .filter(type -> !VOLUME_FIELDS.contains(type))
          .forEach(refused::add);
    }
    for (JsonNode context : pod.findValues("securityContext")) {
      context.properties().stream()
          .filter(setting -> !isAllowed(setting.getKey(), setting.getValue()))
          .forEach(setting -> refused.add(setting.getKey()));
    }
    return refused;
  }

  private static boolean isAllowed(String setting, JsonNode value) {
    return switch (setting) {
      case "readOnlyRootFilesystem", "runAsGroup" -> true;
      case "privileged", "allowPrivilegeEscalation" -> !value.asBoolean();
      case "runAsNonRoot" -> value.asBoolean();
      case "runAsUser" -> value.asLong() >= FIRST_USER && value.asLong() < FIRST_USER + USERS;
      case "seccompProfile" -> value.path("type").asText().equals("RuntimeDefault");
      case "capabilities" ->
          value
              .path("add")
              .valueStream()
              .allMatch(name -> name.asText().equals("NET_BIND_SERVICE"));
      default -> false;
    };
  }
}
