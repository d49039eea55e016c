package io.davit.core.internal.migration;

import io.davit.core.internal.objects.KubeObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Tells which tool syncs an object from a repository, and would undo or fight a change to it. */
public final class GitOps {
  /** A tool, the starts of its labels and annotations, and of its names as a field manager. */
  private record Tool(String name, List<String> keys, List<String> managers) {}

  /** Helm is last, because the others also install its charts. */
  private static final List<Tool> TOOLS =
      List.of(
          new Tool("Argo CD", List.of("argocd.argoproj.io/"), List.of("argocd")),
          new Tool(
              "Flux",
              List.of("kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "fluxcd.io/"),
              List.of("kustomize-controller", "helm-controller")),
          new Tool("Helm", List.of("meta.helm.sh/", "helm.sh/"), List.of("helm")));

  private GitOps() {}

  public static Optional<String> manager(KubeObject object) {
    Map<String, String> labels = object.labels();
    List<String> keys = new ArrayList<>(labels.keySet());
    keys.addAll(object.annotations().keySet());
    List<String> managers = object.json().at("/metadata/managedFields").findValuesAsText("manager");
    for (Tool tool : TOOLS) {
      if (anyStarts(keys, tool.keys()) || anyStarts(managers, tool.managers())) {
        return Optional.of(tool.name());
      }
    }
    if (Stream.of("app.kubernetes.io/managed-by", "heritage")
        .anyMatch(label -> labels.getOrDefault(label, "").matches("(?i)helm|tiller"))) {
      return Optional.of("Helm");
    }
    // Before version 3, this common label was all that Argo CD left.
    return labels.containsKey("app.kubernetes.io/instance")
        ? Optional.of("perhaps Argo CD, by its label app.kubernetes.io/instance,")
        : Optional.empty();
  }

  private static boolean anyStarts(List<String> texts, List<String> starts) {
    return texts.stream().anyMatch(text -> starts.stream().anyMatch(text::startsWith));
  }
}
