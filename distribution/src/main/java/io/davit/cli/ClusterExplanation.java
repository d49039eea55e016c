package io.davit.cli;

import io.davit.api.ObjectRef;
import io.davit.core.internal.cluster.ClaimReport;
import io.davit.core.internal.cluster.Clients;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Explanation;
import io.davit.core.internal.objects.VolumeObject;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Explains a claim in a cluster. It stands apart so that only this case loads the client. */
final class ClusterExplanation {
  private ClusterExplanation() {}

  static List<String> of(DavitCommand davit, Path kubeconfig, ObjectRef ref) {
    ClaimReport report;
    try (KubernetesClient client =
        DavitCommand.checked(() -> Clients.connect(Optional.of(kubeconfig)))) {
      report = ClaimReport.read(new ClusterApi(client), ref);
    }
    ClaimObject claim = new ClaimObject(report.claim());
    List<ClassObject> classes = report.classes().stream().map(ClassObject::new).toList();
    List<VolumeObject> volumes = report.volumes().stream().map(VolumeObject::new).toList();
    List<String> lines =
        new ArrayList<>(
            ScratchHome.ask(
                davit,
                runtime -> Explanation.of(claim, classes, volumes, Optional.empty(), runtime)));
    boolean waits =
        classes.stream()
            .anyMatch(each -> each.name().equals(claim.className()) && each.waitsForConsumer());
    if (waits && claim.phase().equals("Pending") && claim.selectedNode().isEmpty()) {
      lines.add(
          "its class binds with WaitForFirstConsumer, and no pod that uses it has been scheduled");
    }
    report.events().forEach(event -> lines.add("event: " + event));
    return lines;
  }
}
