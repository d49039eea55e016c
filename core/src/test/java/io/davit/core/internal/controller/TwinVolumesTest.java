package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two PersistentVolumes with one handle, and hand-written ones that rescue a stuck claim. */
class TwinVolumesTest extends ControllerFixture {
  /** Applies an exported volume under another name, bound to a claim that has since gone. */
  private void copy(String volume, String phase) {
    ObjectNode copy = get(ApiResource.VOLUME, volume);
    copy.withObjectProperty("metadata")
        .put("name", "copy")
        .remove(List.of("uid", "resourceVersion"));
    copy.withObject("/spec/claimRef").put("name", "second").put("uid", "second-uid");
    copy.withObjectProperty("status").put("phase", phase);
    admin.create(ApiResource.VOLUME, copy);
  }

  @Test
  void releasingACopyDeletesNothingNowOrWhenTheOriginalHasGone() {
    start();
    String volume = bound("data", "fast");

    copy(volume, "Released");

    awaitEvent("VolumeFailedDelete: its data is kept.*volume copy shares.*with volume " + volume);
    patch(ApiResource.VOLUME, volume, "{'spec':{'persistentVolumeReclaimPolicy':'Retain'}}");
    release("data", volume);
    admin.delete(ApiResource.VOLUME, "", volume);
    awaitEvent("VolumeFailedDelete: its data is kept, since this installation did not.*");
    admin.delete(ApiResource.VOLUME, "", "copy");
    eventually(() -> assertThat(admin.list(ApiResource.VOLUME, "")).isEmpty());
    assertThat(backEnd.volumes).hasSize(1);
  }

  @Test
  void aReleasedOriginalWaitsForItsCopyToGo() {
    start();
    String volume = bound("data", "fast");
    copy(volume, "Bound");

    release("data", volume);

    awaitEvent("VolumeFailedDelete: its data is kept until.*" + volume + ".*with volume copy");
    assertThat(backEnd.volumes).hasSize(1);
    admin.delete(ApiResource.VOLUME, "", "copy");
    phase("copy", "Released");
    awaitNothingLeft();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'glusterfs':{'path':'vol_1'}",
        "'csi':{'driver':'scripted.davit.io','volumeHandle':'by-hand'}"
      })
  void aClaimThatIsRescuedByHandKeepsWhatWasMade(String source) {
    backEnd.fail("provisioned", ErrorKind.UNAVAILABLE);
    start();
    claim("data", "fast");
    awaitCalls("provisioned", 1);

    // It was written from an exported volume, whose annotations it keeps.
    create(
        ApiResource.VOLUME,
        "rescue",
        "{'metadata':{'name':'rescue','annotations':{'davit.io/intent':'1'}},'spec':{"
            + source
            + "}}");
    patch(ApiResource.CLAIM, "data", "{'spec':{'volumeName':'rescue'}}");

    awaitEvent("ProvisioningCleanupSkipped: .*volume rescue may point at it.*");
    eventually(() -> assertThat(intents()).isEmpty());
    assertThat(backEnd.volumes).hasSize(1);
  }

  @Test
  void aClaimInARestoredClusterKeepsTheVolumeThatItGotSince() {
    String volume =
        claim(
            "data",
            "fast",
            claim ->
                claim.withObject("/metadata").put("creationTimestamp", "2020-01-01T00:00:00Z"));
    backEnd.volumes.put("a/" + volume, 1L);

    start();

    awaitEvent("ProvisioningCleanupSkipped: .*may hold data from before.*");
    assertThat(backEnd.volumes).hasSize(1);
  }

  @Test
  void anObjectOfTheVolumesNameStopsACleanUpThatHasBegun() {
    backEnd.fail("provisioned", ErrorKind.FAILED);
    backEnd.fail("abandon", ErrorKind.UNAVAILABLE);
    Supervisor first = start();
    String volume = claim("data", "fast");
    awaitEvent("ProvisioningCleanupFailed: .*");
    first.close();
    create(ApiResource.VOLUME, volume, "{'spec':{'glusterfs':{'path':'vol_1'}}}");
    backEnd.script.clear();

    start();

    eventually(() -> assertThat(intents()).isEmpty());
    assertThat(backEnd.volumes).hasSize(1);
  }
}
