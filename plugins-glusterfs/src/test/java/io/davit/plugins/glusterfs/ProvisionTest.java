package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.PublishedAddresses;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.VolumeSpec;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProvisionTest extends Rig {
  private static final ObjectMapper JSON = new ObjectMapper();

  private void assertOrdered(String expected) throws IOException {
    assertThat(bodies(CREATE)).hasSize(1);
    ObjectNode sent = (ObjectNode) JSON.readTree(bodies(CREATE).get(0));
    assertThat(sent.remove("clusters")).hasSize(1);
    sent.remove("name");
    assertThat(sent).isEqualTo(JSON.readTree(expected));
  }

  @Test
  void aClassWithDefaultsOrdersWhatTheInTreeClientDid() throws IOException {
    use(HeketiStandIn.builder().withoutAuthentication());
    davit.provision(
        VolumeSpec.builder("pvc-1", GlusterfsPlugin.IN_TREE_NAME)
            .parameter("resturl", heketi.url())
            .groupId(2000)
            .build());
    assertOrdered(
        """
        {"size": 1, "gid": 2000, "snapshot": {"enable": true, "factor": 1},
         "durability": {"type": "replicate", "replicate": {"replica": 3}, "disperse": {}}}""");
    assertThat(heketi.volumes().get(0).name())
        .isEqualTo("davit_" + runtime.installationId() + "_pvc-1");
  }

  @Test
  void aClassWithEveryParameterOrdersWhatTheInTreeClientDid() throws IOException {
    use(HeketiStandIn.builder().cluster(A, 99, "10.77.0.11").cluster(B, 99, "10.77.0.12"));
    Volume volume =
        davit.provision(
            claim("all-parameters")
                .size("4Gi")
                .groupId(40000)
                .parameters(
                    pairs(
                        "customepnameprefix=myep;gidMin=40000;gidMax=50000;restauthenabled=true;"
                            + "restuser=admin;snapfactor=1.5;volumenameprefix=dept;"
                            + "volumeoptions=client.ssl on, server.ssl on;volumetype=disperse:4:2"))
                .parameter("clusterid", B + ", " + A)
                .build());
    assertOrdered(
        """
        {"size": 4, "gid": 40000, "snapshot": {"enable": true, "factor": 1.5},
         "glustervolumeoptions": ["client.ssl on", "server.ssl on"],
         "durability": {"type": "disperse", "replicate": {},
                        "disperse": {"data": 4, "redundancy": 2}}}""");
    assertThat(heketi.volumes().get(0).cluster()).isEqualTo(B);
    assertThat(volume.attribute("path")).contains("dept_default_all-parameters_" + UID);
    assertThat(store.endpoints).containsOnlyKeys(ObjectRef.of("default", "myep-" + UID));
  }

  @Test
  void recordsTheInTreeAnnotationsAndItsOwnServers() {
    Volume volume = davit.provision(claim("data").build());
    assertThat(volume.annotations())
        .containsEntry("pv.beta.kubernetes.io/gid", "2000")
        .containsEntry("kubernetes.io/createdby", "heketi-dynamic-provisioner")
        .containsEntry("gluster.org/type", "file")
        .containsEntry("gluster.kubernetes.io/heketi-volume-id", heketi.volumes().get(0).id())
        .containsKey("Description");
    assertThat(volume.attribute("servers")).contains("10.77.0.11,10.77.0.12,10.77.0.13");
    assertThat(heketi.count("GET /(nodes|clusters)/.*")).isZero();
  }

  @ParameterizedTest
  @CsvSource({"1, none, 1Gi", "2500M, replicate:2, 3Gi", "1Gi, disperse:4:2, 4Gi"})
  void roundsUpToWhatHeketiCanMake(String asked, String type, String made) {
    Volume volume = davit.provision(spec("v").size(asked).parameter("volumetype", type).build());
    assertThat(Sizes.format(volume.sizeBytes())).isEqualTo(made);
    assertThat(heketi.volumes().get(0).durability()).isEqualTo(type);
  }

  @Test
  void refusesWhatItCannotMakeBeforeAskingHeketi() {
    fails(
        ErrorKind.OUT_OF_RANGE, "more than", () -> davit.provision(spec("v").size("7Ei").build()));
    fails(
        ErrorKind.UNSUPPORTED,
        "Block",
        () -> davit.provision(spec("w").volumeMode(VolumeMode.BLOCK).build()));
    assertThat(heketi.requests()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {46, 62, 63, 64, 253})
  void claimsWithLongNamesBind(int length) {
    String name = "c".repeat(length);
    Volume volume = davit.provision(claim(name).parameter("volumenameprefix", "team").build());
    assertThat(volume.requiredAttribute("path"))
        .startsWith("team_default_ccc")
        .endsWith("_" + UID)
        .hasSizeLessThanOrEqualTo(128);
    PublishedAddresses published =
        store.endpoints.get(ObjectRef.of("default", "glusterfs-dynamic-" + UID));
    assertThat(published.labelName()).isEqualTo("gluster.kubernetes.io/provisioned-for-pvc");
    assertThat(published.labelValue()).isEqualTo(length < 63 ? name : UID);
  }

  @Test
  void dotsInAClaimsNameBecomeHyphens() {
    assertThat(
            davit
                .provision(claim("data.db-0").parameter("volumenameprefix", "team").build())
                .attribute("path"))
        .contains("team_default_data-db-0_" + UID);
  }

  @Test
  void hostileNamesStayDistinctText() {
    List<String> names = List.of("../x", "-x", "a,b", "a'b\"", "a\nb", "$(x)", "x", "X", "é");
    names.forEach(this::provision);
    assertThat(heketi.volumes())
        .hasSameSizeAs(names)
        .allSatisfy(volume -> assertThat(volume.name()).matches("davit_\\w{12}_[-a-z0-9]+"));
  }

  @Test
  void bindsWhenANodeHasAHostNameOrTwoAddresses() {
    use(HeketiStandIn.builder().cluster(A, 9, "g1.example", "10.77.0.12 10.77.1.12"));
    Volume volume = davit.provision(claim("data").build());
    assertThat(volume.attribute("servers")).contains("g1.example,10.77.0.12");
    assertThat(heketi.volumes()).hasSize(1);
    assertThat(store.endpoints.values())
        .extracting(PublishedAddresses::addresses)
        .containsExactly(List.of("10.77.0.12"));
  }

  @Test
  void bindsWithoutEndpointsWhenAllNodesHaveHostNames() {
    use(HeketiStandIn.builder().cluster(A, 9, "g1.example"));
    assertThat(davit.provision(claim("data").build()).attribute("servers")).contains("g1.example");
    assertThat(store.endpoints).isEmpty();
    assertThat(notices).singleElement().asString().contains("no Endpoints");
  }

  @Test
  void endpointsAreOnlyForClassesThatExpectThemAndGoWithTheVolume() {
    davit.provision(spec("new").claim(ObjectRef.of("default", "c")).claimUid("u").build());
    assertThat(store.endpoints).isEmpty();
    Volume volume = davit.provision(claim("data").parameter("customepnameprefix", "").build());
    assertThat(store.endpoints).containsOnlyKeys(ObjectRef.of("default", UID));
    davit.delete(volume);
    assertThat(store.endpoints).isEmpty();
  }

  @Test
  void endpointsThatLostTheLabelStay() {
    Volume volume = davit.provision(claim("data").build());
    store.endpoints("default/glusterfs-dynamic-" + UID, "shared", "10.77.0.11");
    davit.delete(volume);
    assertThat(store.endpoints).hasSize(1);
  }

  @Test
  void aFailedJobLeavesNothingAndKeepsItsOutputFromTenants() {
    heketi.jobs().failNext("brick /internal/path is busy");
    StorageException error =
        fails(ErrorKind.FAILED, "job failed", () -> davit.provision(claim("data").build()));
    assertThat(error).hasMessageNotContaining("/internal/path");
    assertThat(error.detail().orElseThrow()).contains("/internal/path");
    assertThat(heketi.volumes()).isEmpty();
    assertThat(store.endpoints).isEmpty();
  }

  @Test
  void movesOnFromAFullClusterAndThenTriesItLast() {
    use(HeketiStandIn.builder().cluster(A, 1, "g1").cluster(B, 2, "g2"));
    List.of("one", "two", "three").forEach(this::provision);
    assertThat(heketi.volumes()).extracting(volume -> volume.cluster()).containsExactly(A, B, B);
    assertThat(heketi.count(CREATE)).isEqualTo(4);
    fails(ErrorKind.NO_ROOM, "no space", () -> provision("four"));
  }

  @Test
  void namesAClusterThatHeketiLacks() {
    fails(
        ErrorKind.INVALID,
        "no cluster " + B,
        () -> davit.provision(spec("v").parameter("clusterid", B).build()));
  }

  @Test
  void aServerThatDoesNotTellTheGroupIdIsBelieved() {
    String id = heketi.addVolume("davit_" + runtime.installationId() + "_v", 1).id();
    assertThat(provision("v").handle()).endsWith(id);
  }

  @Test
  void aDifferentVolumeOfTheSameNameIsRefusedAndNeverAbandoned(@TempDir Path otherHome) {
    restart(builder().installation("same"));
    provision("v");
    restart(builder().installation("same").home(otherHome));
    VolumeSpec larger = spec("v").size("2Gi").build();
    fails(ErrorKind.ALREADY_EXISTS, "another size, 1Gi", () -> davit.provision(larger));
    davit.abandon(larger);
    VolumeSpec otherGroup = spec("v").groupId(2001).build();
    fails(ErrorKind.ALREADY_EXISTS, "another group id, 2000", () -> davit.provision(otherGroup));
    davit.abandon(otherGroup);
    assertThat(heketi.volumes()).hasSize(1);
  }

  @Test
  void aBurstStaysWithinHeketisLimitAndWaitsOutOtherClients() throws Exception {
    heketi.inject(Fault.answer(CREATE, 429, "Server busy. Retry operation later.").times(3));
    heketi.jobs().hold();
    List<Future<Volume>> all =
        IntStream.range(0, 20).mapToObj(i -> threads.submit(() -> provision("v" + i))).toList();
    until(() -> heketi.jobs().inFlight() == 8);
    heketi.jobs().release();
    for (Future<Volume> one : all) {
      one.get();
    }
    assertThat(heketi.volumes()).hasSize(20);
    assertThat(heketi.count(CREATE)).isEqualTo(23);
  }

  private Volume provisionForClaim(String uid) {
    return davit.provision(spec("pvc-" + uid).claimUid(uid).build());
  }

  @Test
  void aNewClaimCostsNoMoreAmongThreeThousandVolumesAndRetriesShareOneLookUp() throws Exception {
    use(HeketiStandIn.builder().volumesPerCluster(4000));
    provisionForClaim("alone");
    long alone = heketi.requests().size() - heketi.count(POLL);
    IntStream.range(0, 3000).forEach(i -> heketi.addVolume("other" + i, 1));
    restart();
    heketi.clearRequests();
    provisionForClaim("crowded");
    assertThat(heketi.requests().size() - heketi.count(POLL)).isEqualTo(alone).isEqualTo(3);

    heketi.clearRequests();
    heketi.inject(Fault.loseAnswer(CREATE).times(5));
    for (Future<Volume> retried :
        threads.invokeAll(
            IntStream.range(0, 5)
                .<Callable<Volume>>mapToObj(i -> () -> provisionForClaim("r" + i))
                .toList())) {
      retried.get();
    }
    assertThat(heketi.volumes()).hasSize(3007);
    assertThat(heketi.count(DESCRIBE)).isBetween(3000L, 3020L);
  }
}
