package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies that need their source at rest. */
class VolumeWritersTest extends SnapshotFixture {
  @Test
  void aCopyAtRestNamesThePodAndThenTheAttachmentThatCanWrite() {
    start();
    String volume = source();
    bind("atomic", request("atomic", fromClaim("data")));
    assertThat(server.requests("GET pods.*")).as("only a plugin's question lists pods").isEmpty();
    backEnd.copiesOnlyAtRest = true;
    pod("reader", "'nodeName':'one',", ",'readOnly':true");
    pod("unscheduled", "", "");
    pod("writer", "'nodeName':'one',", "");
    create(
        ApiResource.ATTACHMENT,
        "link",
        "{'spec':{'nodeName':'one','source':{'persistentVolumeName':'%s'}},'status':{'attached':true}}"
            .formatted(volume));

    snapshot("nightly", volume);
    String copy = request("copy", fromClaim("data"));

    awaitError("nightly", ".* it is used by the pod team/writer");
    awaitEvent("ProvisioningFailed: .* it is used by the pod team/writer");
    patch(ApiResource.POD, "writer", "{'status':{'phase':'Succeeded'}}");
    awaitError("nightly", ".* it is attached to the node one by the VolumeAttachment link");
    assertThat(snapshotsOnBackEnd()).isEmpty();
    admin.delete(ApiResource.ATTACHMENT, "", "link");
    ready("nightly");
    provisioned(copy);
  }

  @Test
  void podsThatCannotBeSeenDoNotPassForNoWriter() {
    start();
    String volume = source();
    backEnd.copiesOnlyAtRest = true;
    server.refuse("GET pods", 403, Integer.MAX_VALUE);

    snapshot("nightly", volume);

    awaitError("nightly", ".* the controller must list pods: .* forbidden .*");
    assertThat(snapshotsOnBackEnd()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriterOfAnotherNamespaceIsNotNamed(boolean onlyAttached) {
    start();
    String volume = source();
    backEnd.copiesOnlyAtRest = true;
    create(
        ApiResource.VOLUME,
        "secret-twin",
        "{'spec':{'csi':{'driver':'%s','volumeHandle':'a/%s'},'claimRef':{'namespace':'secret','name':'data'}}}"
            .formatted(DRIVER, volume));
    if (onlyAttached) {
      create(
          ApiResource.ATTACHMENT,
          "link",
          "{'spec':{'nodeName':'secret-node','source':{'persistentVolumeName':'secret-twin'}},'status':{'attached':true}}");
    } else {
      admin.create(
          ApiResource.POD,
          ApiResource.POD.object("secret", "secret-job").setAll(podSpec("'nodeName':'one',", "")));
    }
    // Watches keep their order, so the controller knows the twin once it has seen this volume.
    bound("later", "fast");

    snapshot("nightly", volume);
    request("copy", fromClaim("data"));

    awaitError("nightly", ".* only while nothing can write .*");
    awaitEvent("ProvisioningFailed: .* only while nothing can write .*");
    assertThat(content("nightly").error().orElseThrow()).doesNotContain("secret");
    assertThat(events()).noneMatch(event -> event.contains("secret"));
  }

  @Test
  void aLongCopyStopsListingPodsAndStillSeesANewWriter() {
    start();
    String volume = source();
    backEnd.copiesOnlyAtRest = true;
    pod("reader", "'nodeName':'one',", ",'readOnly':true");
    keepCopying("snapshot");
    snapshot("nightly", volume);

    awaitPollsWithNoList("snapshot");
    pod("writer", "'nodeName':'one',", "");

    awaitError("nightly", ".* it is used by the pod team/writer");
  }

  @Test
  void aWriterThatTheWatchHasMissedStillSpoilsTheCopy() {
    start();
    source();
    backEnd.copiesOnlyAtRest = true;
    keepCopying("clone");
    String copy = request("copy", fromClaim("data"));
    awaitPollsWithNoList("clone");
    server.unannounced = "pods";

    pod("writer", "'nodeName':'one',", "");
    backEnd.script.clear();

    awaitEvent("ProvisioningFailed: .* used by the pod team/writer");
    eventually(() -> assertThat(textOf(copy)).isNull());
    assertThat(admin.find(ApiResource.VOLUME, "", copy)).isEmpty();
  }

  @Test
  void withoutAWatchOnPodsEachPollListsThem() {
    watchPods = false;
    start();
    String volume = source();
    backEnd.copiesOnlyAtRest = true;
    keepCopying("snapshot");

    snapshot("nightly", volume);

    awaitCalls("snapshot", 15);
    assertThat(server.requests("GET pods")).hasSizeGreaterThanOrEqualTo(15);
  }

  private void awaitPollsWithNoList(String step) {
    eventually(
        () -> {
          int lists = server.requests("GET pods").size();
          awaitCalls(step, (int) backEnd.count(step) + 5);
          assertThat(server.requests("GET pods")).hasSize(lists);
        });
  }

  private void pod(String name, String node, String readOnly) {
    admin.create(
        ApiResource.POD, ApiResource.POD.object("team", name).setAll(podSpec(node, readOnly)));
  }

  private static ObjectNode podSpec(String node, String readOnly) {
    return json(
        "{'spec':{%s'volumes':[{'name':'v','persistentVolumeClaim':{'claimName':'data'%s}}]}}"
            .formatted(node, readOnly));
  }
}
