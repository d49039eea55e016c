package io.davit.core.internal.clusterclaims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An export whose temporary claim gets no copy of the snapshot, with the test as Kubernetes. */
class SnapshotExportTest extends ClaimsCluster {
  SnapshotExportTest() throws IOException {}

  @Test
  void aFreeVolumeThatFitsStopsItBeforeAnythingIsMade() {
    addFreeVolume("{}");
    server.refuse("POST .*", 403, 1);

    assertThatThrownBy(this::export).hasMessageContaining("would give the existing volume free");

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

  @Test
  void aVolumeThatWasRestoredFromABackupMeanwhileIsKeptToo() {
    CompletableFuture<Void> export = start();
    String name = Meta.name(claims().get(0));
    give(name, "ours", "2022", "Delete");
    patch(
        ApiResource.VOLUME,
        "given",
        """
        {'metadata':{'annotations':{'pv.kubernetes.io/bound-by-controller':'yes',
          'pv.kubernetes.io/provisioned-by':'ours'}}}
        """);
    bind(name);

    assertThatThrownBy(() -> finish(export, name)).hasMessageContaining("which is no copy");

    assertThat(policy()).isEqualTo("Retain");
  }

  @Test
  void theJobOwnsTheClaimOnlyOnceItHasItsCopy() {
    CompletableFuture<Void> export = start();
    String name = Meta.name(claims().get(0));
    // So a kill now deletes nothing that Kubernetes gives the claim.
    assertThat(owners()).isEmpty();

    give(name, "ours", "2022", "Retain");
    bind(name);

    await(() -> export.isDone() || !owners().isEmpty());
    assertThat(policy()).isEqualTo("Delete");
    assertThat(owners()).containsExactly(name);
    patch(ApiResource.POD, name, "{'status':{'phase':'Failed'}}");
    assertThatThrownBy(() -> finish(export, name)).hasMessageContaining("has ended before");
  }

  @Test
  void theClaimStaysIfTheVolumeCannotBeKeptOtherwise() {
    CompletableFuture<Void> export = start();
    String name = Meta.name(claims().get(0));
    give(name, "ours", "2020", "Delete");
    server.refuse("PATCH persistentvolumes/.*", 403, 9);
    bind(name);

    assertThatThrownBy(() -> finish(export, name)).hasMessageContaining("which is no copy");

    assertThat(owners()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"2020, Delete, Retain", "2022, Retain, Delete"})
  void theNextExportRemovesWhatAKillHasLeft(String year, String before, String after) {
    addLeftover("davit-export-1", "davit-export-1");
    give("davit-export-1", "ours", year, before);

    exportUpToItsPod();

    assertThat(claims()).isEmpty();
    assertThat(policy()).isEqualTo(after);
  }

  @Test
  void itLeavesARunningExportsClaimAndACopyOfItsObject() {
    addLeftover("davit-export-1", "davit-export-1");
    create(ApiResource.JOB, "davit-export-1", "{}");
    addLeftover("mine", "davit-export-2");

    exportUpToItsPod();

    assertThat(claims()).hasSize(2);
  }

  @Test
  void itLeavesWhatOnlyHasTheLabelAndWhatAPodUses() {
    addLeftover("mine", "mine");
    addLeftover("davit-export-1", "davit-export-1");
    patch(ApiResource.CLAIM, "davit-export-1", "{'spec':{'dataSource':null}}");
    addLeftover("davit-export-2", "davit-export-2");
    create(
        ApiResource.POD,
        "web",
        "{'spec':{'volumes':[{'name':'v','persistentVolumeClaim':{'claimName':'davit-export-2'}}]}}");

    TemporaryCopy.removeLeftovers(context, "team");

    assertThat(claims()).hasSize(3);
  }

  @Test
  void itLeavesAClaimThatIsAboutToGetAFreeVolume() {
    addLeftover("davit-export-1", "davit-export-1");
    addFreeVolume("{}");

    TemporaryCopy.removeLeftovers(context, "team");

    assertThat(claims()).hasSize(1);
  }

  private void addLeftover(String name, String job) {
    create(
        ApiResource.CLAIM,
        name,
        """
        {'spec':{'storageClassName':'fast','accessModes':['ReadWriteOnce'],
          'dataSource':{'apiGroup':'snapshot.storage.k8s.io','kind':'VolumeSnapshot','name':'monday'},
          'resources':{'requests':{'storage':'1Gi'}}}}
        """);
    patch(
        ApiResource.CLAIM,
        name,
        "{'metadata':{'labels':{'davit.io/transfer':'%s'}}}".formatted(job));
  }

  private void export() {
    new ClusterArchives(context).exportSnapshot(DATA, "monday", OutputStream.nullOutputStream());
  }

  private void exportUpToItsPod() {
    server.refuse("POST .*", 403, 1);
    assertThatThrownBy(this::export).hasMessageContaining("cannot create Pod");
  }

  private void exportFrom(String driver, String year, String policy) {
    CompletableFuture<Void> export = start();
    String name = Meta.name(claims().get(0));
    give(name, driver, year, policy);
    bind(name);
    finish(export, name);
  }

  /** Returns once there is a temporary claim. */
  private CompletableFuture<Void> start() {
    CompletableFuture<Void> export = CompletableFuture.runAsync(this::export);
    await(() -> export.isDone() || !claims().isEmpty());
    return export;
  }

  /** Reserves a volume of this year for the claim, which is of 2021. */
  private void give(String claim, String driver, String year, String policy) {
    create(
        ApiResource.VOLUME,
        "given",
        """
        {'spec':{'capacity':{'storage':'1Gi'},'persistentVolumeReclaimPolicy':'%s',
          'csi':{'driver':'%s','volumeHandle':'h'},'claimRef':{'uid':'%s'}}}
        """
            .formatted(policy, driver, context.lookup().claim(ObjectRef.of("team", claim)).uid()));
    patch(ApiResource.VOLUME, "given", madeIn(year));
    patch(ApiResource.CLAIM, claim, madeIn("2021"));
  }

  private void bind(String claim) {
    patch(ApiResource.CLAIM, claim, "{'spec':{'volumeName':'given'},'status':{'phase':'Bound'}}");
  }

  private void finish(CompletableFuture<Void> export, String name) {
    await(() -> api.list(ApiResource.JOB, "team").isEmpty());
    // This server has stored the pod of the dry run, which stands for the Job's.
    api.delete(ApiResource.POD, "team", name);
    export.join();
  }

  private List<ObjectNode> claims() {
    return api.list(ApiResource.CLAIM, "team");
  }

  private List<String> owners() {
    return claims().get(0).at("/metadata/ownerReferences").findValuesAsText("name");
  }

  private String policy() {
    return new VolumeObject(api.find(ApiResource.VOLUME, "", "given").orElseThrow())
        .reclaimPolicy();
  }

  private void await(BooleanSupplier done) {
    context.await("the export", () -> Optional.of(done.getAsBoolean()).filter(is -> is), () -> "");
  }
}
