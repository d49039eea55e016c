package io.davit.lab.migrate134;

import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.call;
import static io.davit.lab.migration.Stranded.json;
import static io.davit.lab.migration.Stranded.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.migration.KubernetesMigrationApi;
import io.davit.core.internal.objects.Json;
import io.davit.lab.migration.Stranded;
import io.davit.lab.migration.Stranded.Pair;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the real API server's rights, admission and validation make of a migration. */
class ObstaclesTest {
  private static final AtomicInteger COUNT = new AtomicInteger();

  private final HeketiStandIn heketi = HeketiStandIn.builder().start();
  private final String name = "obstacle" + COUNT.incrementAndGet();
  private Pair pair;

  @BeforeEach
  void carryOver() {
    Stranded.addClass(name, heketi);
    pair = Stranded.carryOver(name, heketi, "data", 1).get(0);
    soon("Kubernetes to finish with it")
        .until(() -> Meta.finalizers(pair.volume().json()).size() == 2);
  }

  @AfterEach
  void stop() {
    API.delete(ApiResource.CLASS, "", name);
    heketi.close();
  }

  private Shell.Result apply(Path kubeconfig) {
    return Stranded.callAs(kubeconfig, "migrate", "--apply", "-n", name);
  }

  private void assertSkipped(Path kubeconfig, String reason) {
    JsonNode before = pair.volume().json();
    Shell.Result result = apply(kubeconfig);
    assertThat(result.failed(1)).contains("skipped");
    assertThat(result.out()).contains(reason);
    assertThat(pair.volume().json()).isEqualTo(before);
  }

  @Test
  void theGuidesRoleIsEnoughAndOneRightLessTouchesNothing() throws IOException {
    String guide = Files.readString(Archive.ROOT.resolve("docs/migrate.md"));
    int start = guide.indexOf("```yaml\n", guide.indexOf("## Rights")) + "```yaml\n".length();
    String roles = guide.substring(start, guide.indexOf("```", start));
    Stranded.startController();
    Cluster.apply(
        roles.replace("[get, list, create, update, delete]", "[get, list, update, delete]"));
    String account = "--serviceaccount=" + name + ":operator";
    Cluster.kubectl("-n", name, "create", "serviceaccount", "operator").ok();
    Cluster.kubectl("create", "clusterrolebinding", name, "--clusterrole=davit-migrate", account)
        .ok();
    Cluster.kubectl(
            "-n", Stranded.OWN, "create", "rolebinding", name, "--role=davit-migrate", account)
        .ok();
    Path kubeconfig = Cluster.kubeconfigFor(name, "operator");
    assertSkipped(kubeconfig, "you lack the rights to create persistentvolumes");

    Cluster.apply(roles);

    soon("the new rights")
        .until(() -> Stranded.callAs(kubeconfig, "migrate", "-n", name).ok().contains("1 ready"));
    assertThat(apply(kubeconfig).ok()).contains("1 migrated").doesNotContain("unchecked");
    assertThat(Stranded.callAs(kubeconfig, "migrate", "--rollback", "--force", "-n", name).ok())
        .contains("1 restored");
  }

  @Test
  void aPolicyAgainstTheReplacementIsMetBeforeTheOriginalGoes() {
    Cluster.apply(
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: %1$s}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [persistentvolumes]}]
          validations:
            - {expression: "object.spec.?storageClassName.orValue('') != '%1$s'", message: this class is frozen}
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: %1$s}
        spec: {policyName: %1$s, validationActions: [Deny]}
        """
            .formatted(name));
    ObjectNode twin = (ObjectNode) pair.volume().json();
    twin.putObject("metadata").put("name", pair.volumeName());
    soon("the policy to hold")
        .until(
            () ->
                catchThrowable(
                        () -> new KubernetesMigrationApi(Cluster.CLIENT).rehearseCreate(twin))
                    != null);

    assertSkipped(Cluster.ADMIN_KUBECONFIG, "this class is frozen");
  }

  @Test
  void aVolumeWithoutEndpointsIsLeftAlone() {
    API.delete(
        ApiResource.ENDPOINTS, name, pair.volume().spec().at("/glusterfs/endpoints").asText());

    assertSkipped(Cluster.ADMIN_KUBECONFIG, "Endpoints");
  }

  @Test
  void aVolumeWhoseHeketiIsDownMigratesWithItsOldMountOptions() {
    heketi.close();
    API.patch(
        ApiResource.VOLUME,
        pair.volume().json(),
        json("{'metadata': {'annotations': {'volume.beta.kubernetes.io/mount-options': 'acl'}}}"));

    assertThat(apply(Cluster.ADMIN_KUBECONFIG).ok()).contains("1 migrated", "Notes:", "Heketi");

    assertThat(Json.texts(pair.volume().spec().path("mountOptions"))).containsExactly("acl");
    assertThat(pair.volume().spec().at("/csi/volumeAttributes/resturl").asText())
        .startsWith("http://127.0.0.1");
  }

  @Test
  void aKeyWrittenInTheClassReachesOnlyASecret() {
    API.delete(ApiResource.CLASS, "", name);
    API.create(
        ApiResource.CLASS,
        json(
            """
            {'apiVersion': 'storage.k8s.io/v1', 'kind': 'StorageClass', 'metadata': {'name': '%s'},
             'provisioner': 'kubernetes.io/glusterfs',
             'parameters': {'resturl': '%s', 'restuser': 'admin', 'restuserkey': '%s'}}
            """,
            name, heketi.url(), HeketiStandIn.KEY));
    Stranded.startController();

    String printed = call("migrate", "--class", name, "-o", "yaml").ok();
    assertThat(printed).contains("kind: StorageClass", "kind: PersistentVolume");
    assertThat(API.list(ApiResource.SECRET, Stranded.OWN))
        .noneMatch(secret -> Meta.name(secret).startsWith("davit-class-" + name));
    printed += call("migrate", "--class", name, "--apply", "-o", "json").ok();

    assertThat(printed + pair.volume().json() + API.list(ApiResource.CONFIG_MAP, Stranded.OWN))
        .doesNotContain(HeketiStandIn.KEY);
    pair.release();
    soon("the controller to use that key").until(() -> heketi.volumes().isEmpty());
  }

  @Test
  void aDeleteIsRefusedOnceTheVolumeHasChanged() {
    ObjectNode stale = (ObjectNode) pair.volume().json();
    API.patch(ApiResource.VOLUME, stale, json("{'metadata': {'labels': {'changed': 'since'}}}"));

    assertThatThrownBy(
            () -> new KubernetesMigrationApi(Cluster.CLIENT).delete(ApiResource.VOLUME, stale))
        .isInstanceOf(ClusterApi.Conflict.class);
    assertThat(pair.volume().isBeingDeleted()).isFalse();
  }
}
