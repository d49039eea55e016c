package io.davit.core.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.internal.audit.AlbumPlugin;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.support.SnapshotJson;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What an audit and an explanation make of a cluster's snapshots. */
class ClusterSnapshotsTest extends ClusterFixture {
  private static final String DRIVER = "album.davit.io";
  private static final Volume SOURCE = Volume.builder(DRIVER).handle("v1:data").build();

  private final AlbumPlugin.Album album = new AlbumPlugin.Album();

  @BeforeEach
  void addClass() {
    server.hasSnapshotKinds = true;
    create(ApiResource.CLASS, "{'metadata': {'name': 'fast'}, 'provisioner': 'album.davit.io'}");
  }

  @Test
  void anAuditComparesContentsWithTheBackEnd() {
    List.of("kept", "imported", "leaked").forEach(name -> album.snapshots.put(name, true));
    album.snapshots.put("snapshot-begun", false);
    addContent("kept", DRIVER, true);
    addContent("lost", DRIVER, true);
    addContent("imported", DRIVER, false);
    addContent("unknown", DRIVER, false);
    addContent("anothers", "ebs.csi.aws.com", false);
    // Its content has been removed by force, and the controller has yet to clean up.
    new ClusterApi(admin)
        .create(
            ApiResource.CONFIG_MAP,
            new StoredSnapshotIntent("snapshot-begun", "gone", "shop/slow", SOURCE, Map.of(), true)
                .toConfigMap("davit-system"));

    AuditReport report = cluster.audit(runtime());

    assertThat(lines(report))
        .containsExactly(
            "missing snapshot shop/lost",
            "unreferenced snapshot leaked",
            "undecided snapshot snapshot-begun",
            "unchecked snapshot shop/unknown");
    assertThat(report.confirmedSnapshots()).isEqualTo(2);
    assertThat(server.requests("(?!GET).*")).isEmpty();
  }

  @Test
  void aMissingRightIsNamedUnlessTheClusterLacksTheKinds() {
    addClaim("data", "");
    server.refuse("GET volumesnapshot.*", 403, Integer.MAX_VALUE);
    server.hasSnapshotKinds = false;
    assertThat(lines(cluster.audit(runtime()))).isEmpty();
    assertThat(explain("data").toString()).doesNotContain("snapshot");

    server.hasSnapshotKinds = true;
    album.snapshots.put("kept", true);
    AuditReport report = cluster.audit(runtime());

    assertThat(lines(report))
        .containsExactly("unreachable VolumeSnapshotContents", "undecided snapshot kept");
    assertThat(report.findings().get(0).detail())
        .endsWith("list volumesnapshotcontents.snapshot.storage.k8s.io");
    assertThat(explain("data").toString()).contains("list volumesnapshots.snapshot.storage.k8s.io");
  }

  @Test
  void aClaimThatWaitsForItsSourceSaysWhy() {
    String from =
        ", 'dataSource': {'apiGroup': 'snapshot.storage.k8s.io', 'kind': 'VolumeSnapshot', 'name': '%s'}";
    addClaim("data", "");
    addClaim("clone", ", 'dataSource': {'kind': 'PersistentVolumeClaim', 'name': 'data'}");
    List.of("absent", "slow", "ready").forEach(name -> addClaim(name, from.formatted(name)));
    addSnapshot("slow", "{'readyToUse': false, 'error': {'message': 'no room'}}");
    addSnapshot("ready", "{'readyToUse': true}");

    assertThat(List.of("clone", "absent", "slow", "ready"))
        .map(name -> explain(name).lines().get(1))
        .containsExactly(
            "it waits for its source: claim shop/data is Pending",
            "it waits for its source: there is no snapshot shop/absent",
            "it waits for its source: snapshot shop/slow is not ready yet: no room",
            "class fast asks album.davit.io for a copy of snapshot shop/ready");
    assertThat(explain("data").snapshots()).map(ObjectRef::name).containsExactly("ready", "slow");
  }

  @Override
  DavitBuilder runtime() {
    return album.install(super.runtime());
  }

  private ClaimExplanation explain(String claim) {
    return cluster.explain(runtime(), ObjectRef.of("shop", claim));
  }

  private void addClaim(String name, String moreSpec) {
    create(
        ApiResource.CLAIM,
        """
        {'metadata': {'namespace': 'shop', 'name': '%s'}, 'status': {'phase': 'Pending'},
         'spec': {'storageClassName': 'fast', 'accessModes': ['ReadWriteOnce'],
           'resources': {'requests': {'storage': '1Gi'}} %s}}
        """
            .formatted(name, moreSpec));
  }

  private void addSnapshot(String name, String status) {
    create(
        ApiResource.SNAPSHOT,
        """
        {'metadata': {'namespace': 'shop', 'name': '%s'},
         'spec': {'source': {'persistentVolumeClaimName': 'data'}}, 'status': %s}
        """
            .formatted(name, status));
  }

  private void addContent(String name, String driver, boolean recorded) {
    ObjectNode content = ApiResource.SNAPSHOT_CONTENT.object("", name);
    ObjectNode spec = content.putObject("spec").put("driver", driver);
    spec.putObject("source").put("snapshotHandle", "s1:" + name);
    spec.putObject("volumeSnapshotRef").put("namespace", "shop").put("name", name);
    if (recorded) {
      Snapshot snapshot = Snapshot.builder("s1:" + name, SOURCE, Instant.EPOCH).build();
      content
          .withObject("/metadata/annotations")
          .put(SnapshotContentObject.RECORD, SnapshotJson.write(snapshot).toString());
    }
    new ClusterApi(admin).create(ApiResource.SNAPSHOT_CONTENT, content);
  }

  private static List<String> lines(AuditReport report) {
    return report.findings().stream().map(one -> one.verdict() + " " + one.name()).toList();
  }
}
