package io.davit.core.internal.migration;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.CutOver;
import io.davit.core.kubernetes.CutOver.InTreeMount;
import io.davit.core.kubernetes.CutOver.InlineVolume;
import io.davit.core.kubernetes.VolumePlan.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CutOverTest extends StrandedCluster {
  private static final String USES_CLAIM =
      "{'name': 'v', 'persistentVolumeClaim': {'claimName': 'data'}}";
  private static final String EARLIER = "2026-01-01T11:00:00Z";
  private static final String LATER = "2026-01-01T13:00:00Z";

  private CutOver cutOver() {
    return plan().cutOver().orElseThrow();
  }

  private void add(Workload kind, ObjectNode object) {
    cluster.workloads.computeIfAbsent(kind, unused -> new ArrayList<>()).add(object);
  }

  private ObjectNode addPod(String name, String node, String created, String volume) {
    ObjectNode pod =
        json(
            """
            {'metadata': {'namespace': 'shop', 'name': '%s', 'creationTimestamp': '%s'},
             'spec': {'nodeName': '%s', 'volumes': [%s]}}
            """,
            name, created, node, volume);
    add(Workload.POD, pod);
    return pod;
  }

  private void addNode(String name, String kubelet, String driver) {
    cluster.add(
        ApiResource.NODE,
        json(
            "{'metadata': {'name': '%s'}, 'status': {'nodeInfo': {'kubeletVersion': '%s'}}}",
            name, kubelet));
    cluster.add(
        ApiResource.CSI_NODE,
        json("{'metadata': {'name': '%s'}, 'spec': {'drivers': [{'name': '%s'}]}}", name, driver));
  }

  private static String inline(String path, String endpoints) {
    return "{'name': 'db', 'glusterfs': {'endpoints': '%s', 'path': '%s'}}"
        .formatted(endpoints, path);
  }

  private static ObjectNode templated(String name, String volume) {
    return json(
        "{'metadata': {'namespace': 'shop', 'name': '%s'}, 'spec': {'template': {'spec': {'volumes': [%s]}}}}",
        name, volume);
  }

  @Test
  void aVolumeInUseWhereTheDriverIsMissingNeedsForce() {
    addBound("data");
    addNode("ready", "v1.25.3", DRIVER);
    addNode("bare", "v1.25.3", "other.example");
    addPod("a", "ready", EARLIER, USES_CLAIM);
    addPod("b", "bare", EARLIER, USES_CLAIM);
    addPod("ended", "retired", EARLIER, USES_CLAIM).putObject("status").put("phase", "Succeeded");

    assertThat(cutOver().nodesLackingDriver()).isEqualTo(Map.of("bare", List.of(VOLUME)));
    assertThat(only(apply()).reasons())
        .singleElement()
        .asString()
        .contains("used on bare,", "--force");
    assertThat(cluster.writes).isEmpty();

    options = forced();
    assertThat(only(apply()).status()).isEqualTo(Status.MIGRATED);
    assertThat(cutOver().blockers()).contains("nodes without the driver: 1");
  }

  @Test
  void aPodsOwnEphemeralClaimCountsAsUse() {
    addBound("job-v");
    addPod("job", "bare", EARLIER, "{'name': 'v', 'ephemeral': {}}");

    assertThat(cutOver().nodesLackingDriver()).containsOnlyKeys("bare");
  }

  @Test
  void itIsSafeOnlyWhenVolumesPodsAndClassesHaveAllMoved() {
    addBound("data");
    addNode("old", "v1.25.3", DRIVER);
    addPod("web-1", "old", EARLIER, USES_CLAIM);
    assertThat(cutOver().blockers())
        .containsExactly("in-tree volumes: 1", "classes to replace: 1", "in-tree mounts: 1");

    CutOver after = apply().cutOver().orElseThrow();
    assertThat(after.mounts())
        .containsExactly(new CutOverFindings.Mount("shop/web-1", "old", VOLUME));

    cluster.workloads.clear();
    addPod("web-2", "old", LATER, USES_CLAIM);
    assertThat(cutOver().blockers()).containsExactly("classes to replace: 1");

    options = new MigrationOptions(Set.of(), Set.of(), Set.of(), false, false, true);
    assertThat(cutOver().isSafe()).isTrue();
    options = MigrationOptions.DEFAULTS;
    cluster.add(ApiResource.CLASS, Json.parse(after.classes().get(0).replacement()));
    assertThat(cutOver().isSafe()).isTrue();
  }

  @Test
  void onAnUpgradedNodeOnlyAContainerFromBeforeHoldsAnInTreeMount() {
    addBound("data");
    addNode("new", "v1.34.3", DRIVER);
    String running = "{'containerStatuses': [{'state': {'running': {'startedAt': '%s'}}}]}";
    addPod("survivor", "new", EARLIER, USES_CLAIM).set("status", json(running, EARLIER));
    ObjectNode stuck = addPod("stuck", "new", EARLIER, USES_CLAIM);
    apply();
    stuck.set("status", json(running, LATER));

    assertThat(cutOver().mounts()).extracting(InTreeMount::pod).containsExactly("shop/survivor");
  }

  @Test
  void inlineSourcesAreListedOnceEachWithTheManagersDatabaseFirst() {
    add(Workload.DEPLOYMENT, templated("app", inline("files", "servers")));
    add(Workload.STATEFUL_SET, templated("heketi", inline("heketidbstorage", "servers")));
    add(Workload.DAEMON_SET, templated("broken", inline("files", "gone")));
    add(
        Workload.CRON_JOB,
        json(
            "{'metadata': {'namespace': 'shop', 'name': 'nightly'}, 'spec': {'jobTemplate': %s}}",
            templated("", inline("files", "servers"))));
    add(
        Workload.JOB,
        templated("copy", inline("heketidbstorage", "servers"))
            .set("status", json("{'conditions': [{'type': 'Complete', 'status': 'True'}]}")));
    addPod("app-1", "old", EARLIER, inline("files", "servers"))
        .withArray("/metadata/ownerReferences")
        .add(json("{'kind': 'ReplicaSet', 'controller': true}"));

    CutOver check = cutOver();

    assertThat(check.inlineVolumes())
        .extracting(InlineVolume::workload)
        .containsExactly(
            "StatefulSet shop/heketi",
            "Deployment shop/app",
            "DaemonSet shop/broken",
            "CronJob shop/nightly");
    assertThat(check.inlineVolumes().get(2).problem()).contains("there is no Endpoints shop/gone");
    assertThat(check.mounts())
        .containsExactly(new CutOverFindings.Mount("shop/app-1", "old", "db"));
    InlineVolume database = check.inlineVolumes().get(0);
    VolumeObject volume = new VolumeObject(Json.parse(database.replacement().get(0)));
    ClaimObject claim = new ClaimObject(Json.parse(database.replacement().get(1)));
    assertThat(volume.spec().at("/csi/volumeAttributes/path").asText())
        .isEqualTo("heketidbstorage");
    assertThat(volume.reclaimPolicy()).isEqualTo("Retain");
    assertThat(volume.isReservedFor(claim)).isTrue();
    assertThat(claim.ref()).hasToString("shop/heketi-db");
    assertThat(claim.volumeName()).contains(volume.name());
    assertThat(claim.takesDefaultClass()).isFalse();
  }

  @Test
  void aReplacementNeverTakesTheNameOfAnotherOrOfAnExistingClaim() {
    add(Workload.DEPLOYMENT, templated("app", inline("files", "servers")));
    add(Workload.STATEFUL_SET, templated("app", inline("other", "servers")));
    add(Workload.DAEMON_SET, templated("logs", inline("third", "servers")));
    cluster.add(ApiResource.CLAIM, claim("logs-db"));

    List<InlineVolume> inline = cutOver().inlineVolumes();

    assertThat(inline).extracting(InlineVolume::volumeName).hasSize(3).doesNotHaveDuplicates();
    assertThat(inline)
        .extracting(InlineVolume::claimName)
        .doesNotHaveDuplicates()
        .doesNotContain("logs-db");
  }

  @Test
  void aClassIsReplacedUnderItsNameWithItsDefaultMarkAndWithoutItsKey() {
    cluster.edit(
        ApiResource.CLASS,
        "fast",
        one -> {
          one.withObject("/parameters").put("restUserKey", "canary");
          SwapMarks.annotations(one).put(ExportedObjects.LAST_APPLIED, "restUserKey: canary");
        });

    CutOver.ClassChange change = cutOver().classes().get(0);

    assertThat(Json.parse(change.replacement()))
        .isEqualTo(
            json(
                """
                {'kind': 'StorageClass', 'provisioner': 'share.davit.io',
                 'metadata': {'name': 'fast',
                   'annotations': {'storageclass.kubernetes.io/is-default-class': 'true'}},
                 'allowVolumeExpansion': true, 'parameters': {'resturl': 'http://heketi.test'}}
                """));
    assertThat(change.notes()).singleElement().asString().contains("restUserKey is left out");
  }

  @Test
  void whatCannotBeReadIsNeverCalledSafe() {
    cluster.remove(ApiResource.CLASS, "fast");
    assertThat(cutOver().isSafe()).isTrue();
    cluster.denied.add("list Pod");
    assertThat(cutOver().blockers()).singleElement().asString().contains("right to list: Pod");

    addBound("data");
    assertThat(only(plan()).reasons()).singleElement().asString().contains("nodes are unchecked");
  }

  @Test
  void aMissingDriverObjectAndALostClaimAreWarnedOf() {
    cluster.remove(ApiResource.CSI_DRIVER, DRIVER);
    cluster.add(ApiResource.CLAIM, claim("data"));

    assertThat(String.join("\n", cutOver().warnings()))
        .contains("no CSIDriver share.davit.io", "shop/data has lost its volume " + VOLUME);
  }
}
