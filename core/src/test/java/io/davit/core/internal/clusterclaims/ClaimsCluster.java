package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.FakeApiServer;
import io.davit.core.internal.clustermoves.MoverSettings;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A cluster with a class and a snapshot, in which the test does what Kubernetes would. */
abstract class ClaimsCluster {
  static final ObjectRef DATA = ObjectRef.of("team", "data");

  final FakeApiServer server = new FakeApiServer();
  private final KubernetesClient client = server.client("davit");
  final ClusterApi api = new ClusterApi(client);
  final ClaimContext context =
      new ClaimContext(
          api,
          new MoverSettings("davit", Optional.of("davit"), Optional.empty(), false),
          Duration.ofMinutes(1),
          new ClaimsListener() {});

  ClaimsCluster() throws IOException {}

  @BeforeEach
  void addSnapshot() {
    server.hasSnapshotKinds = true;
    create(ApiResource.CLASS, "fast", "{'provisioner':'ours'}");
    create(
        ApiResource.SNAPSHOT,
        "monday",
        """
        {'spec':{'source':{'persistentVolumeClaimName':'data'}},
         'status':{'readyToUse':true,'restoreSize':'1Gi','boundVolumeSnapshotContentName':'c'}}
        """);
    patch(ApiResource.SNAPSHOT, "monday", madeIn("2020"));
    create(
        ApiResource.SNAPSHOT_CONTENT,
        "c",
        "{'spec':{'driver':'ours','volumeSnapshotRef':{'namespace':'team','name':'monday'}}}");
  }

  @AfterEach
  void stop() {
    client.close();
    server.close();
  }

  void addFreeVolume(String claimRef) {
    create(
        ApiResource.VOLUME,
        "free",
        """
        {'spec':{'capacity':{'storage':'1Gi'},'accessModes':['ReadWriteOnce'],'claimRef':%s,
          'storageClassName':'fast'},'status':{'phase':'Available'}}
        """
            .formatted(claimRef));
  }

  /** Adds a claim of 2021 with a volume of the same name and year. */
  void addBoundClaim(String name, String driver) {
    create(
        ApiResource.CLAIM,
        name,
        """
        {'spec':{'storageClassName':'fast','volumeName':'%s','accessModes':['ReadWriteOnce'],
          'resources':{'requests':{'storage':'1Gi'}}},
         'status':{'phase':'Bound','capacity':{'storage':'1Gi'}}}
        """
            .formatted(name));
    create(
        ApiResource.VOLUME,
        name,
        """
        {'spec':{'capacity':{'storage':'1Gi'},'storageClassName':'fast',
          'csi':{'driver':'%s','volumeHandle':'h'},'claimRef':{'uid':'%s'}}}
        """
            .formatted(driver, context.lookup().claim(ObjectRef.of("team", name)).uid()));
    patch(ApiResource.CLAIM, name, madeIn("2021"));
    patch(ApiResource.VOLUME, name, madeIn("2021"));
  }

  static String madeIn(String year) {
    return "{'metadata':{'creationTimestamp':'%s-01-01T00:00:00Z'}}".formatted(year);
  }

  void create(ApiResource kind, String name, String fields) {
    api.create(kind, kind.object("team", name).setAll(json(fields)));
  }

  void patch(ApiResource kind, String name, String fields) {
    api.patch(kind, kind.object("team", name), json(fields));
  }

  private static ObjectNode json(String text) {
    return Json.parse(text.replace('\'', '"'));
  }
}
