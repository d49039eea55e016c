package io.davit.core.internal.kubernetes.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.core.internal.kubernetes.Marks;
import io.davit.core.internal.kubernetes.Meta;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReclaimerTest extends ControllerFixture {
  private List<String> finalizers(String volume) {
    return Meta.finalizers(get(Kind.VOLUME, volume));
  }

  @Test
  void theObjectOutlivesItsDataThroughFailures() {
    start();
    String volume = bound("data", "fast");
    backEnd.fail("delete", ErrorKind.UNAVAILABLE);
    admin.delete(Kind.CLASS, "", "fast");
    release("data", volume);
    awaitEvent("VolumeFailedDelete: scripted failure");
    admin.delete(Kind.VOLUME, "", volume);
    assertThat(finalizers(volume)).containsExactly(Marks.RECLAIM_FINALIZER);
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
    patch(Kind.VOLUME, volume, "{'spec':{'persistentVolumeReclaimPolicy':'Delete'}}");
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
    admin.delete(Kind.VOLUME, "", volume);
    server.heal();
    start();
    eventually(() -> assertThat(admin.list(Kind.VOLUME, "")).isEmpty());
    assertThat(intents()).isEmpty();
    assertThat(backEnd.volumes).hasSize(1);
  }

  private void phaseOnceThere(String volume) {
    get(Kind.VOLUME, volume);
    phase(volume, "Bound");
  }

  @Test
  void anotherInstallationsVolumeIsKeptWithAWayOut() {
    start();
    String volume = bound("data", "fast");
    String owner = Meta.annotation(get(Kind.VOLUME, volume), Marks.OWNER);
    patch(Kind.VOLUME, volume, "{'metadata':{'annotations':{'davit.io/owner':'elsewhere'}}}");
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
    patch(Kind.VOLUME, cleared, "{'spec':{'claimRef':null},'status':{'phase':'Released'}}");
    admin.delete(Kind.VOLUME, "", cleared);
    awaitEvent("VolumeFailedDelete: .*no claim has released it");
    eventually(() -> assertThat(server.requests("GET persistentvolumeclaims/first")).isNotEmpty());
    remains(() -> assertThat(backEnd.count("delete")).isZero());
    assertThat(admin.list(Kind.VOLUME, "")).hasSize(1);
  }

  @Test
  void aVolumeDeletedBeforeItWasBoundIsMadeAgain() {
    start();
    String volume = claim("data", "fast");
    String first = Meta.uid(provisioned(volume));
    admin.delete(Kind.VOLUME, "", volume);
    eventually(() -> assertThat(Meta.uid(get(Kind.VOLUME, volume))).isNotEqualTo(first));
    assertThat(backEnd.count("delete")).isOne();
    assertThat(backEnd.volumes).hasSize(1);
  }
}
