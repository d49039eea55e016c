package io.davit.core.internal.clusterclaims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

/** An export whose temporary claim gets no copy of the snapshot, with the test as Kubernetes. */
class SnapshotExportTest extends ClaimsCluster {
  SnapshotExportTest() throws IOException {}

  @Test
  void aFreeVolumeThatFitsStopsItBeforeAnythingIsMade() {
    addFreeVolume("{}");
    server.refuse("POST .*", 403, 1);

    assertThatThrownBy(
            () ->
                new ClusterArchives(context)
                    .exportSnapshot(DATA, "monday", OutputStream.nullOutputStream()))
        .hasMessageContaining("would give the existing volume free");

    assertThat(server.requests("POST (jobs|persistentvolumeclaims)")).isEmpty();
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
        .hasMessageContaining("not of its source's driver");

    assertThat(policy()).isEqualTo("Delete");
  }

  /** Gives the temporary claim, which is of 2021, a volume of this year. */
  private void exportFrom(String driver, String year, String policy) {
    CompletableFuture<Void> export =
        CompletableFuture.runAsync(
            () ->
                new ClusterArchives(context)
                    .exportSnapshot(DATA, "monday", OutputStream.nullOutputStream()));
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

  private String policy() {
    return new VolumeObject(api.find(ApiResource.VOLUME, "", "given").orElseThrow())
        .reclaimPolicy();
  }

  private void await(BooleanSupplier done) {
    context.await("the export", () -> Optional.of(done.getAsBoolean()).filter(is -> is), () -> "");
  }
}
