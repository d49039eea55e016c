package io.davit.lab.controller;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SnapshotSupport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Snapshots, restores and clones of directories of {@code local}, with real files in them. */
class SnapshotsTest extends SnapshotFixture {
  private static SnapshotSupport support;
  private static Replica controller;

  private String plain;
  private String deleting;

  @BeforeAll
  static void start() {
    support = SnapshotSupport.install();
    controller = new Replica().ready();
  }

  @AfterAll
  static void stop() {
    try (Replica stopping = controller) {
      assertThat(stopping.log()).doesNotContain("ERROR", "forbidden");
    } finally {
      support.close();
    }
  }

  @BeforeEach
  void makeSource() throws IOException {
    plain = storageClass("plain", LOCAL, "");
    deleting = snapshotClass(LOCAL, "Delete");
    claim("data", plain);
    Files.writeString(fileOf("data"), "first");
  }

  @AfterEach
  void noFileIsLeft() {
    deleteSnapshots();
    eventually(() -> assertThat(copiesOfTheFile()).isEmpty());
  }

  private Path fileOf(String claim) {
    String volume = Meta.name(bound(claim));
    String folder =
        Shell.bash("find %s -path '*/volumes/%s/data'".formatted(controller.home, volume));
    assertThat(folder).isNotEmpty();
    return Path.of(folder, "file");
  }

  private static List<String> copiesOfTheFile() {
    return Shell.run("find", controller.home.toString(), "-name", "file").out().lines().toList();
  }

  @Test
  void copiesHoldTheirMomentAndASnapshotOutlivesItsSource() throws IOException {
    snapshot("nightly", "data", deleting);
    ready("nightly");
    Files.writeString(fileOf("data"), "second");

    claim("clone", storageClass("other", LOCAL, ""), with(fromClaim("data")));
    assertThat(fileOf("clone")).hasContent("second");
    Path source = fileOf("data");
    deleteAndWait(CLAIM, "data");
    eventually(() -> assertThat(source).doesNotExist());
    claim(
        "restored", plain, with(fromSnapshot("nightly") + "resources: {requests: {storage: 2Gi}}"));

    assertThat(fileOf("restored")).hasContent("first");
    assertThat(bound("restored").at("/spec/capacity/storage").asText()).isEqualTo("2Gi");
    assertThat(new SnapshotObject(get(SNAPSHOT, "nightly")).restoreSizeBytes())
        .isEqualTo(Sizes.GIB);
    deleteAndWait(SNAPSHOT, "nightly");
    assertThat(copiesOfTheFile()).hasSize(2);
  }

  @Test
  void aRetainedSnapshotIsImportedByItsHandleAndTheLastContentDeletesIt() {
    snapshot("nightly", "data", snapshotClass(LOCAL, "Retain"));
    SnapshotContentObject original = ready("nightly");
    String handle = original.handle().orElseThrow();
    deleteAndWait(SNAPSHOT, "nightly");
    deleteAndWait(SNAPSHOT_CONTENT, original.name());

    importSnapshot("backup", LOCAL, handle);
    ready("backup");
    importSnapshot("twin", LOCAL, handle);
    ready("twin");
    deleteAndWait(SNAPSHOT, "backup");
    claim("restored", plain, with(fromSnapshot("twin")));

    assertThat(fileOf("restored")).hasContent("first");
    assertThat(copiesOfTheFile()).hasSize(3);
    deleteAndWait(SNAPSHOT, "twin");
    assertThat(copiesOfTheFile()).hasSize(2);
  }

  /** It takes iSCSI, since a cluster's audit cannot see the controller's own disk. */
  @Test
  void anAuditConfirmsASnapshotAndFindsItOnceItsContentHasGone() throws IOException {
    String driver = "iscsi.davit.io";
    claim("disk", iscsiClass());
    bound("disk");
    snapshot("nightly", "disk", snapshotClass(driver, "Retain"));
    SnapshotContentObject content = ready("nightly");
    String handle = content.handle().orElseThrow();
    String recorded = audit().ok();

    deleteAndWait(SNAPSHOT, "nightly");
    deleteAndWait(SNAPSHOT_CONTENT, content.name());
    Shell.Result orphaned = audit();
    importSnapshot("backup", driver, handle);
    ready("backup");
    String imported = audit().ok();
    deleteAndWait(SNAPSHOT, "backup");

    assertThat(List.of(recorded, imported))
        .allSatisfy(out -> assertThat(out).contains("clean: 1 confirmed, 1 snapshot confirmed"));
    orphaned.failed(1);
    assertThat(orphaned.out())
        .containsPattern("unreferenced +iscsi +snapshot \\S+ +" + Pattern.quote(handle));
    assertThat(audit().ok()).doesNotContain("snapshot");
  }

  private static Shell.Result audit() {
    return Replica.DAVIT.run("audit", "--kubeconfig", Cluster.ADMIN_KUBECONFIG.toString());
  }

  @Test
  void aVolumesHandleImportsNothingAndDeletesNothing() {
    importSnapshot("volume", LOCAL, bound("data").at("/spec/csi/volumeHandle").asText());

    awaitError("volume", "not of a snapshot");
    deleteAndWait(SNAPSHOT, "volume");

    assertThat(fileOf("data")).hasContent("first");
  }

  @Test
  void aDirectoryIsCopiedOnlyOnceItsPodHasGone() {
    create(
        ApiResource.POD,
        "web",
        """
        spec:
          nodeName: somewhere
          containers: [{name: main, image: none}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
        """);

    snapshot("nightly", "data", deleting);
    awaitError("nightly", "used by the pod " + namespace + "/web");
    assertThat(copiesOfTheFile()).hasSize(1);
    Cluster.kubectl("-n", namespace, "delete", "pod", "web", "--force").ok();

    ready("nightly");
    assertThat(get(SNAPSHOT, "nightly").path("status").has("error")).isFalse();
  }

  @Test
  void badSourcesGetTheirCauseAndNoVolume() {
    snapshot("nightly", "data", deleting);
    String content = ready("nightly").name();
    // A tenant's snapshot that names another's content, with a status that no controller gave it.
    create(
        SNAPSHOT, "forged", "spec: {source: {volumeSnapshotContentName: %s}}".formatted(content));
    String status = "status: {readyToUse: true, boundVolumeSnapshotContentName: " + content + "}";
    Cluster.kubectl(
            "patch",
            "volumesnapshot/forged",
            "--namespace=" + namespace,
            "--subresource=status",
            "--type=merge",
            "--patch=" + status)
        .ok();
    claim("going", plain);
    bound("going");
    patch(CLAIM, "going", "metadata: {finalizers: [example.com/other]}");
    API.delete(CLAIM, namespace, "going");

    claim("small", plain, with(fromSnapshot("nightly") + "resources: {requests: {storage: 1Mi}}"));
    claim("block", plain, with(fromClaim("data") + "volumeMode: Block"));
    claim("afar", plain, with(fromClaim("data").replace("}", ", namespace: default}")));
    claim("thief", plain, with(fromSnapshot("forged")));
    claim("late", plain, with(fromClaim("going")));
    claim("unable", glusterClass(""), with(fromSnapshot("nightly")));

    Map.of(
            "small", "has 1Gi, so its copy cannot have only 1Mi",
            "block", "its copy cannot have Block",
            "afar", "cannot copy from the namespace default",
            "thief", "bound to another snapshot",
            "late", "is being deleted",
            "unable", "glusterfs.* restore")
        .forEach((claim, cause) -> awaitEvent(claim, "ProvisioningFailed.*" + cause + ".*"));
    assertThat(API.list(ApiResource.VOLUME, "")).hasSize(2);
    assertThat(intents()).isEmpty();
    assertThat(Meta.finalizers(get(SNAPSHOT, "nightly")))
        .noneMatch(name -> name.startsWith("provisioner."));
    patch(CLAIM, "going", "metadata: {finalizers: []}");
  }
}
