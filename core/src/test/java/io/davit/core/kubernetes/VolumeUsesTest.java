package io.davit.core.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import java.util.Set;
import org.junit.jupiter.api.Test;

class VolumeUsesTest extends ClusterFixture {
  private static final Set<String> DRIVERS = Set.of("ours");

  @Test
  void podsAndAttachmentsAreNamed() {
    addVolume("data", "ours", "Bound");
    addVolume("web-scratch", "ours", "Bound");
    addPod(
        "web",
        "node1",
        "Pending",
        claim("data")
            + ", {'name': 'scratch', 'ephemeral': {}}, {'name': 'keys', 'csi': {'driver': 'ours'}}");
    addAttachment("ours");

    assertThat(cluster.usesOf(DRIVERS))
        .containsExactly(
            "claim shop/data is used by pod shop/web on node node1",
            "claim shop/web-scratch is used by pod shop/web on node node1",
            "inline volume keys is used by pod shop/web on node node1",
            "volume pv-disk is attached to node node2");
  }

  @Test
  void whatNeedsNoUnmountByTheseDriversIsLeftOut() {
    addVolume("data", "ours", "Bound");
    addVolume("foreign", "theirs", "Bound");
    addVolume("renamed", "ours", "Released");
    addPod("ended", "node1", "Succeeded", claim("data"));
    addPod("unplaced", "", "Pending", claim("data"));
    addPod("other", "node1", "Running", claim("foreign") + ", " + claim("renamed"));
    addAttachment("theirs");

    assertThat(cluster.usesOf(DRIVERS)).isEmpty();
  }

  private void addVolume(String claim, String driver, String phase) {
    create(
        ApiResource.VOLUME,
        """
        {'metadata': {'name': 'pv-%1$s'}, 'status': {'phase': '%3$s'},
         'spec': {'csi': {'driver': '%2$s'}, 'claimRef': {'namespace': 'shop', 'name': '%1$s'}}}
        """
            .formatted(claim, driver, phase));
  }

  private void addPod(String name, String node, String phase, String volumes) {
    create(
        ApiResource.POD,
        """
        {'metadata': {'namespace': 'shop', 'name': '%s'},
         'spec': {'nodeName': '%s', 'volumes': [%s]}, 'status': {'phase': '%s'}}
        """
            .formatted(name, node, volumes, phase));
  }

  private void addAttachment(String driver) {
    create(
        ApiResource.ATTACHMENT,
        """
        {'metadata': {'name': 'csi-1'},
         'spec': {'attacher': '%s', 'nodeName': 'node2', 'source': {'persistentVolumeName': 'pv-disk'}}}
        """
            .formatted(driver));
  }

  private static String claim(String name) {
    return "{'name': '%1$s', 'persistentVolumeClaim': {'claimName': '%1$s'}}".formatted(name);
  }
}
