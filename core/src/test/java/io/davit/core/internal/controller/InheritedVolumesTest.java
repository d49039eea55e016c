package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A volume and its attachment, as the stock sidecars leave them. */
class InheritedVolumesTest extends ControllerFixture {
  @BeforeEach
  void addWhatTheSidecarsMade() {
    readyNode("node1");
    backEnd.volumes.put("a/data", Sizes.GIB);
    backEnd.admitted.add("node1=iqn.a");
    create(
        ApiResource.VOLUME,
        "old",
        """
        {'metadata':{'name':'old','finalizers':['external-attacher/scripted-davit-io',
           'external-provisioner.volume.kubernetes.io/finalizer']},
         'spec':{'capacity':{'storage':'1Gi'},'accessModes':['ReadWriteOnce'],
           'persistentVolumeReclaimPolicy':'Delete',
           'claimRef':{'namespace':'team','name':'data','uid':'gone'},
           'csi':{'driver':'scripted.davit.io','volumeHandle':'a/data'}},
         'status':{'phase':'Bound'}}""");
    create(
        ApiResource.ATTACHMENT,
        "va",
        """
        {'metadata':{'name':'va','finalizers':['external-attacher/scripted-davit-io'],
           'annotations':{'csi.alpha.kubernetes.io/node-id':'node1/iqn.a'}},
         'spec':{'attacher':'scripted.davit.io','nodeName':'node1',
           'source':{'persistentVolumeName':'old'}},
         'status':{'attached':true}}""");
    start();
  }

  @Test
  void aBoundVolumeWhoseNameIsNotInItsHandleIsLabelled() {
    eventually(
        () ->
            assertThat(Meta.label(get(ApiResource.VOLUME, "old"), "davit.io/handle"))
                .contains(Names.digest("a/data", 32)));
  }

  @Test
  void theAttachmentIsUndoneByAFenceThatIsLiftedAtOnce() {
    detach();

    assertThat(backEnd.calls).containsSubsequence("fence", "detach");
    assertThat(backEnd.admitted).isEmpty();
    assertThat(backEnd.fenced).isEmpty();
  }

  @Test
  void aDeletedVolumeWaitsToBeAdoptedAndThenGoesWithItsData() {
    detach();
    phase("old", "Released");
    admin.delete(ApiResource.VOLUME, "", "old");

    awaitEvent("VolumeFailedDelete: .*annotate it davit.io/owner.*");
    eventually(
        () ->
            assertThat(Meta.finalizers(get(ApiResource.VOLUME, "old")))
                .containsExactly("external-provisioner.volume.kubernetes.io/finalizer"));
    assertThat(backEnd.volumes).containsKey("a/data");

    ObjectNode adoption = json("{}");
    adoption
        .withObject("/metadata/annotations")
        .put("davit.io/owner", Names.digest(admin.installation(), 12));
    patch(ApiResource.VOLUME, "old", adoption.toString());
    awaitNothingLeft();
  }

  @Test
  void aRetainedVolumeGoesWithoutItsData() {
    detach();
    patch(ApiResource.VOLUME, "old", "{'spec':{'persistentVolumeReclaimPolicy':'Retain'}}");
    phase("old", "Released");

    admin.delete(ApiResource.VOLUME, "", "old");

    eventually(() -> assertThat(admin.list(ApiResource.VOLUME, "")).isEmpty());
    assertThat(backEnd.volumes).containsKey("a/data");
  }

  @Test
  void aDeletedCopyGoesWithoutTheDataThatItShares() {
    ObjectNode copy = get(ApiResource.VOLUME, "old");
    copy.withObjectProperty("metadata").retain("finalizers").put("name", "copy");
    admin.create(ApiResource.VOLUME, copy);
    phase("copy", "Released");

    admin.delete(ApiResource.VOLUME, "", "copy");

    eventually(() -> assertThat(admin.find(ApiResource.VOLUME, "", "copy")).isEmpty());
    assertThat(backEnd.volumes).containsKey("a/data");
  }

  private void detach() {
    admin.delete(ApiResource.ATTACHMENT, "", "va");
    eventually(() -> assertThat(admin.list(ApiResource.ATTACHMENT, "")).isEmpty());
  }
}
