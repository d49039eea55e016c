package io.davit.core.internal.controller;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static io.davit.core.internal.cluster.ApiResource.VOLUME;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DataSourceTest extends SnapshotFixture {
  private static final String CLONING = "provisioner.storage.kubernetes.io/cloning-protection";
  private static final String RESTORING =
      "provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection";

  @Test
  void aRestoreWaitsForItsSnapshotAndHoldsItUntilItIsBound() {
    // Far longer than the test waits, so only a change can bring a retry.
    firstRetry = Duration.ofMinutes(4);
    start();
    String volume = source();
    String copy = request("copy", sized(fromSnapshot("nightly"), "2Gi"));
    awaitEvent("ProvisioningFailed: .* the VolumeSnapshot team/nightly does not exist");
    snapshot("nightly", volume);
    awaitEvent("ProvisioningFailed: .* the VolumeSnapshot team/nightly is not ready yet");

    ready("nightly");

    assertThat(provisioned(copy).at("/spec/capacity/storage").asText()).isEqualTo("2Gi");
    assertThat(textOf(copy)).isEqualTo("first");
    assertThat(Meta.finalizers(get(SNAPSHOT, "nightly"))).containsExactly(RESTORING);
    bind("copy", copy);
    eventually(() -> assertThat(Meta.finalizers(get(SNAPSHOT, "nightly"))).isEmpty());
  }

  @Test
  void aLongCloneOutlastsItsLeaderAndTheDeleteOfItsSource() {
    server.hasSnapshotKinds = false;
    Supervisor first = start();
    String volume = source();
    keepCopying("clone");
    String copy = request("copy", fromClaim("data"));
    awaitCalls("clone", 5);
    awaitEvent("Provisioning: still copying: 1Mi of 500Gi so far");
    ObjectNode intent = StoredIntent.configMaps(admin, "davit").get(0);
    assertThat(Meta.label(intent, WellKnownNames.INTENT))
        .as("release 0.1.0 reads only v1")
        .contains("v2");

    admin.delete(CLAIM, "team", "data");
    first.close();
    start();
    remains(() -> assertThat(finalizersOfClaim("data")).containsExactly(CLONING));
    backEnd.script.clear();

    assertThat(textOf(bind("copy", copy))).isEqualTo("first");
    awaitGone(CLAIM, "data");
    assertThat(textOf(volume)).isEqualTo("first");
    assertThat(events()).noneMatch(event -> event.contains("Failed"));
  }

  @Test
  void sourcesStayUntilTheCopiesThatNobodyWantsAreCleanedUp() {
    start();
    String volume = source();
    snapshot("nightly", volume);
    ready("nightly");
    keepCopying("clone");
    keepCopying("restore");
    request("clone", fromClaim("data"));
    request("restore", fromSnapshot("nightly"));
    awaitCalls("clone", 1);
    awaitCalls("restore", 1);
    backEnd.fail("abandon", ErrorKind.UNAVAILABLE);

    admin.delete(CLAIM, "team", "clone");
    admin.delete(CLAIM, "team", "restore");
    release("data", volume);
    deleteSnapshot("nightly");

    awaitGone(CLAIM, "data");
    awaitEvent("VolumeDelete: waiting: .* is still needed by claim team/clone.*");
    awaitEvent("SnapshotDeletePending: .* is still needed by claim team/restore.*");
    assertThat(backEnd.texts).hasSize(2);
    backEnd.script.clear();
    awaitGone(SNAPSHOT_CONTENT, "nightly");
    awaitNothingLeft();
    assertThat(backEnd.texts).isEmpty();
    assertThat(Meta.finalizers(get(SNAPSHOT, "nightly"))).isEmpty();
  }

  @Test
  void aCloneThatIsKeptLetsItsSourceBeWrittenAgain() {
    start();
    source();
    backEnd.copiesOnlyAtRest = true;
    keepCopying("clone");
    String copy = request("copy", fromClaim("data"));
    awaitCalls("clone", 1);
    assertThat(holdsOnSources()).hasSize(1);

    create(
        VOLUME,
        copy,
        "{'spec':{'csi':{'driver':'%s','volumeHandle':'a/%s'}}}".formatted(DRIVER, copy));

    awaitEvent("ProvisioningCleanupSkipped: .* may point at it.*");
    assertThat(holdsOnSources()).isEmpty();
  }

  @Test
  void aCloneMayAskForWhatItsSourceAskedThoughThatWasRoundedUp() {
    start();
    bind("data", request("data", sized("{}", "1Mi")));

    String copy = request("copy", sized(fromClaim("data"), "1Mi"));

    assertThat(provisioned(copy).at("/spec/capacity/storage").asText()).isEqualTo("1Gi");
  }

  @Test
  void badSourcesAreRefusedWithTheirCauseAndNeverGiveAnEmptyVolume() {
    start();
    String volume = source();
    for (String name : List.of("nightly", "going", "half-gone", "replaced", "theirs")) {
      snapshot(name, volume);
      ready(name);
    }
    String pointsAtNightly =
        "{'status':{'boundVolumeSnapshotContentName':'nightly','readyToUse':true}}";
    create(SNAPSHOT, "forged", pointsAtNightly);
    patch(SNAPSHOT_CONTENT, "replaced", "{'spec':{'volumeSnapshotRef':{'uid':'earlier'}}}");
    patch(SNAPSHOT_CONTENT, "theirs", "{'spec':{'driver':'file.csi.azure.com'}}");
    admin.delete(SNAPSHOT_CONTENT, "", "half-gone");
    bind("going", request("going", "{}"));
    for (ApiResource kind : List.of(SNAPSHOT, CLAIM)) {
      patch(kind, "going", "{'metadata':{'finalizers':['example.com/other']}}");
      admin.delete(kind, "team", "going");
    }
    create(
        CLAIM,
        "thief",
        "{'spec':{'volumeName':'%s'},'status':{'phase':'Bound'}}".formatted(volume));
    bound("plain", "fast");
    Map<String, String> before = Map.copyOf(backEnd.texts);

    refused(sized(fromSnapshot("nightly"), "1Mi"), "snapshot team/nightly has 1Gi, .* only 1Mi");
    refused(sized(fromClaim("data"), "2Mi"), "has 1Gi, .* only 2Mi");
    refused(fromClaim("data").replace("}}", "},'volumeMode':'Block'}"), ".*Block.*");
    refused(fromSnapshot("nightly").replace("}}", ",'namespace':'other'}}"), "namespace other");
    refused(fromSnapshot("forged"), "team/forged .* which is bound to another snapshot");
    refused(fromSnapshot("replaced"), "team/replaced .* which is bound to another snapshot");
    refused(fromSnapshot("going"), "the VolumeSnapshot team/going is being deleted");
    refused(fromSnapshot("half-gone"), "has a VolumeSnapshotContent that is being deleted");
    refused(fromSnapshot("theirs"), "belongs to the driver file.csi.azure.com, .*");
    refused(fromClaim("going"), "the PersistentVolumeClaim team/going is being deleted");
    refused(fromClaim("thief"), "team/thief names a volume that is not bound to it");
    refused(fromClaim("plain"), "belongs to plugin scripted, so plugin copying cannot copy it");
    claim("unable", "fast", claim -> claim.withObject("/spec").setAll(json(fromClaim("plain"))));
    awaitEvent("ProvisioningFailed: .* class \"fast\": .*scripted cannot clone.*");

    assertThat(backEnd.texts).isEqualTo(before);
    assertThat(backEnd.volumes).hasSize(1);
    assertThat(intents()).isEmpty();
    assertThat(finalizersOfClaim("data")).isEmpty();
    assertThat(Meta.finalizers(get(SNAPSHOT, "nightly"))).isEmpty();
  }

  private void refused(String spec, String cause) {
    request("copy-" + Names.digest(spec, 8), spec);
    awaitEvent("ProvisioningFailed: .*" + cause);
  }

  @Test
  void anotherDriversSourceKeepsItsProvisionersFinalizer() {
    create(VOLUME, "theirs", "{'spec':{'csi':{'driver':'file.csi.azure.com','volumeHandle':'x'}}}");
    create(CLAIM, "theirs", "{'spec':{'volumeName':'theirs'}}");
    patch(CLAIM, "theirs", "{'metadata':{'finalizers':['%s']}}".formatted(CLONING));
    start();
    source();

    patch(CLAIM, "data", "{'metadata':{'finalizers':['%s']}}".formatted(CLONING));

    eventually(() -> assertThat(finalizersOfClaim("data")).isEmpty());
    assertThat(finalizersOfClaim("theirs")).containsExactly(CLONING);
  }
}
