package io.davit.core.internal.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.core.kubernetes.VolumePlan;
import io.davit.core.kubernetes.VolumePlan.Status;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a volume becomes, which volumes are left alone, and what a rollback restores. */
class PlanTest extends StrandedCluster {
  private void assertSkipped(Supplier<MigrationReport> run, String... reason) {
    ObjectNode before = cluster.get(ApiResource.VOLUME, VOLUME);
    Set<String> entries = cluster.keys(ApiResource.CONFIG_MAP);
    MigrationReport report = run.get();
    assertThat(report.isComplete()).isFalse();
    assertThat(only(report).status()).isEqualTo(Status.SKIPPED);
    assertThat(String.join("\n", only(report).reasons())).contains(reason);
    assertThat(cluster.get(ApiResource.VOLUME, VOLUME)).isEqualTo(before);
    assertThat(cluster.keys(ApiResource.CONFIG_MAP)).isEqualTo(entries);
  }

  @Test
  void aPlanWritesNothing() {
    addBound("data");

    assertThat(only(plan()).status()).isEqualTo(Status.READY);
    assertThat(cluster.writes).isEmpty();
  }

  @Test
  void onlyTheSourceAndTheOwnerChange() {
    addBound("data");
    VolumeObject before = volume("data");

    assertThat(only(apply()).notes()).isEmpty();

    ObjectNode expected = before.spec().deepCopy();
    expected.remove("glusterfs");
    expected.set(
        "csi",
        json(
            """
            {'driver': 'share.davit.io', 'volumeHandle': 'v1:%s',
             'volumeAttributes': {'path': 'vol_data', 'resturl': 'http://heketi.test'}}
            """,
            VOLUME));
    assertThat(volume("data").spec()).isEqualTo(expected);
    assertThat(volume("data").annotations())
        .isEqualTo(
            Map.of(
                "pv.kubernetes.io/provisioned-by",
                DRIVER,
                "pv.beta.kubernetes.io/gid",
                "2000",
                "gluster.kubernetes.io/heketi-volume-id",
                "abc",
                "davit.io/owner",
                installationId(),
                "davit.io/migrated-from",
                IN_TREE));
    int writes = cluster.writes.size();
    assertThat(only(apply()).status()).isEqualTo(Status.ALREADY_MIGRATED);
    assertThat(cluster.writes).hasSize(writes);
  }

  @Test
  void aHandMadeVolumeDoesNotBecomeOwnedWhateverItClaims() {
    addBound(
        "data",
        pv ->
            pv.withObject("/metadata")
                .putObject("annotations")
                .put(WellKnownNames.OWNER, installationId()));

    assertThat(only(apply()).notes()).anyMatch(note -> note.contains("never delete its data"));

    assertThat(WellKnownNames.isOwned(volume("data").json(), installationId())).isFalse();
    assertThat(volume("data").provisionedBy()).isEmpty();
    assertThat(volume("data").spec().at("/csi/volumeAttributes").has("resturl")).isFalse();
  }

  @Test
  void aRenamedCopyDoesNotBecomeOwnedAndItsOriginalIsToldOfIt() {
    addBound("data");
    ObjectNode copy = provisioned("data");
    copy.withObject("/metadata").put("name", VOLUME + "-shared");
    copy.withObject("/spec").remove("claimRef");
    cluster.add(ApiResource.VOLUME, copy);

    List<VolumePlan> results = apply().volumes(Status.MIGRATED);

    assertThat(results.get(0).notes()).singleElement().asString().endsWith(VOLUME + "-shared");
    assertThat(results.get(1).notes()).anyMatch(note -> note.contains("a copy"));
    assertThat(WellKnownNames.isOwned(volume("data").json(), installationId())).isTrue();
    assertThat(new VolumeObject(cluster.get(ApiResource.VOLUME, VOLUME + "-shared")).annotations())
        .doesNotContainKeys(WellKnownNames.OWNER, WellKnownNames.PROVISIONED_BY);
  }

  @Test
  void ofTwoProvisionedVolumesOnTheSameDataNeitherIsOwned() {
    addBound("data");
    addBound("twin", pv -> pv.withObject("/spec/glusterfs").put("path", "vol_data"));
    options = new MigrationOptions(Set.of(), Set.of(), Set.of(VOLUME), false, false, false);
    apply();
    options = MigrationOptions.DEFAULTS;
    apply();

    assertThat(List.of(volume("data"), volume("twin")))
        .allMatch(
            one ->
                SwapMarks.isMigrated(one.json()) && one.annotation(WellKnownNames.OWNER).isEmpty());
  }

  @Test
  void oldSpellingsKeepTheirEffectThereAndBack() {
    addBound(
        "data",
        pv -> {
          pv.withObject("/spec/glusterfs").put("readOnly", true);
          SwapMarks.annotations(pv)
              .put(PersistentVolumes.MOUNT_OPTIONS_ANNOTATION, "acl,log-level=INFO");
        });
    ObjectNode before = ExportedObjects.creatable(cluster.get(ApiResource.VOLUME, VOLUME));

    assertThat(only(apply()).notes()).anyMatch(note -> note.contains("readOnly"));
    assertThat(Json.texts(volume("data").spec().path("mountOptions")))
        .containsExactly("acl", "log-level=INFO");
    assertThat(volume("data").spec().at("/csi/readOnly").asBoolean()).isFalse();

    rollBack();
    assertThat(ExportedObjects.creatable(cluster.get(ApiResource.VOLUME, VOLUME)))
        .isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({"gone, has gone", "foreign, belongs to another provisioner", "invalid, resturl"})
  void aVolumeWithoutAUsableClassIsMigratedForMounting(String fault, String note) {
    addBound("data");
    switch (fault) {
      case "gone" -> cluster.remove(ApiResource.CLASS, "fast");
      case "foreign" ->
          cluster.edit(ApiResource.CLASS, "fast", one -> one.put("provisioner", "nfs.example"));
      default -> cluster.edit(ApiResource.CLASS, "fast", one -> one.remove("parameters"));
    }

    VolumePlan result = only(apply());

    assertThat(result.status()).isEqualTo(Status.MIGRATED);
    assertThat(String.join("\n", result.notes())).contains(note, "it can only be mounted");
  }

  @Test
  void aClaimThatIsBeingDeletedLeavesItsVolumeRetained() {
    addBound("data");
    cluster.edit(
        ApiResource.CLAIM, CLAIM, claim -> claim.withArray("/metadata/finalizers").add("in-use"));
    cluster.delete(ApiResource.CLAIM, cluster.get(ApiResource.CLAIM, CLAIM));

    assertThat(only(apply()).reclaimPolicy()).isEqualTo("Retain");
    cluster.remove(ApiResource.CLAIM, CLAIM);

    assertThat(cluster.harm).isEmpty();
    assertThat(volume("data").annotation(SwapMarks.FORMER_POLICY)).contains("Delete");
  }

  @Test
  void aVolumeWithoutEndpointsIsSkipped() {
    addBound("data", pv -> pv.withObject("/spec/glusterfs").put("endpoints", "gone"));

    assertSkipped(this::apply, "there is no Endpoints shop/gone");
  }

  @ParameterizedTest
  @CsvSource({
    "create PersistentVolume, create persistentvolumes",
    "delete PersistentVolume, delete persistentvolumes",
    "update ConfigMap, update configmaps in davit-system"
  })
  void aMissingRightIsFoundBeforeAnythingIsTouched(String right, String reason) {
    addBound("data");
    cluster.denied.add(right);

    assertSkipped(this::apply, reason);
  }

  @Test
  void aReplacementThatAdmissionRefusesIsFoundBeforeAnythingIsTouched() {
    addBound("data");
    cluster.admission =
        volume -> {
          throw ErrorKind.DENIED.error("forbidden").withDetail("no new drivers");
        };

    assertSkipped(this::apply, "no new drivers");
  }

  @Test
  void aVolumeWhoseClaimIsNotBoundYetIsSkipped() {
    addBound("data");
    cluster.edit(ApiResource.CLAIM, CLAIM, claim -> claim.remove("spec"));

    assertSkipped(this::apply, "its claim is not bound yet");
  }

  @Test
  void aVolumeThatOwnsItsClaimIsSkipped() {
    addBound("data");
    cluster.edit(
        ApiResource.CLAIM,
        CLAIM,
        claim ->
            claim
                .withArray("/metadata/ownerReferences")
                .addObject()
                .put("uid", volume("data").uid()));

    assertSkipped(this::apply, "its claim would be deleted with it");
  }

  @Test
  void aDriverThatWouldChangeOwnersIsRefused() {
    addBound("data");
    cluster.edit(
        ApiResource.CSI_DRIVER,
        DRIVER,
        driver -> driver.putObject("spec").put("fsGroupPolicy", "File"));

    assertSkipped(this::apply, "fsGroupPolicy File");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{'annotations': {'argocd.argoproj.io/tracking-id': 'a'}} | Argo CD manages",
        "{'labels': {'app.kubernetes.io/instance': 'a'}} | perhaps Argo CD",
        "{'labels': {'kustomize.toolkit.fluxcd.io/name': 'a'}} | Flux manages",
        "{'managedFields': [{'manager': 'kustomize-controller'}]} | Flux manages",
        "{'annotations': {'meta.helm.sh/release-name': 'a'}} | Helm manages",
        "{'labels': {'app.kubernetes.io/managed-by': 'Helm'}} | Helm manages"
      })
  void aSyncedVolumeWaitsForTheOperatorsWord(String marks, String reason) {
    addBound("data", pv -> pv.withObject("/metadata").setAll(json(marks)));
    options = forced();
    assertSkipped(this::apply, reason, "--sync-paused");
    ObjectNode forGit = Json.parse(only(plan()).replacement().orElseThrow());
    assertThat(forGit.at("/spec/claimRef"))
        .isEqualTo(json("{'namespace': 'shop', 'name': 'data'}"));
    assertThat(forGit.path("metadata").fieldNames())
        .toIterable()
        .containsOnly("name", "labels", "annotations");

    options = new MigrationOptions(Set.of(), Set.of(), Set.of(), false, true, false);
    assertThat(only(apply()).status()).isEqualTo(Status.MIGRATED);

    assertThat(ExportedObjects.forGit(cluster.get(ApiResource.VOLUME, VOLUME))).isEqualTo(forGit);
    assertThat(only(plan()).replacement().map(Json::parse)).contains(forGit);
  }

  @Test
  void filtersNarrowTheRun() {
    addBound("data");
    addBound("logs", pv -> pv.withObject("/spec").put("storageClassName", "slow"));
    Set<String> any = Set.of();

    options = new MigrationOptions(Set.of("other"), any, any, false, false, false);
    assertThat(plan().volumes()).isEmpty();
    options = new MigrationOptions(any, any, Set.of(VOLUME), false, false, false);
    assertThat(only(plan()).name()).isEqualTo(VOLUME);
    options = new MigrationOptions(any, any, Set.of(VOLUME + "0"), false, false, false);
    assertThatThrownBy(this::plan).hasMessageContaining("did you mean \"" + VOLUME);
    options = new MigrationOptions(Set.of("shop"), Set.of("slow"), any, false, false, false);
    MigrationReport report = apply();

    assertThat(only(report).name()).isEqualTo(volumeName("logs"));
    assertThat(volume("data").spec().has("glusterfs")).isTrue();
    assertThat(report.cutOver().orElseThrow().blockers()).contains("in-tree volumes: 1");
  }

  @Test
  void aRollbackKeepsTodaysSizeAndClaimAndSkipsWhatWasDeleted() {
    addBound("data");
    addBound("logs");
    apply();
    cluster.remove(ApiResource.CLAIM, "shop/logs");
    cluster.add(ApiResource.CLAIM, claim("next").set("spec", json("{'volumeName': '%s'}", VOLUME)));
    cluster.edit(
        ApiResource.VOLUME,
        VOLUME,
        pv -> {
          pv.withObject("/spec/capacity").put("storage", "9Gi");
          pv.withObject("/metadata/labels").put(WellKnownNames.HANDLE, "1a2b").put("tier", "gold");
          pv.withObject("/spec/claimRef").put("name", "next").put("uid", "claim-next");
          pv.withArray("/metadata/finalizers").add(WellKnownNames.RECLAIM_FINALIZER);
        });

    MigrationReport report = rollBack();

    assertThat(report.volumes())
        .extracting(VolumePlan::status)
        .containsExactly(Status.RESTORED, Status.DELETED);
    assertThat(report.isComplete()).isTrue();
    assertThat(cluster.keys(ApiResource.VOLUME)).containsExactly(VOLUME);
    VolumeObject restored = volume("data");
    assertThat(restored.labels()).containsKey("tier").doesNotContainKey(WellKnownNames.HANDLE);
    assertThat(restored.capacityBytes()).isEqualTo(9 * Sizes.GIB);
    assertThat(restored.claimUid()).isEqualTo("claim-next");
    assertThat(restored.annotations())
        .isEqualTo(new VolumeObject(provisioned("data")).annotations());
    assertThat(Meta.finalizers(restored.json())).doesNotContain(WellKnownNames.RECLAIM_FINALIZER);
  }

  @Test
  void aRollbackNeedsForceOnceTheDriverHasGone() {
    cluster.minorVersion = 26;
    addBound("data");
    apply();

    assertThatThrownBy(this::rollBack).hasMessageContainingAll("1.26", "--force");

    options = forced();
    assertThat(only(rollBack()).status()).isEqualTo(Status.RESTORED);
  }

  @Test
  void anEntryInATenantsNamespaceIsIgnored() {
    addBound("data");
    apply();
    ObjectNode entry = cluster.get(ApiResource.CONFIG_MAP, OWN + "/davit-migration-" + VOLUME);
    cluster.remove(ApiResource.CONFIG_MAP, Meta.key(entry));
    entry.withObject("/metadata").put("namespace", "shop");
    cluster.add(ApiResource.CONFIG_MAP, entry);

    assertSkipped(this::rollBack, "its original is not saved in the namespace davit-system");
  }

  @Test
  void anEntryOfALaterFormatIsRefusedByName() {
    addBound("data");
    apply();
    cluster.edit(
        ApiResource.CONFIG_MAP,
        OWN + "/davit-migration-" + VOLUME,
        entry -> entry.withObject("/metadata/labels").put("davit.io/migration", "v2"));

    assertThatThrownBy(this::rollBack)
        .hasMessageContaining("davit-system/davit-migration-" + VOLUME);
  }
}
