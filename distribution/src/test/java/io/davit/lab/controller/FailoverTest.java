package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Controllers that are killed, frozen, cut off and given new plugins while they work. */
class FailoverTest extends ClusterFixture {
  private static final int BURST = 200;

  private final List<Replica> replicas = new ArrayList<>();

  private Replica start() {
    Replica replica = new Replica("--lease-duration=8s", "--no-local");
    replicas.add(replica);
    return replica;
  }

  private Replica leader() {
    eventually(() -> assertThat(replicas).filteredOn(Replica::isLeader).hasSize(1));
    return replicas.stream().filter(Replica::isLeader).findFirst().orElseThrow();
  }

  @AfterEach
  @Override
  void nothingIsLeft() {
    try {
      super.nothingIsLeft();
    } finally {
      replicas.forEach(Replica::close);
    }
  }

  private List<Long> groupIds() {
    return heketi.volumes().stream().map(HeketiVolume::gid).toList();
  }

  @Test
  void aKillBetweenTheBackEndAndTheObjectLeavesNothingOnceTheClaimHasGone() {
    Replica first = start().ready();
    heketi.jobs().hold();
    claim("data", glusterClass(""));
    eventually(() -> assertThat(heketi.jobs().inFlight()).isOne());
    first.kill();
    heketi.jobs().release();
    eventually(
        () -> assertThat(heketi.volumes()).singleElement().matches(volume -> !volume.pending()));
    API.delete(ApiResource.CLAIM, namespace, "data");
    eventually(() -> assertThat(API.list(ApiResource.CLAIM, namespace)).isEmpty());
    assertThat(API.list(ApiResource.VOLUME, "")).isEmpty();
    start();
    awaitNothingLeft();
  }

  @Test
  void aGroupIdIsFreeOnlyWhenItsVolumeIsGone() {
    Replica first = start();
    String className = glusterClass("gidMin: '2000', gidMax: '2002'");
    String doomed = claim("a", className);
    bound("a");
    claim("b", className);
    bound("b");
    first.terminate().ok();
    claim("c", className);
    claim("d", className);
    start();
    eventually(() -> assertThat(groupIds()).containsExactlyInAnyOrder(2000L, 2001L, 2002L));
    eventually(() -> assertThat(API.list(ApiResource.VOLUME, "")).hasSize(3));
    String loser =
        API.find(ApiResource.VOLUME, "", "pvc-" + Meta.uid(get(ApiResource.CLAIM, "c"))).isPresent()
            ? "d"
            : "c";
    awaitEvent(loser, "ProvisioningFailed.*range used up.*");
    API.delete(ApiResource.CLAIM, namespace, loser);

    heketi.inject(Fault.answer("DELETE /volumes/.*", 500, "no").times(Integer.MAX_VALUE));
    API.delete(ApiResource.CLAIM, namespace, "a");
    awaitEvent(doomed, "VolumeFailedDelete.*");
    claim("e", className);
    awaitEvent("e", "ProvisioningFailed.*range used up.*");
    heketi.clearFaults();
    assertThat(Meta.annotation(bound("e"), Volume.GROUP_ID_ANNOTATION)).isEqualTo("2000");
    assertThat(groupIds()).containsExactlyInAnyOrder(2000L, 2001L, 2002L);
  }

  @Test
  void aClaimWaitsForItsPluginsJarWithNoRestart() throws IOException {
    Path plugins = Files.createDirectory(Archive.labState("late-plugins"));
    replicas.add(new Replica("--plugins=" + plugins));
    claim("data", glusterClass(""));
    awaitEvent("data", "ProvisioningFailed.*no plugin serves.*");
    Files.copy(Archive.PLUGINS.resolve("davit-glusterfs.jar"), plugins.resolve("late.jar"));
    bound("data");
  }

  @Test
  void aFrozenLeaderWritesNothingWhenItWakes() {
    start();
    start();
    replicas.forEach(Replica::ready);
    Replica frozen = leader();
    Replica standby = replicas.get(1 - replicas.indexOf(frozen));
    heketi.jobs().hold();
    claim("data", glusterClass(""));
    eventually(() -> assertThat(heketi.jobs().inFlight()).isOne());
    frozen.signal("STOP");
    try {
      heketi.jobs().release();
      bound("data");
      API.delete(ApiResource.CLAIM, namespace, "data");
      awaitNothingLeft();
    } finally {
      frozen.signal("CONT");
    }
    eventually(() -> assertThat(frozen.log()).contains("lost the Lease"));
    assertThat(leader()).isSameAs(standby);
    assertThat(frozen.log()).doesNotContain("ProvisioningSucceeded");
    assertThat(heketi.volumes()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"leader", "API server"})
  void aBurstSurvivesTheDeathOfThe(String victim) {
    start();
    start();
    replicas.forEach(Replica::ready);
    heketi.jobs().duration(Duration.ofMillis(100));
    String className = namespace + "-gluster";
    IntStream.range(0, BURST).parallel().forEach(i -> claim("data-" + i, className));
    Replica leader = leader();
    glusterClass("");
    eventually(() -> assertThat(heketi.volumes()).hasSizeGreaterThan(BURST / 5));
    heketi.jobs().hold();
    eventually(() -> assertThat(heketi.jobs().inFlight()).isPositive());
    assertThat(heketi.volumes()).hasSizeLessThan(BURST);
    if (victim.equals("leader")) {
      leader.kill();
      heketi.jobs().release();
    } else {
      Cluster.controlPlane("kill-api");
      heketi.jobs().release();
      eventually(() -> assertThat(heketi.jobs().inFlight()).isZero());
      Cluster.controlPlane("restart-api");
    }

    eventually(() -> assertThat(heketi.volumes()).hasSizeGreaterThanOrEqualTo(BURST));
    eventually(
        () ->
            assertThat(API.list(ApiResource.CLAIM, namespace))
                .filteredOn(claim -> new ClaimObject(claim).phase().equals("Bound"))
                .hasSize(BURST));
    eventually(() -> assertThat(intents()).isEmpty());
    assertThat(groupIds()).hasSize(BURST).doesNotHaveDuplicates();
    assertThat(
            API.list(ApiResource.VOLUME, "").stream()
                .map(
                    volume ->
                        Meta.annotation(volume, Volume.GROUP_ID_ANNOTATION)
                            + " "
                            + Meta.annotation(volume, "gluster.kubernetes.io/heketi-volume-id")))
        .containsExactlyInAnyOrderElementsOf(
            heketi.volumes().stream().map(volume -> volume.gid() + " " + volume.id()).toList());

    heketi.jobs().duration(Duration.ZERO);
    API.delete(ApiResource.NAMESPACE, "", namespace);
    eventually(() -> assertThat(heketi.volumes()).isEmpty());
    awaitNothingLeft();
    eventually(() -> assertThat(API.find(ApiResource.NAMESPACE, "", namespace)).isEmpty());
  }
}
