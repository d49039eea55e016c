package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.kubernetes.KubernetesController;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import io.davit.lab.support.Zips;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that look at a cluster, whose controller is not in the usual namespace. */
class ClusterCommandsTest extends ClusterFixture {
  private static final String OWN = "storage";
  private static KubernetesController controller;
  private static Path viewer;

  @TempDir Path folder;

  /** The viewer has the roles that the docs give. */
  @BeforeAll
  static void startControllerAndAddViewer() throws IOException {
    API.create(ApiResource.NAMESPACE, ApiResource.NAMESPACE.object("", OWN));
    controller =
        KubernetesController.builder(
                Cluster.CLIENT,
                Davit.builder().home(Archive.labState("viewed")).plugins(Archive.PLUGINS))
            .namespace(OWN)
            .start();
    String page = Files.readString(Archive.ROOT.resolve("docs/cluster-view.md"));
    String roles = page.replaceFirst("(?s).*```yaml\n(.*?)```.*", "$1").replace(SYSTEM, OWN);
    Cluster.apply(
        roles
            + """
            ---
            {apiVersion: v1, kind: ServiceAccount, metadata: {name: viewer, namespace: %1$s}}
            ---
            {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: viewer},
             roleRef: {kind: ClusterRole, name: davit-viewer}, subjects: [{kind: ServiceAccount, name: viewer, namespace: %1$s}]}
            ---
            {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: viewer, namespace: %1$s},
             roleRef: {kind: Role, name: davit-viewer}, subjects: [{kind: ServiceAccount, name: viewer, namespace: %1$s}]}
            """
                .formatted(OWN));
    viewer = Cluster.kubeconfigFor(OWN, "viewer");
  }

  @AfterAll
  static void stopController() {
    controller.close();
  }

  private static Shell.Result davit(Path kubeconfig, String words) {
    return InProcess.run(
        List.of(
            "%s --kubeconfig=%s --plugins=%s"
                .formatted(words, kubeconfig, Archive.PLUGINS)
                .split(" ")));
  }

  private static Shell.Result audit() {
    return davit(Cluster.ADMIN_KUBECONFIG, "audit");
  }

  private Shell.Result view(String words) {
    return davit(viewer, words + " --davit-namespace=" + OWN);
  }

  @Test
  void aViewerSeesWhatWorksAndWhatFailsAndNoKey() throws IOException {
    String className = glusterClass("");
    Cluster.apply(
        "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: wrong-key}, provisioner: glusterfs.davit.io, %s}"
            .formatted(glusterParameters("").replace(HeketiStandIn.KEY, "canary-key")));
    claim("data", className);
    claim("refused", "wrong-key");
    String volume = Meta.name(bound("data"));
    awaitEvent("refused", "ProvisioningFailed.*");

    assertThat(view("get claims -n " + namespace).ok())
        .containsPattern("data +Bound +1Gi +- +- +- +unused +10\\S+:\\S+" + volume)
        .containsPattern("refused +Pending .* failing")
        .containsPattern("/refused: provisioning: .*Heketi");
    assertThat(view("explain refused -n " + namespace).ok())
        .containsPattern("is Pending\nprovisioning: failing: .*Heketi")
        .doesNotContain("can provision it");
    assertThat(view("get volumes").ok()).containsPattern(volume + " +Bound .* yes");
    assertThat(view("get classes -o yaml").ok())
        .contains(heketi.url().toString())
        .doesNotContain("canary", HeketiStandIn.KEY);

    Path bundle = folder.resolve("report.zip");
    Shell.Result doctor = view("doctor --bundle " + bundle);
    doctor.failed(1);
    assertThat(doctor.out())
        .containsPattern("leader +ok +the Lease storage/davit-controller")
        .containsPattern("agents +problem +no node has an agent")
        .containsPattern("back ends +problem +class wrong-key")
        .containsPattern("claims +problem +claim \\S+/refused")
        .doesNotContain("class " + className, " unknown ");
    Map<String, String> files = Zips.read(bundle);
    assertThat(files).doesNotContainKey("missing.txt");
    assertThat(files.get("objects/storageclass.jsonl")).contains("wrong-key", "last-applied");
    assertThat(files.toString()).doesNotContain("canary", HeketiStandIn.KEY);

    API.delete(ApiResource.CLAIM, namespace, "refused");
    API.delete(ApiResource.CLASS, "", "wrong-key");
    assertThat(view("audit").ok()).endsWith("clean: 1 confirmed\n");
  }

  @Test
  void aMissingRightOrServerIsNamed() throws IOException {
    Path absent = folder.resolve("absent");
    Files.writeString(
        absent, Files.readString(viewer).replaceFirst("(127\\.0\\.0\\.1):\\d+", "$1:9"));
    Shell.Result down = davit(absent, "doctor");
    assertThat(down.failed(1)).contains("the API server is not available");
    assertThat(down.out()).isEmpty();

    Shell.Result forbidden = view("get secrets -n " + namespace);
    assertThat(forbidden.failed(1)).contains("cannot list resource \"secrets\"");
    assertThat(forbidden.out()).isEmpty();

    // The controller's account may not list events.
    claim("data", "missing");
    Shell.Result partial = davit(KUBECONFIG, "get claims -n " + namespace);
    assertThat(partial.failed(1)).contains("cannot list resource \"events\"");
    assertThat(partial.out()).containsPattern("data +Pending .* unknown");
  }

  @Test
  void kubectlFindsThePluginWhichTakesTheContextsNamespace() {
    Shell.Result result =
        Shell.run(
            "env",
            "PATH=" + Archive.FOLDER + "/bin:" + System.getenv("PATH"),
            "KUBECONFIG=" + viewer,
            Archive.labState("k8s/bin/kubectl").toString(),
            "davit",
            "get",
            "claims");

    assertThat(result.failed(0)).isEqualTo("none found in namespace " + OWN + "\n");
  }

  @Test
  void anAuditNamesACopiedVolumeAndADeletedClass() {
    String className = glusterClass("");
    claim("data", className);
    ObjectNode original = bound("data");
    ObjectNode copy = ApiResource.VOLUME.object("", "copy");
    ObjectNode spec = original.withObjectProperty("spec").deepCopy();
    spec.put("persistentVolumeReclaimPolicy", "Retain").remove("claimRef");
    spec.withObjectProperty("csi").put("driver", "glusterfs");
    API.create(ApiResource.VOLUME, copy.set("spec", spec));

    Shell.Result copied = audit();
    copied.failed(1);
    assertThat(copied.out())
        .containsPattern("duplicate +glusterfs +copy .* volume " + Meta.name(original))
        .containsPattern("duplicate +glusterfs +" + Meta.name(original) + " .* volume copy");

    API.delete(ApiResource.VOLUME, "", "copy");
    eventually(() -> assertThat(API.find(ApiResource.VOLUME, "", "copy")).isEmpty());
    API.delete(ApiResource.CLASS, "", className);
    assertThat(audit().ok()).containsPattern("unchecked +glusterfs +class " + className);
  }
}
