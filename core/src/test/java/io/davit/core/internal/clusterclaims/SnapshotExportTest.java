package io.davit.core.internal.clusterclaims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.FakeApiServer;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.clustermoves.MoverSettings;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An export whose temporary claim gets no copy of the snapshot, with the test as Kubernetes. */
class SnapshotExportTest {
  private final FakeApiServer server = new FakeApiServer();
  private final KubernetesClient client = server.client("davit");
  private final ClusterApi api = new ClusterApi(client);
  private final ClaimContext context =
      new ClaimContext(
          api,
          new MoverSettings("davit", Optional.of("davit"), Optional.empty(), false),
          Duration.ofMinutes(1),
          new ClaimsListener() {});

  SnapshotExportTest() throws IOException {}

  @BeforeEach
  void addSnapshot() {
    server.hasSnapshotKinds = true;
    create(ApiResource.CLASS, "fast", "{'provisioner':'ours'}");
    create(
        ApiResource.SNAPSHOT,
        "monday",
        """
        {'spec':{'source':{'persistentVolumeClaimName':'data'}},
         'status':{'readyToUse':true,'restoreSize':'1Gi','boundVolumeSnapshotContentName':'c'}}
        """);
    create(
        ApiResource.SNAPSHOT_CONTENT,
        "c",
        "{'spec':{'driver':'ours','volumeSnapshotRef':{'namespace':'team','name':'monday'}}}");
  }

  @AfterEach
  void stop() {
    client.close();
    server.close();
  }

  @Test
  void aVolumeThatWasThereBeforeOutlivesTheTemporaryClaim() {
    assertThatThrownBy(() -> exportFrom("ours", "2020", "Delete"))
        .hasMessageContaining("which is no copy");

    assertThat(policy()).isEqualTo("Retain");
  }

  @Test
  void aVolumeOfAnotherDriverDoesNotPassForTheSnapshot() {
    assertThatThrownBy(() -> exportFrom("theirs", "2022", "Retain"))
        .hasMessageContaining("not of the snapshot's driver");

    assertThat(policy()).isEqualTo("Delete");
  }

  /** Gives the temporary claim, which is of 2021, a volume of this year. */
  private void exportFrom(String driver, String year, String policy) {
    CompletableFuture<Void> export =
        CompletableFuture.runAsync(
            () ->
                new ClusterArchives(context)
                    .exportSnapshot(
                        ObjectRef.of("team", "data"), "monday", OutputStream.nullOutputStream()));
    await(() -> export.isDone() || !api.list(ApiResource.CLAIM, "team").isEmpty());
    ObjectNode claim = api.list(ApiResource.CLAIM, "team").get(0);
    String name = Meta.name(claim);
    create(
        ApiResource.VOLUME,
        "given",
        """
        {'spec':{'capacity':{'storage':'1Gi'},'persistentVolumeReclaimPolicy':'%s',
          'csi':{'driver':'%s','volumeHandle':'h'},'claimRef':{'uid':'%s'}}}
        """
            .formatted(policy, driver, Meta.uid(claim)));
    patch(ApiResource.VOLUME, "given", madeIn(year));
    patch(ApiResource.CLAIM, name, madeIn("2021"));
    patch(ApiResource.CLAIM, name, "{'spec':{'volumeName':'given'},'status':{'phase':'Bound'}}");
    // This server has stored the pod of the dry run, which stands for the Job's.
    patch(
        ApiResource.POD,
        name,
        "{'status':{'containerStatuses':[{'name':'copy','state':{'running':{}}}]}}");
    await(() -> api.list(ApiResource.JOB, "team").isEmpty());
    api.delete(ApiResource.POD, "team", name);
    export.join();
  }

  private static String madeIn(String year) {
    return "{'metadata':{'creationTimestamp':'%s-01-01T00:00:00Z'}}".formatted(year);
  }

  private String policy() {
    return new VolumeObject(api.find(ApiResource.VOLUME, "", "given").orElseThrow())
        .reclaimPolicy();
  }

  private void await(BooleanSupplier done) {
    context.await("the export", () -> Optional.of(done.getAsBoolean()).filter(is -> is), () -> "");
  }

  private void create(ApiResource kind, String name, String fields) {
    api.create(kind, kind.object("team", name).setAll(json(fields)));
  }

  private void patch(ApiResource kind, String name, String fields) {
    api.patch(kind, kind.object("team", name), json(fields));
  }

  private static ObjectNode json(String text) {
    return Json.parse(text.replace('\'', '"'));
  }
}
