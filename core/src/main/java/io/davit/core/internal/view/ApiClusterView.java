package io.davit.core.internal.view;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.StoredObjects;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClaimReport;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.clustermoves.LatestEvent;
import io.davit.core.internal.clustermoves.MoveReports;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Explanation;
import io.davit.core.internal.support.Threads;
import io.davit.core.kubernetes.ClaimHealth;
import io.davit.core.kubernetes.ClusterMount;
import io.davit.core.kubernetes.ClusterView;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;

/** A view that reads the API server, and asks the nodes' agents. */
public final class ApiClusterView implements ClusterView {
  private final Scene scene;
  private final ClusterObjects objects;

  /** Takes the controller's namespace, or {@code ""} if it is not known. */
  public ApiClusterView(ClusterApi api, DavitBuilder runtime, String namespace) {
    scene = new Scene(api, runtime, namespace);
    objects = new ClusterObjects(scene);
  }

  @Override
  public String server() {
    return scene.api.server();
  }

  @Override
  public StoredObjects objects() {
    return objects;
  }

  @Override
  public Survey<ClaimHealth> health(List<? extends ClaimInfo> claims, boolean askAgents) {
    Gaps gaps = new Gaps();
    if (claims.isEmpty()) {
      return gaps.beside(List.of());
    }
    ClaimTracer tracer =
        new ClaimTracer(scene, claims.stream().map(objects::unmasked).toList(), gaps);
    return gaps.beside(
        List.<ClaimHealth>copyOf(askAgents ? tracer.withAgents() : tracer.withoutAgents()));
  }

  @Override
  public Survey<ClusterMount> mounts(boolean measure) {
    Gaps gaps = new Gaps();
    return gaps.beside(new ClusterMounts(scene, gaps).list(measure));
  }

  @Override
  public Survey<String> explain(ObjectRef ref) {
    Gaps gaps = new Gaps();
    ClaimObject claim =
        scene
            .api
            .find(ApiResource.CLAIM, ref.namespace(), ref.name())
            .map(ClaimObject::new)
            .orElseThrow(() -> ErrorKind.NOT_FOUND.error("the cluster has no claim %s", ref));
    Optional<ClaimReport> report =
        gaps.ifAllowed(
            () -> ClaimReport.read(scene.api, ref, new MoveReports(scene.api)::linesAbout));
    List<String> lines =
        new ArrayList<>(
            report
                .flatMap(found -> gaps.ifAllowed(() -> found.explain(scene.runtime()).lines()))
                .orElseGet(() -> List.of("claim %s is %s".formatted(ref, claim.phase()))));
    // The steps tell the failure, and come first, below the headline.
    lines.removeIf(
        line -> line.startsWith(Explanation.LAST_FAILURE) || line.startsWith(Explanation.EVENT));
    List<Step> steps = new ClaimTracer(scene, List.of(claim), gaps).withAgents().get(0).steps();
    lines.addAll(1, steps.stream().map(Step::line).distinct().toList());
    report.ifPresent(found -> lines.addAll(datedEvents(found.events())));
    return gaps.beside(lines);
  }

  /** Kubernetes' note that it waits for a provisioner says something only while it is alone. */
  private static List<String> datedEvents(List<ObjectNode> events) {
    return events.stream()
        .filter(
            event ->
                events.size() == 1 || !event.path("reason").asText().equals("ExternalProvisioning"))
        .map(event -> "event at " + LatestEvent.timeOf(event) + ": " + ClaimReport.describe(event))
        .toList();
  }

  @Override
  public List<Check> checks() {
    // Bad credentials and an absent server are one error, not a gap in each check.
    scene.api.minorVersion();
    InstallationChecks installation = new InstallationChecks(scene);
    StorageChecks storage = new StorageChecks(scene);
    Map<String, Consumer<CheckResult>> checks = new LinkedHashMap<>();
    checks.put("leader", installation::leader);
    checks.put("agents", installation::agents);
    checks.put("drivers", installation::drivers);
    checks.put("back ends", storage::backEnds);
    checks.put("claims", storage::claims);
    checks.put("intents", storage::intents);
    checks.put("mounts", storage::mounts);
    checks.put("moves", storage::moves);
    ExecutorService threads = Threads.onDemand("checks");
    try {
      List<CompletableFuture<Check>> running = new ArrayList<>();
      checks.forEach(
          (name, check) ->
              running.add(CompletableFuture.supplyAsync(() -> run(name, check), threads)));
      return running.stream().map(CompletableFuture::join).toList();
    } finally {
      threads.shutdownNow();
    }
  }

  private static Check run(String name, Consumer<CheckResult> check) {
    CheckResult found = new CheckResult(name);
    try {
      check.accept(found);
    } catch (StorageException e) {
      found.gaps.add(Gaps.describe(e));
    }
    return found;
  }

  @Override
  public Map<String, String> bundle(Map<String, String> more) {
    return new ClusterBundle(scene).with(more);
  }

  @Override
  public void close() {
    scene.close();
  }
}
