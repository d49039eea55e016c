package io.davit.core.internal.clustermoves;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What people do by hand to the objects of an open move. */
class ClusterMoveMeddlingTest extends MovingClaim {
  @BeforeEach
  void beginPlainly() {
    begin(Setting.PLAIN);
  }

  /** Binds a volume to a new claim, and returns that claim's UID. */
  private String rescue(String volumeName) {
    ObjectNode claim = ApiResource.CLAIM.object("shop", "rescue");
    claim.putObject("spec").put("volumeName", volumeName);
    String uid = Meta.uid(cluster.add(ApiResource.CLAIM, claim));
    cluster.edit(
        ApiResource.VOLUME,
        volumeName,
        pv -> PersistentVolumes.setClaim(pv, ObjectRef.of("shop", "rescue"), uid));
    return uid;
  }

  private Optional<VolumeObject> named() {
    return cluster.get(ApiResource.VOLUME, Meta.name(original)).map(VolumeObject::new);
  }

  @Test
  void aVolumeThatIsRescuedFromADeletedClaimStaysWithItsNewClaim() {
    List<String> rescued = new ArrayList<>();
    forEachWrite(
        () -> begin(Setting.PLAIN),
        this::apply,
        count -> {
          cluster.killAfter(count, this::apply);
          Optional<VolumeObject> volume = named().filter(one -> !one.isBeingDeleted());
          if (volume.isPresent()) {
            rescued.add(volume.get().className());
            deleteClaim();
            String uid = rescue(volume.get().name());
            finish();
            cluster.settle();
            assertThat(cluster.controllers.disks).containsKey(volume.get().handle());
            assertThat(named().orElseThrow().claimUid()).isEqualTo(uid);
            assertThat(named().orElseThrow().annotations()).doesNotContainKey(WellKnownNames.MOVE);
            assertThat(phase()).isEmpty();
          }
        });
    assertThat(rescued).contains("slow", "fast");
  }

  @Test
  void aFinishIsRefusedWhileAnotherClaimHasTheNewVolume() {
    apply();
    rescue(volume().name());
    assertThatThrownBy(this::finish).hasMessageContaining("has lost its new volume");
    assertThat(disks()).containsExactly("fast", "slow");
  }

  @Test
  void aFinishIsRefusedWhileTheNewVolumeIsBeingDeleted() {
    apply();
    cluster.remove(
        ApiResource.VOLUME, cluster.get(ApiResource.VOLUME, volume().name()).orElseThrow());
    assertThatThrownBy(this::finish).hasMessageContaining("is losing its new volume");
    assertThat(disks()).containsExactly("fast", "slow");
  }

  @Test
  void aFinishKeepsOldDataThatAnotherVolumePointsTo() {
    String kept = apply().oldVolume();
    ObjectNode second = ApiResource.VOLUME.object("", "second");
    second.set("spec", original.get("spec").deepCopy());
    cluster.add(ApiResource.VOLUME, second);
    rescue("second");
    finish();
    assertRunsOn("fast");
    assertThat(disks()).containsExactly("fast", "slow");
    assertThat(lines)
        .contains(
            "volume " + kept + " is kept, Released, since volume second points to the same data");
  }

  @Test
  void aPodWithTheLabelOfACopyIsStoppedLikeAnyOther() {
    cluster.edit(
        ApiResource.POD,
        "shop/db-0",
        pod -> pod.withObject("/metadata/labels").put(WellKnownNames.MOVE, "another"));
    apply();
    finish();
    assertEndedOn("fast");
  }

  @Test
  void aClaimWithTheLabelOfTheMoveIsNotDeleted() {
    whenWaitingIn(
        MovePhase.LAST_PASS,
        () -> {
          String id = ClusterJournal.read(cluster.all(ApiResource.CONFIG_MAP).get(0)).id();
          cluster.edit(
              ApiResource.CLAIM,
              "shop/data",
              claim -> claim.withObject("/metadata/labels").put(WellKnownNames.MOVE, id));
        });
    apply();
    finish();
    assertEndedOn("fast");
  }

  @Test
  void aJournalThatIsDeletedUnderARunLeavesTheClaimOnItsOldVolume() {
    whenWaitingIn(
        MovePhase.LAST_PASS,
        () -> cluster.remove(ApiResource.CONFIG_MAP, cluster.all(ApiResource.CONFIG_MAP).get(0)));
    assertThatThrownBy(this::apply).hasMessageContaining("has ended the move");
    assertEndedOn("slow");
  }

  @Test
  void aJournalThatIsDeletedAtAnyStepLeavesEachVolumeAnObject() {
    forEachWrite(
        () -> begin(Setting.PLAIN),
        this::apply,
        count -> {
          cluster.afterWrite(
              count,
              () ->
                  cluster
                      .all(ApiResource.CONFIG_MAP)
                      .forEach(entry -> cluster.remove(ApiResource.CONFIG_MAP, entry)));
          try {
            apply();
          } catch (StorageException e) {
            assertThat(e).hasMessageContaining("has ended the move");
          }
          cluster.settle();
          assertThat(cluster.harm).isEmpty();
          assertThat(disks()).contains("slow");
          assertThat(cluster.controllers.disks.values()).contains(cluster.node.acknowledged);
        });
  }
}
