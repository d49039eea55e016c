package io.davit.lab.controller;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.azure.Access;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The life of a claim, for every plugin and for the classes that are taken over. */
class LifecycleTest extends ProcessFixture {
  private void reclaim(String claim) {
    API.delete(ApiResource.CLAIM, namespace, claim);
    awaitNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({
    "'',2Gi 2Gi -",
    "'fsType: ext4',1Gi 2Gi NodeResizePending Resizing FileSystemResizePending"
  })
  void aLocalClaimIsBoundGrownAndReclaimed(String parameters, String grown) {
    claim("data", storageClass("local", "local.davit.io", "parameters: {" + parameters + "}"));
    String handle = bound("data").at("/spec/csi/volumeHandle").asText();
    String files = "find " + controller.home + " -path '*/volumes/*'";
    assertThat(Shell.bash(files)).contains(handle.replaceAll(".*[:/]", ""));
    request("data", "2Gi");
    awaitStatus("data", grown);
    reclaim("data");
    assertThat(Shell.bash(files)).isEmpty();
  }

  @Test
  void aGlusterClaimIsBoundGrownAndReclaimedWithItsInlineKeyKeptOutOfSight() {
    heketi.jobs().hold();
    claim(
        "data",
        storageClass(
            "gluster",
            "glusterfs.davit.io",
            glusterParameters("") + "mountOptions: [log-level=INFO]"));
    eventually(() -> assertThat(heketi.volumes()).hasSize(1));
    assertThat(StoredIntent.configMaps(API, SYSTEM))
        .singleElement()
        .asString()
        .doesNotContain(HeketiStandIn.KEY);
    heketi.jobs().release();
    ObjectNode volume = bound("data");
    assertThat(volume.toString()).doesNotContain(HeketiStandIn.KEY);
    assertThat(Json.texts(volume.at("/spec/mountOptions"))).containsExactly("log-level=INFO");
    assertThat(Meta.annotation(volume, WellKnownNames.PROVISIONED_BY))
        .isEqualTo("glusterfs.davit.io");
    request("data", "2500M");
    awaitStatus("data", "3Gi 2500M -");
    assertThat(heketi.volumes()).singleElement().matches(made -> made.sizeGib() == 3);
  }

  @Test
  void deletingTheClaimOfACopiedVolumeLeavesTheOriginalsData() {
    String className = glusterClass("");
    claim("first", className);
    ObjectNode copy = bound("first");
    String original = Meta.name(copy);
    String name = namespace + "-copy";
    copy.withObjectProperty("metadata")
        .put("name", name)
        .remove(List.of("uid", "resourceVersion", "managedFields"));
    copy.withObjectProperty("spec").remove("claimRef");
    API.create(ApiResource.VOLUME, copy);
    claim("second", className, claim -> claim.withObjectProperty("spec").put("volumeName", name));
    bound("second");

    API.delete(ApiResource.CLAIM, namespace, "second");

    eventually(
        () ->
            assertThat(API.list(ApiResource.EVENT, "default", "", "involvedObject.name=" + name))
                .anyMatch(
                    event -> event.path("message").asText().endsWith("with volume " + original)));
    API.delete(ApiResource.VOLUME, "", name);
    eventually(() -> assertThat(API.find(ApiResource.VOLUME, "", name)).isEmpty());
    assertThat(heketi.volumes()).hasSize(1);
    reclaim("first");
  }

  @Test
  void anAzureClaimIsBoundGrownAndReclaimed() {
    try (AzureStandIn azure = AzureStandIn.start()) {
      Cluster.apply(azure.access(AzureStandIn.Way.RESOURCE_MANAGER).manifests("azure"));
      claim("data", "azure");
      JsonNode secret = bound("data").at("/spec/csi/nodeStageSecretRef");
      assertThat(secret.path("namespace").asText()).isEqualTo(namespace);
      assertThat(get(ApiResource.SECRET, secret.path("name").asText()).path("data")).isNotEmpty();
      request("data", "3Gi");
      awaitStatus("data", "3Gi 3Gi -");
      assertThat(azure.subscription().shares().values())
          .singleElement()
          .matches(share -> share.quotaGib() == 3);
      reclaim("data");
      assertThat(azure.subscription().shares()).isEmpty();
    }
  }

  @Test
  void anInTreeAzureClassIsServedOnlyWhileItsCsiDriverIsAbsent() {
    try (AzureStandIn azure = AzureStandIn.start()) {
      Access access = azure.access(AzureStandIn.Way.RESOURCE_MANAGER);
      create(ApiResource.CSI_DRIVER, "file.csi.azure.com", "spec: {attachRequired: false}");
      // A claim that can make nothing shows when the controller has seen the driver.
      claim(
          "probe",
          storageClass("probe", "kubernetes.io/azure-file", "parameters: {skuName: none}"));
      awaitEvent("probe", "TakeOverIdle.*");
      API.delete(ApiResource.CLAIM, namespace, "probe");
      ObjectNode credentials = ApiResource.SECRET.object(SYSTEM, "azure-cloud-provider");
      API.create(ApiResource.SECRET, credentials.set("stringData", Json.object(access.secret())));
      claim(
          "data",
          storageClass("azure", "kubernetes.io/azure-file", "parameters: {skuName: Standard_LRS}"));
      awaitEvent("data", "TakeOverIdle.*the CSIDriver file.csi.azure.com exists.*");
      assertThat(azure.requests()).isEmpty();
      API.delete(ApiResource.CSI_DRIVER, "", "file.csi.azure.com");
      assertThat(Meta.annotation(bound("data"), "kubernetes.io/createdby"))
          .isEqualTo("azure-file-dynamic-provisioner");
      reclaim("data");
      assertThat(azure.subscription().shares()).isEmpty();
    }
  }

  @Test
  void anIscsiClaimIsBoundAttachedGrownDetachedAndReclaimed() throws IOException {
    String initiator = "iqn.2030-01.test.lab:node1";
    String volume = claim("data", iscsiClass());
    bound("data");
    String targets =
        Archive.ROOT.resolve("lab/servers/tgt.sh") + " exec tgtadm --mode target --op show";
    assertThat(Shell.bash(targets)).contains("Size: 1074 MB").doesNotContain(initiator);

    // The controller manager keeps no attachment that it did not ask for, so a pod must.
    create(
        ApiResource.CSI_NODE,
        "node1",
        "spec: {drivers: [{name: iscsi.davit.io, nodeID: 'node1/" + initiator + "'}]}");
    node("node1");
    pod("user", "data");
    eventually(
        () ->
            assertThat(API.list(ApiResource.ATTACHMENT, ""))
                .singleElement()
                .matches(one -> one.at("/status/attached").asBoolean()));
    assertThat(Shell.bash(targets)).contains(initiator);
    assertThat(Meta.finalizers(get(ApiResource.VOLUME, volume)))
        .contains(WellKnownNames.ATTACH_FINALIZER);

    API.delete(ApiResource.POD, namespace, "user");
    eventually(() -> assertThat(API.list(ApiResource.ATTACHMENT, "")).isEmpty());
    assertThat(Shell.bash(targets)).doesNotContain(initiator);
    // With no kubelet the node is never Ready, so it is fenced. That holds up no later step.
    assertThat(Meta.annotation(get(ApiResource.VOLUME, volume), WellKnownNames.FENCED))
        .contains("node1/" + initiator);
    request("data", "2Gi");
    awaitStatus("data", "1Gi 2Gi NodeResizePending Resizing FileSystemResizePending");
    assertThat(Shell.bash(targets)).contains("Size: 2147 MB");
    reclaim("data");
    assertThat(Shell.bash(targets)).doesNotContain("Backing store path: /");
    API.delete(ApiResource.NODE, "", "node1");
  }

  private void node(String name) {
    ObjectNode node =
        ApiResource.NODE
            .object("", name)
            .setAll(yaml("status: {allocatable: {pods: '9', cpu: '1', memory: 1Gi}}"));
    node.withObject("/metadata/labels").put("kubernetes.io/hostname", name);
    node.withObject("/metadata/annotations")
        .put("volumes.kubernetes.io/controller-managed-attach-detach", "true");
    API.create(ApiResource.NODE, node);
  }

  @Test
  void aDelayedClaimWaitsForTheSchedulerAndGetsItsNode() {
    // Without it Kubernetes makes an attachment, which outlives the node by six minutes.
    create(ApiResource.CSI_DRIVER, "local.davit.io", "spec: {attachRequired: false}");
    claim(
        "data",
        storageClass("delayed", "local.davit.io", "volumeBindingMode: WaitForFirstConsumer"));
    remains(() -> assertThat(API.list(ApiResource.VOLUME, "")).isEmpty());
    node("node2");
    pod("user", "data");
    assertThat(PersistentVolumes.readCsi(bound("data")).node()).contains("node2");
    eventually(
        () ->
            assertThat(get(ApiResource.POD, "user").at("/spec/nodeName").asText())
                .isEqualTo("node2"));
    API.delete(ApiResource.POD, namespace, "user");
    API.delete(ApiResource.NODE, "", "node2");
  }

  @Test
  void theSchedulerHoldsBackAClaimThatFitsNowhere() {
    API.delete(ApiResource.CSI_DRIVER, "", "local.davit.io");
    create(ApiResource.CSI_DRIVER, "local.davit.io", "spec: {attachRequired: false}");
    String limited =
        storageClass(
            "limited",
            "local.davit.io",
            "volumeBindingMode: WaitForFirstConsumer\nparameters: {overcommit: '1'}");
    eventually(
        () ->
            assertThat(get(ApiResource.CSI_DRIVER, "local.davit.io").at("/spec/storageCapacity"))
                .hasToString("true"));
    node("node3");
    claim(
        "huge",
        limited,
        claim -> claim.withObject("/spec/resources/requests").put("storage", "1Pi"));
    pod("waits", "huge");
    claim("small", limited);
    pod("runs", "small");

    bound("small");
    eventually(
        () ->
            assertThat(get(ApiResource.POD, "waits").at("/status/conditions/0/message").asText())
                .contains("did not have enough free storage"));
    awaitEvent("huge", "NoRoom x1: .* no room for 1Pi: the largest room on offer is \\d+.i?");
    assertThat(events("huge")).hasSize(1);

    API.delete(ApiResource.CSI_DRIVER, "", "local.davit.io");
    eventually(() -> assertThat(API.list(ApiResource.CAPACITY, SYSTEM)).isEmpty());
    API.delete(ApiResource.NODE, "", "node3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"defaults", "all-parameters"})
  void aRecordedInTreeClassYieldsTheRecordedObjects(String sample) throws IOException {
    String[] nodes = {"10.99.0.11", "10.99.0.12", "10.99.0.13"};
    HeketiStandIn.Builder settings =
        HeketiStandIn.builder()
            .address("127.0.0.1", 8081)
            .cluster("a".repeat(32), 1000, nodes)
            .cluster("b".repeat(32), 1000, nodes);
    try (HeketiStandIn recordedHeketi =
        (sample.equals("defaults") ? settings.withoutAuthentication() : settings).start()) {
      Cluster.apply(
          "---\n{apiVersion: v1, kind: Secret, metadata: {name: heketi, namespace: default}, type: kubernetes.io/glusterfs, stringData: {key: %s}}"
              .formatted(HeketiStandIn.KEY));
      ObjectNode storageClass = recorded(sample, "storageclass", "");
      storageClass.withObjectProperty("metadata").retain("name");
      API.create(ApiResource.CLASS, storageClass);
      ObjectNode wanted =
          recorded(sample, "pvc", "").withObjectProperty("spec").without("volumeName");
      String uid =
          claim(sample, sample, claim -> claim.set("spec", wanted)).substring("pvc-".length());
      ObjectNode volume = bound(sample);

      ObjectNode expected = recorded(sample, "pv", uid);
      Map<String, String> annotations = new VolumeObject(expected).annotations();
      annotations.keySet().removeIf(key -> key.startsWith("pv.kubernetes.io/"));
      annotations.put(
          "gluster.kubernetes.io/heketi-volume-id", recordedHeketi.volumes().get(0).id());
      assertThat(new VolumeObject(volume).annotations()).containsAllEntriesOf(annotations);
      for (String field : List.of("accessModes", "mountOptions", "persistentVolumeReclaimPolicy")) {
        assertThat(volume.path("spec").path(field))
            .as(field)
            .isEqualTo(expected.path("spec").path(field));
      }
      for (ApiResource kind : List.of(ApiResource.ENDPOINTS, ApiResource.SERVICE)) {
        ObjectNode original = recorded(sample, kind.toString().toLowerCase(Locale.ROOT), uid);
        assertThat(comparable(get(kind, Meta.name(original)))).isEqualTo(comparable(original));
      }
      reclaim(sample);
      assertThat(recordedHeketi.volumes()).isEmpty();
      assertThat(API.list(ApiResource.ENDPOINTS, namespace)).isEmpty();
      assertThat(API.list(ApiResource.SERVICE, namespace)).isEmpty();
    }
  }

  /** Reads what Kubernetes 1.25.3 made, with another claim's UID in its names. */
  private static ObjectNode recorded(String sample, String file, String uid) throws IOException {
    try (InputStream in =
        LifecycleTest.class.getResourceAsStream(
            "/in-tree-glusterfs/" + sample + "/" + file + ".yaml")) {
      return yaml(
          new String(requireNonNull(in).readAllBytes(), UTF_8)
              .replaceAll("\\w{8}(-\\w{4}){3}-\\w{12}", uid));
    }
  }

  private static ObjectNode comparable(ObjectNode object) {
    object.withObjectProperty("metadata").retain("name", "labels");
    object.withObjectProperty("spec").remove(List.of("clusterIP", "clusterIPs"));
    return object;
  }

  @Test
  void aVolumeIsDeletedWithoutItsClassOrWithOneNamedOnlyByTheBetaAnnotation() {
    String className = glusterClass("");
    claim("field", className);
    claim(
        "beta",
        className,
        claim -> {
          claim.withObjectProperty("spec").remove("storageClassName");
          claim
              .withObject("/metadata/annotations")
              .put("volume.beta.kubernetes.io/storage-class", className);
        });
    bound("field");
    patch(
        ApiResource.VOLUME,
        Meta.name(bound("beta")),
        "metadata: {annotations: {volume.beta.kubernetes.io/storage-class: "
            + className
            + "}}\nspec: {storageClassName: null}");
    assertThat(heketi.volumes()).hasSize(2);
    API.delete(ApiResource.CLASS, "", className);
    API.delete(ApiResource.CLAIM, namespace, "field");
    reclaim("beta");
  }

  @ParameterizedTest
  @CsvSource({"Delete,0", "Retain,1"})
  void aVolumeObjectDeletedBeforeItsClaimFollowsItsPolicy(String policy, int left) {
    try (HeketiStandIn own = HeketiStandIn.builder().withoutAuthentication().start()) {
      String fields = "reclaimPolicy: %s\nparameters: {resturl: '%s'}".formatted(policy, own.url());
      String volume = claim("data", storageClass("gluster", "glusterfs.davit.io", fields));
      bound("data");
      API.delete(ApiResource.VOLUME, "", volume);
      remains(() -> assertThat(own.volumes()).hasSize(1));
      reclaim("data");
      assertThat(own.volumes()).hasSize(left);
    }
  }
}
