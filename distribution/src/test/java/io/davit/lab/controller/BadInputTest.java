package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.lab.support.Cluster;
import io.davit.standin.heketi.HeketiStandIn;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Wrong classes, claims and options, and servers that fail. */
class BadInputTest extends ProcessFixture {
  @Test
  void whatCannotBeServedGetsOneWarningAndCanBeDeletedAtOnce() {
    String good = glusterClass("");
    String bad = storageClass("bad", "glusterfs.davit.io", glusterParameters("volumetyp: none"));
    claim("bad-class", bad);
    claim(
        "selector",
        good,
        claim -> claim.withObject("/spec/selector/matchLabels").put("tier", "gold"));
    claim("block", good, claim -> claim.withObjectProperty("spec").put("volumeMode", "Block"));
    Map<String, String> causes =
        Map.of("bad-class", "volumetyp.*volumetype", "selector", "spec.selector", "block", "Block");
    causes.forEach((claim, cause) -> awaitEvent(claim, "ProvisioningFailed.*" + cause + ".*"));
    // Kubernetes annotates a new claim. If that comes as its first run starts, it gets a second.
    remains(
        () ->
            causes
                .keySet()
                .forEach(
                    claim ->
                        assertThat(events(claim))
                            .singleElement()
                            .asString()
                            .containsPattern(" x[12]: ")));
    // The controller reads the room of every class, but asks for no volume.
    assertThat(heketi.count(".* /volumes.*")).isZero();
    assertThat(intents()).isEmpty();
    assertThat(
            Replica.DAVIT
                .run(
                    "explain",
                    "bad-class",
                    "-n",
                    namespace,
                    "--kubeconfig",
                    Cluster.ADMIN_KUBECONFIG.toString())
                .out())
        .contains("volumetype");
    for (String claim : causes.keySet()) {
      assertThat(Meta.finalizers(get(ApiResource.CLAIM, claim)))
          .containsExactly("kubernetes.io/pvc-protection");
      API.delete(ApiResource.CLAIM, namespace, claim);
    }
    eventually(() -> assertThat(API.list(ApiResource.CLAIM, namespace)).isEmpty());
  }

  @Test
  void aClassWithAWrongAddressCanBeReplacedUnderItsClaim() {
    String className =
        storageClass(
            "gluster", "glusterfs.davit.io", "parameters: {resturl: 'http://127.0.0.1:9'}");
    claim("data", className);
    awaitEvent("data", "ProvisioningFailed.*");
    API.delete(ApiResource.CLASS, "", className);
    glusterClass("");
    bound("data");
  }

  @Test
  void aServersReplyReachesTheLogButNoEvent() {
    heketi.jobs().failNext("brick host db-7.internal is on fire");
    claim("data", glusterClass(""));
    awaitEvent("data", "ProvisioningFailed.*");
    bound("data");
    assertThat(events("data")).noneMatch(event -> event.contains("db-7.internal"));
    assertThat(controller.log()).contains("db-7.internal");
    assertThat(heketi.volumes()).hasSize(1);
  }

  @Test
  void aHungServerStarvesNoOtherClass() {
    String hung = glusterClass("");
    heketi.jobs().hold();
    IntStream.range(0, 20).forEach(i -> claim("stuck-" + i, hung));
    eventually(() -> assertThat(intents()).hasSizeGreaterThanOrEqualTo(16));
    claim("data", storageClass("local", "local.davit.io", ""));
    bound("data");
  }

  @Test
  void forgedAnnotationsGainNothing() {
    Consumer<ObjectNode> forge =
        claim ->
            claim
                .withObject("/metadata/annotations")
                .put("volume.kubernetes.io/storage-provisioner", "glusterfs.davit.io")
                .put("pv.kubernetes.io/migrated-to", "glusterfs.davit.io")
                .put("volume.kubernetes.io/selected-node", "node9")
                .put("pv.beta.kubernetes.io/gid", "0")
                .put("davit.io/set.resturl", "http://127.0.0.1:9");
    claim(
        "foreign",
        storageClass(
            "foreign",
            "other.example.com",
            glusterParameters("").replace(HeketiStandIn.KEY, "other")),
        forge);
    claim("classless", "", forge);
    claim("ours", glusterClass(""), forge);
    ObjectNode volume = bound("ours");
    assertThat(volume.toString()).doesNotContain("node9", "davit.io/set.");
    assertThat(Meta.annotation(volume, "pv.beta.kubernetes.io/gid")).isEqualTo("2000");
    remains(() -> assertThat(API.list(ApiResource.VOLUME, "")).hasSize(1));
    assertThat(events("foreign")).isEmpty();
  }

  @Test
  void theRolesAllowNoListOfSecretsAndNoWriteOfClaimsOrClasses() {
    String account = "--as=system:serviceaccount:" + SYSTEM + ":davit-controller";
    for (String right :
        List.of(
            "list secrets",
            "watch secrets",
            "delete pvc",
            "create storageclasses",
            "create configmaps")) {
      String[] words = right.split(" ", 2);
      assertThat(
              Cluster.kubectl("auth", "can-i", words[0], words[1], "-n", namespace, account).out())
          .as(right)
          .startsWith("no");
    }
    assertThat(Cluster.renderChart(SYSTEM)).doesNotContain("secret-writer");
  }

  @Test
  void badOptionsAreRefusedWithExitCode2() {
    for (String option :
        List.of(
            "--take-over=kubernetes.io/gluster",
            "--workers=0",
            "--http=8080",
            "--namespace=Bad_")) {
      assertThat(
              Replica.DAVIT
                  .run("controller", "--kubeconfig", KUBECONFIG.toString(), option)
                  .failed(2))
          .contains(option.substring(option.indexOf('=') + 1));
    }
  }
}
