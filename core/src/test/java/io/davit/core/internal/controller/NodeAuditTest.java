package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.AuditReport;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.kubernetes.KubernetesCluster;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An audit of what the nodes hold. */
class NodeAuditTest extends AgentFixture {
  @BeforeEach
  void leaveOnlyLocal() {
    for (String other : List.of(ShelfPlugin.DRIVER, "copying", "fast")) {
      admin.delete(ApiResource.CLASS, "", other);
    }
    server.hasNodeCalls = true;
  }

  @Test
  void anAuditAsksEachAgentAndNamesThoseThatItCannot() {
    start();
    String lost = boundOn("a", "lost", LOCAL);
    localSnapshot("nightly", boundOn("b", "whole", LOCAL));
    try (Davit a = runtimeOn("a").build()) {
      a.delete(volume(lost));
      a.provision(VolumeSpec.builder("stray", LOCAL).size("1Gi").build());
    }

    AuditReport report = audit();

    assertThat(report.confirmed()).isEqualTo(1);
    assertThat(report.confirmedSnapshots()).isEqualTo(1);
    assertThat(findings(report))
        .anyMatch(text -> text.startsWith("MISSING " + lost))
        .anyMatch(text -> text.matches("UNREFERENCED stray.*class local.davit.io on node a"));

    patch(ApiResource.NODE, "b", "{'status':{'conditions':[]}}");
    assertThat(findings(audit()))
        .contains("UNREACHABLE class local.davit.io on node b node b is not Ready");
    assertThat(findings(KubernetesCluster.of(agentClient).audit(runtime())))
        .anyMatch(
            text ->
                text.startsWith(
                    "UNREACHABLE class local.davit.io no node was searched: cannot tell where"));
  }

  @Test
  void aNodeWhoseAgentIsAwayIsUnreachableUnlessTheClassLeavesItOut() {
    start();
    boundOn("a", "data", LOCAL);
    stopAgent("b");
    patch(ApiResource.CSI_NODE, "b", "{'spec':{'drivers':[]}}");
    String silent = " class local.davit.io on node b node b has no agent with the driver " + LOCAL;

    assertThat(findings(audit())).containsExactly("UNREACHABLE" + silent);

    patch(
        ApiResource.CLASS,
        LOCAL,
        "{'allowedTopologies':[{'matchLabelExpressions':[{'key':'%s','values':['a']}]}]}"
            .formatted(NodeSegment.KEY));
    assertThat(findings(audit())).containsExactly("UNCHECKED" + silent);
  }

  @Test
  void theSameHandleOnAnotherNodeConfirmsNothing() {
    start();
    String data = boundOn("a", "data", LOCAL);
    try (Davit a = runtimeOn("a").build();
        Davit b = runtimeOn("b").build()) {
      a.delete(volume(data));
      b.provision(VolumeSpec.builder(data, LOCAL).size("1Gi").build());
    }

    AuditReport report = audit();

    assertThat(report.confirmed()).isZero();
    assertThat(findings(report))
        .containsExactly(
            "MISSING " + data + " its back end does not have it",
            "UNDECIDED "
                + data
                + " its record names node a, but it was found through class local.davit.io on node b");
  }

  private AuditReport audit() {
    return KubernetesCluster.of(agentClient).withDavitNamespace("davit").audit(runtime());
  }

  private static List<String> findings(AuditReport report) {
    return report.findings().stream()
        .map(one -> String.join(" ", one.verdict().name(), one.name(), one.detail()))
        .toList();
  }
}
