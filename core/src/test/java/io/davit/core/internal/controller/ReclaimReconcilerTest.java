package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReclaimReconcilerTest extends ControllerFixture {
  private List<String> finalizers(String volume) {
    return Meta.finalizers(get(ApiResource.VOLUME, volume));
  }

  @Test
  void theObjectOutlivesItsDataThroughFailures() {
    start();
    String volume = bound("data", "fast");
    backEnd.fail("delete", ErrorKind.UNAVAILABLE);
    admin.delete(ApiResource.CLASS, "", "fast");
    release("data", volume);
    awaitEvent("VolumeFailedDelete: scripted failure");
    admin.delete(ApiResource.VOLUME, "", volume);
    assertThat(finalizers(volume)).containsExactly(WellKnownNames.RECLAIM_FINALIZER);
    server.refuse("PATCH persistentvolumes/.*", 409, 7);
    backEnd.script.clear();
    awaitNothingLeft();
  }

  @Test
  void theFinalizerFollowsThePolicy() {
    storageClass("kept", "{'reclaimPolicy':'Retain'}");
    start();
    String volume = bound("data", "kept");
    eventually(() -> assertThat(finalizers(volume)).isEmpty());
    release("data", volume);
    remains(() -> assertThat(backEnd.volumes).hasSize(1));
    patch(ApiResource.VOLUME, volume, "{'spec':{'persistentVolumeReclaimPolicy':'Delete'}}");
    awaitNothingLeft();
  }

  @Test
  void retainedDataIsNeverTakenForALeak() {
    storageClass("kept", "{'reclaimPolicy':'Retain'}");
    server.refuse("DELETE configmaps/.*", 500, Integer.MAX_VALUE);
    Supervisor first = start();
    String volume = claim("data", "kept");
    eventually(() -> phaseOnceThere(volume));
    remains(() -> assertThat(finalizers(volume)).isNotEmpty());
    first.close();
    release("data", volume);
    admin.delete(ApiResource.VOLUME, "", volume);
    server.heal();
    start();
    eventually(() -> assertThat(admin.list(ApiResource.VOLUME, "")).isEmpty());
    assertThat(intents()).isEmpty();
    assertThat(backEnd.volumes).hasSize(1);
  }

  private void phaseOnceThere(String volume) {
    get(ApiResource.VOLUME, volume);
    phase(volume, "Bound");
  }

  @Test
  void anotherInstallationsVolumeIsKeptWithAWayOut() {
    start();
    String volume = bound("data", "fast");
    String owner = Meta.annotation(get(ApiResource.VOLUME, volume), WellKnownNames.OWNER);
    patch(
        ApiResource.VOLUME, volume, "{'metadata':{'annotations':{'davit.io/owner':'elsewhere'}}}");
    release("data", volume);
    awaitEvent("VolumeFailedDelete: its data is kept.*davit.io/owner=" + owner);
    assertThat(finalizers(volume)).isEmpty();
    assertThat(backEnd.volumes).hasSize(1);
  }

  @Test
  void aReleasedVolumeThatSomeoneUsesAgainIsKept() {
    start();
    String stillClaimed = bound("first", "fast");
    String cleared = bound("second", "fast");
    phase(stillClaimed, "Released");
    patch(ApiResource.VOLUME, cleared, "{'spec':{'claimRef':null},'status':{'phase':'Released'}}");
    admin.delete(ApiResource.VOLUME, "", cleared);
    awaitEvent("VolumeFailedDelete: .*no claim has released it");
    eventually(() -> assertThat(server.requests("GET persistentvolumeclaims/first")).isNotEmpty());
    remains(() -> assertThat(backEnd.count("delete")).isZero());
    assertThat(admin.list(ApiResource.VOLUME, "")).hasSize(1);
  }

  @Test
  void aVolumeDeletedBeforeItWasBoundIsMadeAgain() {
    start();
    String volume = claim("data", "fast");
    String first = Meta.uid(provisioned(volume));
    admin.delete(ApiResource.VOLUME, "", volume);
    eventually(() -> assertThat(Meta.uid(get(ApiResource.VOLUME, volume))).isNotEqualTo(first));
    assertThat(backEnd.count("delete")).isOne();
    assertThat(backEnd.volumes).hasSize(1);
  }
}
