package io.davit.core.internal.controller;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.VOLUME;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.cluster.VolumeSearch;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.PersistentVolumes;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * What a move leaves: a volume under the name of the one that it replaced, that one under a third
 * name, and a claim that names the class it left. The test does the move's swap.
 */
class MovedVolumesTest extends SnapshotFixture {
  private static final String KEPT = "kept";
  private static final String GROWN = "{'spec':{'resources':{'requests':{'storage':'2Gi'}}}}";

  /** The name of the claim's object, and the one under which the old volume was provisioned. */
  private String name = "";

  /** The name under which the new volume was provisioned. */
  private String target = "";

  private void moveTo(String className) {
    name = bound("data", "fast");
    target = bound("target", className);
    swap();
  }

  private void moveToCopyingPlugin() {
    name = bound("data", "fast");
    target = bind("target", request("target", "{}"));
    backEnd.texts.put("a/" + target, "moved");
    swap();
  }

  private void swap() {
    ObjectNode old = takeDown(name);
    ObjectNode fresh = takeDown(target);
    admin.delete(CLAIM, "team", "target");
    fresh.withObject("/spec").set("claimRef", old.at("/spec/claimRef").deepCopy());
    putUp(fresh, name, "Bound", "Delete");
    old.withObject("/spec/claimRef").put("name", "holder").put("uid", "holder-uid");
    putUp(old, KEPT, "Released", "Retain");
  }

  private ObjectNode takeDown(String volume) {
    patch(
        VOLUME,
        volume,
        "{'metadata':{'annotations':{'%s':'Delete'}},'spec':{'persistentVolumeReclaimPolicy':'Retain'}}"
            .formatted(WellKnownNames.SWAPPING));
    ObjectNode last = admin.patch(VOLUME, get(VOLUME, volume), withoutFinalizers());
    admin.delete(VOLUME, "", volume);
    awaitGone(VOLUME, volume);
    return last;
  }

  private static ObjectNode withoutFinalizers() {
    return new Patch().finalizers(List.of()).json();
  }

  private void putUp(ObjectNode object, String newName, String phase, String policy) {
    object.withObject("/metadata").put("name", newName).remove(List.of("uid", "resourceVersion"));
    object.withObject("/metadata/annotations").remove(WellKnownNames.SWAPPING);
    object.withObject("/spec").put("persistentVolumeReclaimPolicy", policy);
    object.putObject("status").put("phase", phase);
    admin.create(VOLUME, object);
  }

  private void finish() {
    patch(VOLUME, KEPT, "{'spec':{'persistentVolumeReclaimPolicy':'Delete'}}");
    awaitGone(VOLUME, KEPT);
  }

  private String nextGroupId(String claim, String className) {
    return Meta.annotation(provisioned(claim(claim, className)), Volume.GROUP_ID_ANNOTATION);
  }

  @Test
  void eachVolumeIsReclaimedByItsOwnHandle() {
    start();
    moveToCopyingPlugin();

    finish();
    assertThat(backEnd.volumes).isEmpty();
    assertThat(backEnd.texts).containsOnlyKeys("a/" + target);

    release("data", name);
    awaitNothingLeft();
    assertThat(backEnd.texts).isEmpty();
  }

  @Test
  void growthGoesToTheNewVolumeOnceItsClassAllowsIt() {
    storageClass("fixed", "{'parameters':{'pool':'b'}}");
    start();
    moveTo("fixed");

    patch(CLAIM, "data", GROWN);
    awaitEvent("VolumeResizeFailed: .*moved to class fixed, .* allowVolumeExpansion");
    assertThat(backEnd.count("expand")).isZero();

    patch(ApiResource.CLASS, "fixed", "{'allowVolumeExpansion':true}");
    awaitEvent("VolumeResizeSuccessful: .*2Gi");
    assertThat(backEnd.volumes)
        .isEqualTo(Map.of("a/" + name, Sizes.GIB, "b/" + target, 2 * Sizes.GIB));
  }

  @Test
  void aSnapshotAndACloneAreOfTheNewVolume() {
    start();
    moveToCopyingPlugin();

    snapshot("nightly", target);
    String clone = request("clone", fromClaim("data"));

    assertThat(backEnd.texts).containsEntry(ready("nightly"), "moved");
    provisioned(clone);
    assertThat(textOf(clone)).isEqualTo("moved");
  }

  @Test
  void aNodeFindsEachVolumeThoughItsHandleNamesAnotherObject() {
    start();
    moveToCopyingPlugin();

    eventually(() -> assertThat(Meta.label(get(VOLUME, name), WellKnownNames.HANDLE)).isPresent());
    for (String object : List.of(name, KEPT)) {
      Volume recorded = PersistentVolumes.readCsi(get(VOLUME, object));
      Volume told = Volume.builder(recorded.driver()).handle(recorded.handle()).build();
      assertThat(new VolumeSearch(client).byHandle(told, any -> true).map(Volume::name))
          .contains(object);
    }
  }

  @Test
  void bothGroupIdsStayTakenUntilTheirVolumesGo() {
    storageClass("other", "{}");
    start();
    name = bound("data", "fast");
    target = bound("target", "other");
    ObjectNode old = takeDown(name);
    putUp(takeDown(target), name, "Bound", "Delete");

    assertThat(nextGroupId("meanwhile", "fast")).isEqualTo("2001");
    assertThat(nextGroupId("beside", "other")).isEqualTo("2001");

    putUp(old, KEPT, "Released", "Retain");
    finish();
    assertThat(nextGroupId("afterwards", "fast")).isEqualTo("2000");

    release("target", name);
    awaitGone(VOLUME, name);
    assertThat(nextGroupId("last", "other")).isEqualTo("2000");
  }

  @Test
  void anIntentThatOutlivedTheSwapDoesNotAbandonTheNewVolume() {
    Supervisor first = start();
    name = bound("data", "fast");
    server.refuse("DELETE configmaps/.*", 500, Integer.MAX_VALUE);
    target = claim("target", "fast");
    eventually(() -> get(VOLUME, target));
    first.close();
    server.heal();
    assertThat(intents()).hasSize(1);
    swap();

    start();

    eventually(() -> assertThat(intents()).isEmpty());
    assertThat(backEnd.volumes).containsOnlyKeys("a/" + name, "a/" + target);
  }

  @Test
  void aPodStillCountsAsAWriterWhenAMoveHasTakenItsClaimsVolume() {
    start();
    String volume = source();
    backEnd.copiesOnlyAtRest = true;
    create(
        ApiResource.POD,
        "writer",
        "{'spec':{'nodeName':'one','volumes':[{'name':'v','persistentVolumeClaim':{'claimName':'data'}}]}}");
    patch(VOLUME, volume, "{'spec':{'claimRef':{'name':'holder','uid':'holder-uid'}}}");

    snapshot("nightly", volume);

    awaitError("nightly", ".* it is used by the pod team/writer");
  }

  @Test
  void aClaimThatWasBeingClonedIsLetGoAfterItsMoveToAnotherDriver() {
    Supervisor first = start();
    name = bound("data", "fast");
    first.close();
    admin.setFinalizer(CLAIM, get(CLAIM, "data"), SourceKind.CLAIM.finalizer, true);
    patch(VOLUME, name, "{'spec':{'storageClassName':'theirs','csi':{'driver':'example.com'}}}");

    start();

    eventually(() -> assertThat(finalizersOfClaim("data")).isEmpty());
  }
}
