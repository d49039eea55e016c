package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.IntentFormat;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProvisionReconcilerTest extends ControllerFixture {
  private static final String DELAYED = "{'volumeBindingMode':'WaitForFirstConsumer'}";

  private static Consumer<ObjectNode> annotated(String key, String value) {
    return claim -> claim.withObject("/metadata/annotations").put(key, value);
  }

  private String groupId(String volume) {
    return Meta.annotation(provisioned(volume), Volume.GROUP_ID_ANNOTATION);
  }

  @Test
  void aClaimCostsOnlyItsIntentAndItsVolume() {
    start();
    int before = server.requests("(?!.*(events|leases|csistoragecapacities)).*").size();
    String volume = claim("data", "fast");
    assertThat(provisioned(volume).at("/spec/claimRef/name").asText()).isEqualTo("data");
    String intent = "configmaps/davit-intent-" + volume;
    assertThat(
            server.requests("(?!.*(events|leases|csistoragecapacities)).*").stream().skip(before))
        .startsWith("POST configmaps", "PUT " + intent, "POST persistentvolumes")
        .contains("DELETE " + intent);
    awaitEvent("ProvisioningSucceeded: .*" + volume);
  }

  @Test
  void briefWorkCostsOneEvent() {
    firstRetry = Duration.ofMinutes(1);
    start();
    claim("data", "fast");
    awaitEvent("ProvisioningSucceeded: .*");
    remains(() -> assertThat(events()).noneMatch(event -> event.startsWith("Provisioning: ")));
  }

  @Test
  void slowWorkIsAnnouncedWhileItRuns() {
    CountDownLatch gate = holdAt("provisioned");
    start();
    String volume = claim("data", "fast");
    awaitEvent("Provisioning: provisioning volume " + volume);
    gate.countDown();
    awaitEvent("ProvisioningSucceeded: .*" + volume);
  }

  @Test
  void theClassGivesOptionsPolicyAndSecrets() {
    ObjectNode storageClass =
        ApiResource.CLASS.object("", "rich").put("provisioner", ScriptedPlugin.DRIVER);
    storageClass.put("reclaimPolicy", "Retain").putArray("mountOptions").add("noatime");
    ObjectNode parameters =
        storageClass.putObject("parameters").put("csi.storage.k8s.io/fstype", "xfs");
    Map.of(
            "provisioner",
            "${pvc.name}",
            "node-stage",
            "${pvc.annotations['team/key']}",
            "node-publish",
            "p-${pvc.annotations['team/key']}",
            "node-expand",
            "${pv.name}")
        .forEach(
            (step, name) ->
                parameters
                    .put("csi.storage.k8s.io/" + step + "-secret-name", name)
                    .put("csi.storage.k8s.io/" + step + "-secret-namespace", "${pvc.namespace}"));
    admin.create(ApiResource.CLASS, storageClass);
    start();
    String name = claim("data", "rich", annotated("team/key", "mine"));
    ObjectNode volume = provisioned(name);
    assertThat(volume.at("/spec/csi"))
        .isEqualTo(
            json(
                """
                {'driver':'scripted.davit.io','volumeHandle':'a/NAME','fsType':'xfs',
                 'nodeStageSecretRef':{'namespace':'team','name':'mine'},
                 'nodePublishSecretRef':{'namespace':'team','name':'p-mine'},
                 'nodeExpandSecretRef':{'namespace':'team','name':'NAME'}}"""
                    .replace("NAME", name)));
    assertThat(Meta.annotation(volume, "volume.kubernetes.io/provisioner-deletion-secret-name"))
        .isEqualTo("data");
    assertThat(Json.texts(volume.at("/spec/mountOptions"))).containsExactly("noatime");
    assertThat(new VolumeObject(volume).reclaimPolicy()).isEqualTo("Retain");
    claim("escape", "rich", annotated("team/key", "../kube-system/admin"));
    awaitEvent("ProvisioningFailed: .*is not an object name.*");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "POST configmaps",
        "PUT configmaps/.*",
        "POST persistentvolumes",
        "DELETE configmaps/.*"
      })
  void aLostAnswerOrARefusalAtAnyWriteStillMakesOneVolume(String request) {
    server.refuse(request, 500, 1);
    server.loseAnswer(request);
    start();
    assertThat(groupId(claim("first", "fast"))).isEqualTo("2000");
    assertThat(groupId(claim("second", "fast"))).isEqualTo("2001");
    assertThat(backEnd.volumes).hasSize(2);
  }

  @Test
  void aClaimDeletedWhileNoControllerRunsLeavesNothing() {
    holdAt("provisioned");
    Supervisor first = start();
    claim("data", "fast");
    awaitCalls("provisioned", 1);
    first.close();
    admin.delete(ApiResource.CLAIM, "team", "data");
    assertThat(backEnd.volumes).hasSize(1);
    start();
    awaitNothingLeft();
  }

  @Test
  void aVolumeThatAppearsAfterTheFirstLookIsRemovedToo() {
    String volume = claim("data", "fast");
    backEnd.script.put(
        "provisioned",
        () -> {
          admin.delete(ApiResource.CLAIM, "team", "data");
          backEnd.volumes.clear();
          throw ErrorKind.OUTCOME_UNKNOWN.error("no answer");
        });
    settle = Duration.ofSeconds(2);
    backEnd.script.put(
        "abandoned",
        () -> {
          backEnd.script.remove("abandoned");
          backEnd.volumes.put("a/" + volume, 1L);
        });
    start();
    awaitCalls("abandoned", 2);
    awaitNothingLeft();
  }

  @Test
  void anIntentIsFinishedWithoutItsClassAndKeepsItsGroupId() {
    holdAt("provisioned");
    storageClass("doomed", "{}");
    Supervisor first = start();
    String volume = claim("data", "doomed");
    awaitCalls("provisioned", 1);
    first.close();
    admin.delete(ApiResource.CLASS, "", "doomed");
    backEnd.script.clear();
    start();
    assertThat(groupId(volume)).isEqualTo("2000");
    assertThat(backEnd.volumes).hasSize(1);
  }

  @Test
  void aClaimThatBindsElsewhereMeanwhileLeavesNothing() {
    backEnd.fail("provisioned", ErrorKind.UNAVAILABLE);
    start();
    claim("data", "fast");
    awaitCalls("provisioned", 1);
    patch(ApiResource.CLAIM, "data", "{'spec':{'volumeName':'other'}}");
    awaitNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({"scripted.davit.io,b/", "scripted.davit.io,a/", "other.example.com,a/"})
  void anObjectOfTheSameNameKeepsOurVolumeWhateverItsHandle(String driver, String pool) {
    CountDownLatch gate = holdAt("provisioned");
    start();
    String volume = claim("data", "fast");
    awaitCalls("provisioned", 1);
    ObjectNode theirs =
        create(
            ApiResource.VOLUME,
            volume,
            "{'spec':{'csi':{'driver':'%s','volumeHandle':'%s'}}}"
                .formatted(driver, pool + volume));
    gate.countDown();
    assertThat(provisioned(volume)).isEqualTo(theirs);
    assertThat(backEnd.volumes).hasSize(1);
  }

  @Test
  void aReplacedClassUndoesTheTryThatWasMadeWithTheOldOne() {
    backEnd.fail("provisioned", ErrorKind.UNAVAILABLE);
    start();
    String volume = claim("data", "fast");
    awaitCalls("provisioned", 1);
    admin.delete(ApiResource.CLASS, "", "fast");
    storageClass("fast", "{'parameters':{'pool':'b'}}");
    eventually(() -> assertThat(backEnd.volumes).containsOnlyKeys("b/" + volume));
    backEnd.script.clear();
    assertThat(provisioned(volume).at("/spec/csi/volumeHandle").asText()).isEqualTo("b/" + volume);
  }

  @Test
  void aFailedCleanUpIsReportedAndRetried() {
    backEnd.fail("provisioned", ErrorKind.INVALID);
    backEnd.fail("abandon", ErrorKind.UNAVAILABLE);
    start();
    claim("data", "fast");
    awaitEvent("ProvisioningCleanupFailed: .*scripted failure");
    assertThat(intents()).singleElement().matches(StoredIntent::abandoned);
    assertThat(events()).noneMatch(event -> event.contains("words of the back end"));
    admin.delete(ApiResource.CLAIM, "team", "data");
    backEnd.script.clear();
    awaitNothingLeft();
  }

  @Test
  void groupIdsAreRebuiltFromVolumesAndFreedByAFinalFailure() {
    for (String id : List.of("2000", "oops")) {
      create(ApiResource.VOLUME, "old-" + id, "{'spec':{'storageClassName':'fast'}}");
      patch(
          ApiResource.VOLUME,
          "old-" + id,
          "{'metadata':{'annotations':{'%s':'%s'}}}".formatted(Volume.GROUP_ID_ANNOTATION, id));
    }
    backEnd.fail("provisioned", ErrorKind.INVALID);
    start();
    claim("refused", "fast");
    awaitCalls("abandoned", 1);
    eventually(() -> assertThat(meters.get("davit.controller.intents").gauge().value()).isZero());
    backEnd.script.clear();
    assertThat(groupId(claim("data", "fast"))).isEqualTo("2001");
  }

  @Test
  void aVolumeThatIsBeingMigratedKeepsItsGroupIdWhileItHasNoObject() {
    ObjectNode swapped =
        ApiResource.VOLUME
            .object("", "swapped")
            .setAll(json("{'spec':{'storageClassName':'fast'}}"));
    swapped
        .withObject("/metadata/annotations")
        .put(Volume.GROUP_ID_ANNOTATION, "2000")
        .put(WellKnownNames.SWAPPING, "Delete");
    admin.create(ApiResource.VOLUME, swapped);
    start();
    admin.delete(ApiResource.VOLUME, "", "swapped");
    // An intent ends only when the informer has seen its volume, and so all changes before it.
    assertThat(List.of(groupId(claim("first", "fast")), groupId(claim("second", "fast"))))
        .containsExactly("2001", "2002");
  }

  @Test
  void whatCannotBeServedGetsOneWarningAndNoIntent() {
    storageClass("bad", "{'parameters':{'pol':'a'}}");
    storageClass("absent", "{'provisioner':'nope.davit.io'}");
    start();
    claim("bad-class", "bad");
    claim(
        "selector", "fast", claim -> claim.withObject("/spec/selector/matchLabels").put("a", "b"));
    claim(
        "clone",
        "fast",
        claim -> claim.withObject("/spec/dataSource").put("kind", "Pod").put("name", "other"));
    claim(
        "huge",
        "fast",
        claim -> claim.withObject("/spec/resources/requests").put("storage", "100Ei"));
    eventually(() -> assertThat(events()).hasSize(4));
    remains(() -> assertThat(server.requests("(POST|PATCH) (events|configmaps).*")).hasSize(4));
    for (String cause :
        List.of("class \"bad\".*\"pol\"", "spec.selector", "spec.dataSource", "too large")) {
      awaitEvent("ProvisioningFailed: .*" + cause + ".*");
    }
    assertThat(admin.list(ApiResource.EVENT, ""))
        .allMatch(event -> Meta.annotation(event, WellKnownNames.REFUSED).equals("true"));
    claim("no-plugin", "absent", annotated(HAND_OFF, "nope.davit.io"));
    awaitEvent("ProvisioningFailed: .*nope.davit.io.*");
    assertThat(backEnd.calls).isEmpty();
  }

  @Test
  void theDefaultSecretServesEveryStepThatHasNoneOfItsOwn() {
    storageClass(
        "shared",
        """
        {'parameters':{
          'csi.storage.k8s.io/secret-name':'${pvc.annotations[\\u0027team/key\\u0027]}',
          'csi.storage.k8s.io/secret-namespace':'${pvc.namespace}',
          'csi.storage.k8s.io/node-stage-secret-name':'own',
          'csi.storage.k8s.io/node-stage-secret-namespace':'nodes'}}""");
    start();

    ObjectNode volume = provisioned(claim("data", "shared", annotated("team/key", "mine")));

    assertThat(volume.at("/spec/csi/nodeStageSecretRef/name").asText()).isEqualTo("own");
    for (String step :
        List.of("controllerPublish", "controllerExpand", "nodePublish", "nodeExpand")) {
      assertThat(volume.at("/spec/csi/" + step + "SecretRef"))
          .isEqualTo(json("{'namespace':'team','name':'mine'}"));
    }
    for (String step : List.of("provisioner-deletion", "controller-modify")) {
      assertThat(new VolumeObject(volume).annotations())
          .containsEntry("volume.kubernetes.io/" + step + "-secret-name", "mine")
          .containsEntry("volume.kubernetes.io/" + step + "-secret-namespace", "team");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"secret", "provisioner-secret"})
  void aTenantCannotPickTheProvisionersSecretInASharedNamespace(String key) {
    storageClass(
        "shared",
        """
        {'parameters':{
          'csi.storage.k8s.io/KEY-name':'${pvc.annotations[\\u0027team/key\\u0027]}',
          'csi.storage.k8s.io/KEY-namespace':'storage'}}"""
            .replace("KEY", key));
    start();

    claim("data", "shared", annotated("team/key", "another-teams"));

    awaitEvent("ProvisioningFailed: .*any Secret in the namespace storage.*");
    assertThat(backEnd.calls).isEmpty();
  }

  @Test
  void aPopulatorsClaimIsLeftAloneButASnapshotsIsNot() {
    start();
    claim("filled", "fast", from("{'apiGroup':'hello.example.com','kind':'Hello','name':'a'}"));
    claim(
        "restored",
        "fast",
        from("{'apiGroup':'snapshot.storage.k8s.io','kind':'VolumeSnapshot','name':'a'}"));

    awaitEvent("Provisioning: waiting for the volume populator of Hello.hello.example.com");
    awaitEvent("ProvisioningFailed: .*the VolumeSnapshot team/a does not exist");
    assertThat(events()).hasSize(2);
    assertThat(backEnd.calls).isEmpty();
  }

  private static Consumer<ObjectNode> from(String dataSource) {
    return claim -> claim.withObjectProperty("spec").set("dataSourceRef", json(dataSource));
  }

  @Test
  void aReclaimedVolumeIsNotMadeAgainWhileTheWatchStillShowsItsClaim() {
    start();
    String volume = claim("data", "fast");
    provisioned(volume);
    server.unannounced = "persistentvolumeclaims";

    release("data", volume);

    awaitNothingLeft();
    long calls = backEnd.count("provision");
    remains(() -> assertThat(backEnd.count("provision")).isEqualTo(calls));
    assertThat(backEnd.calls.subList(backEnd.calls.indexOf("delete"), backEnd.calls.size()))
        .doesNotContain("provision");
  }

  @Test
  void aVolumeIsTiedToItsNodeByTheNodesOwnHostnameLabel() {
    String node = "ip-10-0-0-1." + "long.".repeat(12) + "internal";
    storageClass("delayed", DELAYED);
    readyNode(node);
    patch(ApiResource.NODE, node, "{'metadata':{'labels':{'kubernetes.io/hostname':'ip-1'}}}");
    start();

    ObjectNode volume =
        provisioned(claim("data", "delayed", annotated(ClaimObject.SELECTED_NODE, node)));

    assertThat(volume.at("/spec/nodeAffinity").findValue("values")).hasToString("[\"ip-1\"]");
    assertThat(PersistentVolumes.readCsi(volume).node()).contains(node);
  }

  @Test
  void aRoleThatCannotReadNodesTiesAVolumeByNameAndSaysSo() {
    storageClass("delayed", DELAYED);
    server.refuse("GET nodes/.*", 403, Integer.MAX_VALUE);
    start();

    ObjectNode volume =
        provisioned(claim("data", "delayed", annotated(ClaimObject.SELECTED_NODE, "node1")));

    assertThat(volume.at("/spec/nodeAffinity").findValue("values")).hasToString("[\"node1\"]");
    awaitEvent("NodeLabelUnknown: .*lacks \"get\" on \"nodes\"");
  }

  @Test
  void forgedAnnotationsGainNothing() {
    storageClass("foreign", "{'provisioner':'other.example.com'}");
    storageClass("in-tree", "{'provisioner':'kubernetes.io/glusterfs'}");
    storageClass("delayed", DELAYED);
    start();
    claim("foreign", "foreign");
    claim("in-tree", "in-tree", annotated(HAND_OFF, "kubernetes.io/glusterfs"));
    claim("no-node-yet", "delayed");
    claim("not-handed-over", "fast", annotated(HAND_OFF, ""));
    ObjectNode volume =
        provisioned(
            claim(
                "forger",
                "fast",
                annotated(ClaimObject.SELECTED_NODE, "node9")
                    .andThen(annotated(Volume.GROUP_ID_ANNOTATION, "0"))
                    .andThen(annotated("davit.io/set.pool", "b"))));
    assertThat(volume.path("spec").has("nodeAffinity")).isFalse();
    assertThat(new VolumeObject(volume).annotations())
        .containsEntry(Volume.GROUP_ID_ANNOTATION, "2000")
        .doesNotContainKey("davit.io/set.pool");
    remains(() -> assertThat(backEnd.volumes).hasSize(1));
  }

  @Test
  void aFullBackEndSendsADelayedClaimBackToTheScheduler() {
    storageClass("delayed", DELAYED);
    backEnd.fail("provision", ErrorKind.NO_ROOM);
    start();
    String volume = claim("data", "delayed", annotated(ClaimObject.SELECTED_NODE, "node1"));
    eventually(
        () -> assertThat(new ClaimObject(get(ApiResource.CLAIM, "data")).selectedNode()).isEmpty());
    backEnd.script.clear();
    patch(
        ApiResource.CLAIM,
        "data",
        "{'metadata':{'annotations':{'%s':'node2'}}}".formatted(ClaimObject.SELECTED_NODE));
    assertThat(PersistentVolumes.readCsi(provisioned(volume)).node()).contains("node2");
  }

  @Test
  void aTakeOverStaysIdleWhileAnotherControllerWouldServe() {
    server.minorVersion = 25;
    create(ApiResource.CSI_DRIVER, "file.csi.azure.com", "{}");
    storageClass("gluster", "{'provisioner':'kubernetes.io/glusterfs'}");
    storageClass("azure", "{'provisioner':'kubernetes.io/azure-file'}");
    start("kubernetes.io/glusterfs", "kubernetes.io/azure-file");
    claim("gluster", "gluster");
    String volume = claim("azure", "azure");
    awaitEvent("TakeOverIdle: .*Kubernetes 1.25 serves it.*");
    awaitEvent("TakeOverIdle: .*file.csi.azure.com exists.*");
    assertThat(backEnd.calls).isEmpty();
    admin.delete(ApiResource.CSI_DRIVER, "", "file.csi.azure.com");
    assertThat(Meta.annotation(provisioned(volume), WellKnownNames.PROVISIONED_BY))
        .isEqualTo(ScriptedPlugin.DRIVER);
  }

  @Test
  void aTakeOverLeavesAClaimToAnExistingVolumeThatFits() {
    storageClass("gluster", "{'provisioner':'kubernetes.io/glusterfs'}");
    create(
        ApiResource.VOLUME,
        "free",
        "{'spec':{'storageClassName':'gluster','accessModes':['ReadWriteOnce'],'capacity':{'storage':'5Gi'}},'status':{'phase':'Available'}}");
    start("kubernetes.io/glusterfs");
    String volume = claim("data", "gluster", annotated(HAND_OFF, ""));
    remains(() -> assertThat(backEnd.calls).isEmpty());
    admin.delete(ApiResource.VOLUME, "", "free");
    provisioned(volume);
  }

  @Test
  void anIntentFromAnotherClustersBackupIsNeverAbandoned() {
    holdAt("provisioned");
    Supervisor first = start();
    String name = IntentFormat.configMapName(claim("data", "fast"));
    awaitCalls("provisioned", 1);
    first.close();
    admin.delete(ApiResource.CLAIM, "team", "data");
    admin.patch(
        ApiResource.CONFIG_MAP,
        ApiResource.CONFIG_MAP.object("davit", name),
        new Patch().annotation(WellKnownNames.OWNER, "elsewhere").json());
    start();
    eventually(() -> assertThat(server.requests("GET configmaps/.*")).hasSizeGreaterThan(1));
    assertThat(backEnd.count("abandon")).isZero();
  }

  @Test
  void anIntentOfALaterVersionIsLeftAloneAndStopsNothing() {
    ObjectNode newer = ApiResource.CONFIG_MAP.object("davit", IntentFormat.configMapName("pvc-1"));
    newer.withObject("/metadata/labels").put(WellKnownNames.INTENT, "v2");
    admin.create(ApiResource.CONFIG_MAP, newer);
    start();
    String volume = claim("data", "fast");
    eventually(() -> get(ApiResource.VOLUME, volume));
    assertThat(admin.find(ApiResource.CONFIG_MAP, "davit", Meta.name(newer))).isPresent();
  }

  @Test
  void aDeletedClaimIsNotProvisionedAgainFromAWatchThatLags() {
    backEnd.fail("provisioned", ErrorKind.OUTCOME_UNKNOWN);
    start();
    claim("data", "fast");
    awaitCalls("provisioned", 1);
    server.unannounced = "persistentvolumeclaims";
    admin.delete(ApiResource.CLAIM, "team", "data");
    awaitCalls("abandon", 1);
    backEnd.script.clear();

    eventually(() -> assertThat(meters.get("davit.controller.queued").gauge().value()).isZero());
    assertThat(backEnd.volumes).isEmpty();
    assertThat(admin.list(ApiResource.VOLUME, "")).isEmpty();
  }

  @Test
  void aClaimThatWentBackToTheSchedulerKeepsItsBackOff() {
    firstRetry = Duration.ofMinutes(5);
    storageClass("late", "{'volumeBindingMode':'WaitForFirstConsumer'}");
    backEnd.fail("provision", ErrorKind.NO_ROOM);
    start();
    claim("data", "late", annotated(ClaimObject.SELECTED_NODE, "node1"));
    eventually(
        () -> assertThat(new ClaimObject(get(ApiResource.CLAIM, "data")).selectedNode()).isEmpty());

    admin.patch(
        ApiResource.CLAIM,
        get(ApiResource.CLAIM, "data"),
        new Patch().annotation(ClaimObject.SELECTED_NODE, "node1").json());

    eventually(() -> assertThat(meters.get("davit.controller.queued").gauge().value()).isOne());
    remains(() -> assertThat(backEnd.count("provision")).isOne());
  }
}
