package io.davit.core.internal.controller;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.VOLUME;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.cluster.VolumeSearch;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.clustermoves.ClusterJournal;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.kubernetes.KubernetesCluster;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What a move leaves: a volume under the name of the one that it replaced, that one under a third
 * name, and a claim that names the class it left. The test does the move's swap.
 */
class MovedVolumesTest extends SnapshotFixture {
  private static final String DELETE = "{'spec':{'persistentVolumeReclaimPolicy':'Delete'}}";
  private static final String GROWN = "{'spec':{'resources':{'requests':{'storage':'2Gi'}}}}";

  /** The name of the claim's object, and the one under which the old volume was provisioned. */
  private String name = "";

  /** The name under which the new volume was provisioned. */
  private String target = "";

  private String kept = "kept";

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

  /** Each volume gets its next object before it loses the last. */
  private void swap() {
    ObjectNode old = retained(name);
    ObjectNode fresh = retained(target);
    fresh.withObject("/spec").set("claimRef", old.at("/spec/claimRef").deepCopy());
    String nobody = UUID.nameUUIDFromBytes(new byte[] {'1'}).toString();
    old.withObject("/spec/claimRef").put("name", "holder").put("uid", nobody);
    old.withObject("/metadata/annotations")
        .put(WellKnownNames.MOVE, "1")
        .put("davit.io/move-policy", "Delete");
    kept = name + "-old-1";
    putUp(old, kept, "Released");
    takeDown(name);
    putUp(fresh, name, "Bound");
    takeDown(target);
    admin.delete(CLAIM, "team", "target");
    patch(VOLUME, name, DELETE);
  }

  private ObjectNode retained(String volume) {
    patch(VOLUME, volume, "{'spec':{'persistentVolumeReclaimPolicy':'Retain'}}");
    return get(VOLUME, volume);
  }

  private void takeDown(String volume) {
    admin.patch(VOLUME, get(VOLUME, volume), new Patch().finalizers(List.of()).json());
    admin.delete(VOLUME, "", volume);
    awaitGone(VOLUME, volume);
  }

  private void putUp(ObjectNode object, String newName, String phase) {
    object.withObject("/metadata").put("name", newName).remove(List.of("uid", "resourceVersion"));
    object.putObject("status").put("phase", phase);
    admin.create(VOLUME, object);
  }

  private void finish() {
    patch(VOLUME, kept, DELETE);
    awaitGone(VOLUME, kept);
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
    for (String object : List.of(name, kept)) {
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
    moveTo("other");

    assertThat(nextGroupId("meanwhile", "fast")).isEqualTo("2001");
    assertThat(nextGroupId("beside", "other")).isEqualTo("2001");

    finish();
    assertThat(nextGroupId("afterwards", "fast")).isEqualTo("2000");

    release("data", name);
    awaitGone(VOLUME, name);
    assertThat(nextGroupId("last", "other")).isEqualTo("2000");
  }

  @Test
  void aSwapsTwinsAreNoDuplicatesToAnAuditButACopyIs() {
    start();
    name = bound("data", "fast");
    ObjectNode unmarked = retained(name);
    patch(VOLUME, name, "{'metadata':{'annotations':{'%s':'1'}}}".formatted(WellKnownNames.MOVE));
    putUp(get(VOLUME, name), kept, "Released");
    assertThat(audit()).noneMatch(finding -> finding.startsWith("duplicate"));

    putUp(unmarked, "copy", "Released");
    assertThat(audit()).anyMatch(finding -> finding.startsWith("duplicate copy"));
  }

  @Test
  void anAuditAndAnExplanationTellOfAnOpenMove() {
    start();
    moveToCopyingPlugin();
    journal();

    String open =
        "claim team/data has moved to class copying, and its old volume " + kept + " is kept";
    assertThat(audit()).anyMatch(finding -> finding.startsWith("moving claim team/data: " + open));
    assertThat(explanation())
        .contains("its volume is of class copying, not of the one it names")
        .anyMatch(line -> line.startsWith(open));

    server.refuse("GET configmaps", 403, Integer.MAX_VALUE);
    patch(VOLUME, name, "{'metadata':{'annotations':{'%s':'1'}}}".formatted(WellKnownNames.MOVE));
    assertThat(explanation()).anyMatch(line -> line.startsWith("it is being moved"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClaimThatIsDeletedBeforeTheFinishLeavesNeitherVolume(boolean whileTheControllerRuns) {
    Supervisor first = start();
    moveToCopyingPlugin();
    ObjectNode damaged = ApiResource.CONFIG_MAP.object("davit", "a-damaged-one");
    damaged.withObject("/metadata/labels").put(ClusterJournal.LABEL, "v1");
    admin.create(ApiResource.CONFIG_MAP, damaged);
    journal();
    remains(() -> assertThat(backEnd.volumes).hasSize(1));

    if (!whileTheControllerRuns) {
      first.close();
    }
    release("data", name);
    if (!whileTheControllerRuns) {
      start();
    }

    awaitNothingLeft();
    assertThat(backEnd.texts).isEmpty();
    eventually(
        () ->
            assertThat(audit())
                .filteredOn(finding -> !finding.startsWith("unchecked"))
                .singleElement()
                .asString()
                .startsWith("unreachable ConfigMap davit/a-damaged-one"));
  }

  @Test
  void journalsAreNotListedWhileNoClaimGoes() {
    start();
    bound("data", "fast");
    int lists = server.requests("GET configmaps").size();

    bound("more", "fast");

    remains(() -> assertThat(server.requests("GET configmaps")).hasSize(lists));
  }

  /** Writes the journal of a move that waits for its finish, in the stored format. */
  private void journal() {
    ObjectNode entry =
        json("{'id':'1','claim':'team/data','phase':'MOVED','toClass':'copying','swapped':true}")
            .put("claimUid", Meta.uid(get(CLAIM, "data")))
            .put("volume", name)
            .put("volumeUid", Meta.uid(get(VOLUME, name)))
            .put("oldSource", ScriptedPlugin.DRIVER + " a/" + name);
    ObjectNode journal =
        ApiResource.CONFIG_MAP.object("davit", "davit-move-" + Names.safe("team/data", 200));
    journal.withObject("/metadata/labels").put(ClusterJournal.LABEL, "v1");
    journal.putObject("data").put("move.json", entry.toString());
    admin.create(ApiResource.CONFIG_MAP, journal);
  }

  private List<String> audit() {
    return KubernetesCluster.of(client).audit(runtime()).findings().stream()
        .map(finding -> finding.verdict() + " " + finding.name() + ": " + finding.detail())
        .toList();
  }

  private List<String> explanation() {
    return KubernetesCluster.of(client)
        .explain(Davit.builder().home(home), ObjectRef.of("team", "data"))
        .lines();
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
