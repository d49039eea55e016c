package io.davit.core.kubernetes;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.claims.Finding;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.HandleLabel;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class KubernetesClusterTest extends ClusterFixture {
  private static final String PROVISIONED = "pvc-0a1b2c3d-0000-4000-8000-000000000000";
  private static final ObjectRef CLAIM = ObjectRef.of("shop", "data");

  @Test
  void aKubeconfigLeadsToItsClusterAndClosingEndsTheClient() throws IOException {
    addVolume("data", "v1:a", "filer");
    Path file =
        Files.writeString(
            folder.resolve("config"),
            """
            clusters: [{name: a, cluster: {server: '%s'}}]
            contexts: [{name: c, context: {cluster: a}}]
            current-context: c
            """
                .formatted(admin.getMasterUrl()));

    KubernetesCluster own = KubernetesCluster.connect(file);
    try (own) {
      assertThat(own.findVolume("data").map(Volume::handle)).contains("v1:a");
    }

    assertThat(own.client().getHttpClient().isClosed()).isTrue();
    assertFails(ErrorKind.INVALID, () -> KubernetesCluster.connect(folder.resolve("absent")))
        .hasMessageContaining("absent");
  }

  @Test
  void theHostsClientIsNotUsedUntilAskedAndStaysOpen() {
    KubernetesCluster.of(client).close();

    assertThat(server.requests(".*")).isEmpty();
    assertThat(cluster.findVolume("none")).isEmpty();
  }

  @Test
  void theStoreKeepsSecretsInTheCluster() {
    SecretData key = SecretData.ofText(Map.of("key", "k"));

    cluster.store().putSecret(CLAIM, key);

    assertThat(admin.secrets().inNamespace("shop").withName("data").get().getData())
        .containsOnlyKeys("key");
  }

  @Test
  void aNameThatLeadsToNoCsiVolumeIsExplained() {
    create(ApiResource.VOLUME, "{'metadata': {'name': 'old'}, 'spec': {'nfs': {'path': '/'}}}");

    assertFails(ErrorKind.UNSUPPORTED, () -> cluster.findVolume("old")).hasMessageContaining("CSI");
    assertFails(ErrorKind.INVALID, () -> cluster.findVolume("../secrets"));
    assertFails(ErrorKind.INVALID, () -> cluster.findVolume(""));
  }

  @Test
  void aHandleThatHoldsItsVolumesNameCostsOneRequest() {
    addVolume(PROVISIONED, "v1:" + PROVISIONED, "filer");

    assertThat(recordOf("v1:" + PROVISIONED, "filer")).contains(PROVISIONED);

    assertThat(server.requests(".*")).containsExactly("GET persistentvolumes/" + PROVISIONED);
  }

  @Test
  void anyOtherHandleIsFoundByItsLabelWithoutPagingThroughAllVolumes() {
    for (int i = 0; i < 250; i++) {
      addVolume("other-" + i, "v1:other-" + i, "filer");
    }
    addVolume("wanted", "v1:a", "filer");
    ClusterApi api = new ClusterApi(admin);
    VolumeObject volume =
        new VolumeObject(api.find(ApiResource.VOLUME, "", "wanted").orElseThrow());
    api.patch(ApiResource.VOLUME, volume.json(), HandleLabel.patchFor(volume).json());

    assertThat(recordOf("v1:a", "filer")).contains("wanted");

    assertThat(server.requests(".*"))
        .containsExactly("GET persistentvolumes", "GET persistentvolumes/wanted");
    assertThat(recordOf("v1:other-249", "filer")).as("one with no label").contains("other-249");
    assertThat(recordOf("v1:b", "filer")).isEmpty();
  }

  @Test
  void ofVolumesWithOneHandleThePreferredIsTakenAndOtherDataIsRefused() {
    addVolume("first", "v1:a", "north");
    addVolume("second", "v1:a", "south");

    assertThat(recordOf("v1:a", "south")).contains("second");
    assertThat(recordOf("v1:a", "north")).contains("first");
    assertFails(ErrorKind.ALREADY_EXISTS, () -> recordOf("v1:a", "west"))
        .hasMessageContainingAll("v1:a", "\"server\"");
  }

  @Test
  void aMissingRightIsNeverAnEmptyOrCleanResult() {
    addClaim("absent");
    server.refuse("GET persistentvolumes.*", 403, Integer.MAX_VALUE);

    assertFails(ErrorKind.DENIED, () -> cluster.findVolume("data"));
    assertFails(ErrorKind.DENIED, () -> recordOf("v1:a", "filer"));
    assertFails(ErrorKind.DENIED, () -> cluster.audit(runtime()));
    assertFails(ErrorKind.DENIED, () -> cluster.explain(runtime(), CLAIM));
  }

  @Test
  void aNodeServesNoCallsFromANamespaceThatWasNotNamed() {
    assertFails(ErrorKind.INVALID, () -> cluster.node("n1").serveCalls(runtime()))
        .hasMessageContaining("withDavitNamespace");
  }

  @Test
  void anAuditFindsWhatTheClustersInstallationHasLeaked() {
    addLocalClass();
    DavitBuilder runtime = runtime();
    assertThat(cluster.audit(runtime).isClean()).isTrue();
    try (Davit controller = cluster.configure(runtime).build();
        Davit other = runtime.build()) {
      controller.provision(VolumeSpec.builder("leaked", "local").build());
      assertThat(other.installationId()).isNotEqualTo(controller.installationId());
    }

    AuditReport report = cluster.audit(runtime);

    assertThat(report.searched()).containsExactly("class fast");
    assertThat(report.findings())
        .map(Finding::verdict)
        .containsExactly(Finding.Verdict.UNREFERENCED);
    assertThat(report.findings()).map(Finding::name).containsExactly("leaked");
    assertThat(server.requests("(?!GET).*")).isEmpty();
    assertFails(ErrorKind.NOT_FOUND, () -> cluster.withDavitNamespace("elsewhere").audit(runtime))
        .hasMessageContaining("no controller has run in the namespace elsewhere");
  }

  @Test
  void aPendingClaimIsExplainedWithItsEvents() {
    addLocalClass();
    addClaim("fast");
    create(
        ApiResource.EVENT,
        """
        {'metadata': {'namespace': 'shop', 'name': 'e'},
         'type': 'Normal', 'reason': 'WaitForFirstConsumer', 'message': 'no pod yet'}
        """);

    ClaimExplanation explanation = cluster.explain(runtime(), CLAIM);

    assertThat(explanation.provisioner()).contains("local.davit.io");
    assertThat(explanation.waitsForConsumer()).isTrue();
    assertThat(explanation.events()).containsExactly("Normal WaitForFirstConsumer: no pod yet");
    assertThat(server.requests("GET namespaces.*")).as("it needs no right to namespaces").isEmpty();
    assertFails(ErrorKind.NOT_FOUND, () -> cluster.explain(runtime(), ObjectRef.of("shop", "x")))
        .hasMessageContaining("no claim shop/x");
  }

  @Test
  void aClaimOfMicrosoftsClassIsExplainedAsThatDrivers() {
    create(
        ApiResource.CLASS, "{'metadata': {'name': 'theirs'}, 'provisioner': 'file.csi.azure.com'}");
    addClaim("theirs");

    ClaimExplanation explanation = cluster.explain(runtime(), CLAIM);

    assertThat(explanation.provisioner()).isEmpty();
    assertThat(explanation.toString())
        .contains("left to the driver file.csi.azure.com", "--take-over");
  }

  @Test
  void aClaimsAnnotationNamesItsSecretInAnExplanationToo() {
    create(
        ApiResource.CLASS,
        """
        {'metadata': {'name': 'fast'}, 'provisioner': 'local.davit.io',
         'parameters': {'csi.storage.k8s.io/secret-namespace': '${pvc.namespace}',
           'csi.storage.k8s.io/secret-name': '${pvc.annotations[\\u0027key\\u0027]}'}}
        """);
    addClaim("fast");
    assertThat(cluster.explain(runtime(), CLAIM).toString()).contains("has no value");

    new ClusterApi(admin)
        .patch(
            ApiResource.CLAIM,
            ApiResource.CLAIM.object("shop", "data"),
            new Patch().annotation("key", "mine").json());

    assertThat(cluster.explain(runtime(), CLAIM).refusal()).isEmpty();
  }

  /** Returns the name of the volume that is found. */
  private Optional<String> recordOf(String handle, String filer) {
    Volume described =
        Volume.builder("share.davit.io").handle(handle).attribute("server", filer).build();
    return cluster
        .recordOf(described, known -> known.attributes().equals(described.attributes()))
        .map(Volume::name);
  }

  private void addVolume(String name, String handle, String filer) {
    create(
        ApiResource.VOLUME,
        """
        {'metadata': {'name': '%s'},
         'spec': {'capacity': {'storage': '1Gi'}, 'accessModes': ['ReadWriteMany'],
           'csi': {'driver': 'share.davit.io', 'volumeHandle': '%s',
             'volumeAttributes': {'server': '%s'}}}}
        """
            .formatted(name, handle, filer));
  }

  private void addLocalClass() {
    create(
        ApiResource.CLASS,
        """
        {'metadata': {'name': 'fast'}, 'provisioner': 'local.davit.io',
         'volumeBindingMode': 'WaitForFirstConsumer'}
        """);
  }

  private void addClaim(String className) {
    create(
        ApiResource.CLAIM,
        """
        {'metadata': {'namespace': 'shop', 'name': 'data'}, 'status': {'phase': 'Pending'},
         'spec': {'storageClassName': '%s', 'accessModes': ['ReadWriteOnce'],
           'resources': {'requests': {'storage': '1Gi'}}}}
        """
            .formatted(className));
  }
}
