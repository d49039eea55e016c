package io.davit.lab.migrate125;

import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.call;
import static io.davit.lab.migration.Stranded.soon;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.lab.migration.Pod;
import io.davit.lab.migration.Stranded;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.standin.heketi.HeketiStandIn;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** An operator on 1.25, from the in-tree provisioner's volume to a cluster that can be upgraded. */
class BeforeUpgradeTest {
  private static final String SHOP = "shop";
  private static final String OWNERS =
      "cd /data; stat -c '%n %u %g %a' . private private/key shared count";

  /** Any failed write ends it, and it keeps one file open throughout. */
  private static final String WRITER =
      """
      cd /data; mkdir -m 700 private; echo secret > private/key; chmod 600 private/key
      echo open > shared; chmod 644 shared
      exec 3>> held; i=0
      while :; do i=$((i + 1)); echo $i >&3; echo $i >> count; sleep 0.1; done
      """;

  private final HeketiStandIn heketi = HeketiStandIn.builder().realGluster().start();

  @AfterEach
  void stop() {
    heketi.close();
  }

  @Test
  void aVolumeMovesUnderItsWriterAndBackAgain() {
    String name = provisionInTree();
    Pod writer = Pod.start(SHOP, "writer", Pod.claim("data"), WRITER).running();
    String owners = writer.exec(OWNERS);
    assertThat(Pod.glusterMounts()).singleElement().asString().contains("kubernetes.io~glusterfs");
    JsonNode original = volume(name);

    assertThat(call("migrate", "--apply").out()).contains("it is used on node1, where the driver");
    assertThat(volume(name)).isEqualTo(original);

    Stranded.startAgent();
    Stranded.startController();
    assertThat(Stranded.run("migrate", "--apply").ok())
        .contains("1 migrated", "shop/writer on node1", "1.26 and later: not yet");
    assertStillWriting(writer);

    Node.NODE1.restartKubelet();
    soon("kubelet to take up the new volume")
        .until(
            () ->
                Pod.glusterMounts().stream()
                    .anyMatch(mount -> mount.contains("kubernetes.io~csi")));
    int written = assertStillWriting(writer);
    writer.remove();
    soon("the writer's mounts to go").until(Pod::glusterMounts, List::isEmpty);

    Pod reader = Pod.idle(SHOP, "reader", "data").running();
    assertThat(Pod.glusterMounts()).isNotEmpty().noneMatch(mount -> mount.contains("~glusterfs"));
    assertThat(reader.exec(OWNERS)).isEqualTo(owners);
    for (String file : List.of("count", "held")) {
      List<Integer> numbers =
          reader.exec("cat /data/" + file).lines().map(Integer::valueOf).toList();
      assertThat(numbers)
          .hasSizeGreaterThanOrEqualTo(written)
          .isEqualTo(IntStream.rangeClosed(1, numbers.size()).boxed().toList());
    }
    assertThat(call("migrate", "--keep-classes").ok()).contains("1.26 and later: yes");
    reader.remove();
    soon("the reader's mounts to go").until(Pod::glusterMounts, List::isEmpty);

    grow("3Gi");
    assertThat(call("migrate", "--rollback", "--name", name).ok()).contains("1 restored");
    assertThat(volume(name).at("/spec/glusterfs")).isEqualTo(original.at("/spec/glusterfs"));
    assertThat(volume(name).at("/spec/capacity/storage").asText()).isEqualTo("3Gi");
    Pod again = Pod.idle(SHOP, "again", "data").running();
    assertThat(again.exec("cat /data/private/key")).isEqualTo("secret");
    again.remove();

    // Kubernetes' own deleter takes it for its own again.
    API.delete(ApiResource.CLAIM, SHOP, "data");
    soon("the volume to be reclaimed")
        .until(() -> API.find(ApiResource.VOLUME, "", name).isEmpty());
    assertThat(heketi.volumes()).isEmpty();
  }

  /** Kubernetes' own Heketi client creates and grows a volume through the stand-in. */
  private String provisionInTree() {
    Stranded.addClass(SHOP, heketi);
    Cluster.apply(
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, namespace: shop}
        spec:
          storageClassName: shop
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
        """);
    soon("the claim to bind").until(() -> claim().phase().equals("Bound"));
    grow("2Gi");
    return claim().volumeName().orElseThrow();
  }

  private void grow(String size) {
    API.patch(
        ApiResource.CLAIM,
        claim().json(),
        Stranded.json("{'spec': {'resources': {'requests': {'storage': '%s'}}}}", size));
    soon("the claim to grow")
        .until(() -> claim().json().at("/status/capacity/storage").asText().equals(size));
    assertThat(heketi.volumes().get(0).sizeGib() * Sizes.GIB).isEqualTo(Sizes.parse(size));
  }

  private static int assertStillWriting(Pod writer) {
    Callable<Integer> count = () -> Integer.valueOf(writer.exec("wc -l < /data/count"));
    int before = soon("a count").until(count, lines -> lines > 0);
    int after = soon("more writes").until(count, lines -> lines > before + 40);
    assertThat(writer.phase()).isEqualTo("Running");
    assertThat(writer.json().at("/status/containerStatuses/0/restartCount").asInt(-1)).isZero();
    return after;
  }

  private static ClaimObject claim() {
    return new ClaimObject(API.find(ApiResource.CLAIM, SHOP, "data").orElseThrow());
  }

  private static JsonNode volume(String name) {
    return API.find(ApiResource.VOLUME, "", name).orElseThrow();
  }
}
