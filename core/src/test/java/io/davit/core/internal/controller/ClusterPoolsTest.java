package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.PoolInfo;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.kubernetes.KubernetesCluster;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterPoolsTest extends AgentFixture {
  @Test
  void eachAllowedNodeTellsItsOwnPoolAndOneThatIsDownIsNamed() {
    admin.delete(ApiResource.CLASS, "", ShelfPlugin.DRIVER);
    storageClass("foreign", "{'provisioner':'ebs.csi.aws.com'}");
    storageClass(
        "only-a",
        "{'provisioner':'%s','allowedTopologies':[{'matchLabelExpressions':[{'key':'%s','values':['a']}]}]}"
            .formatted(LOCAL, NodeSegment.KEY));
    try (Davit a = runtimeOn("a").build()) {
      a.provision(VolumeSpec.builder("one", LOCAL).sizeBytes(1000).build());
    }
    assertThat(pools()).allMatch(row -> row.contains("the cluster has no agents")).hasSize(2);

    server.hasNodeCalls = true;
    assertThat(pools()).containsExactly("a [local.davit.io, only-a] 1000", "b [local.davit.io] 0");

    patch(ApiResource.NODE, "b", "{'status':{'conditions':[]}}");
    assertThat(pools())
        .containsExactly(
            "a [local.davit.io, only-a] 1000", "b [local.davit.io] node b is not Ready");
  }

  private List<String> pools() {
    List<PoolInfo> pools =
        KubernetesCluster.of(agentClient).withDavitNamespace("davit").pools(runtime());
    assertThat(pools).extracting(PoolInfo::plugin).doesNotContain("ebs.csi.aws.com");
    return pools.stream()
        .filter(info -> info.plugin().equals("local"))
        .map(
            info ->
                "%s %s %s"
                    .formatted(
                        info.node().orElse("-"),
                        info.classes(),
                        info.pool()
                            .map(pool -> Long.toString(pool.promisedBytes().orElseThrow()))
                            .orElseGet(() -> info.failure().orElseThrow().getMessage())))
        .toList();
  }
}
