package io.davit.core.internal.clusterclaims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.internal.cluster.ApiResource;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A claim with a source, whose volume is no copy. */
class ClusterCreationTest extends ClaimsCluster {
  private final ClaimSpec.Builder copy = ClaimSpec.builder(ObjectRef.of("team", "copy"));

  ClusterCreationTest() throws IOException {}

  private void run() {
    new ClusterCreation(context, copy.build()).run();
  }

  @ParameterizedTest
  @ValueSource(strings = {"{}", "{'namespace':'team','name':'copy'}"})
  void aVolumeThatItWouldGetStopsItBeforeItIsMade(String claimRef) {
    addFreeVolume(claimRef);
    server.refuse("POST .*", 403, 1);
    copy.fromSnapshot("monday");

    assertThatThrownBy(this::run).hasMessageContaining("would give the existing volume free");

    assertThat(server.requests("POST (jobs|persistentvolumeclaims)")).isEmpty();
  }

  @Test
  void aVolumeThatIsReservedForAnotherClaimDoesNot() {
    addFreeVolume("{'namespace':'team','name':'other'}");

    assertThat(new NewClaim(context.lookup(), copy.fromSnapshot("monday").build()).object())
        .isNotEmpty();
  }

  @Test
  void aSnapshotWhoseClaimHasMovedIsRestoredInTheClassThatItWasTakenIn() {
    addBoundClaim("data", "theirs");
    create(ApiResource.CLASS, "slow", "{'provisioner':'ours'}");
    NewClaim restore = new NewClaim(context.lookup(), copy.fromSnapshot("monday").build());
    assertThatThrownBy(restore::object).hasMessageContaining("with one of fast, slow");

    patch(
        ApiResource.SNAPSHOT_CONTENT,
        "c",
        "{'metadata':{'annotations':{'davit.io/source-class':'slow'}}}");

    assertThat(restore.object().at("/spec/storageClassName").asText()).isEqualTo("slow");
  }

  @Test
  void anotherDriversVolumeIsNoCopyOfASnapshotUnlessTheClaimHasMoved() {
    addBoundClaim("copy", "theirs");
    setSource("'apiGroup':'snapshot.storage.k8s.io','kind':'VolumeSnapshot','name':'monday'");
    copy.fromSnapshot("monday");

    assertThatThrownBy(this::run).hasMessageContaining("not of its source's driver, ours");

    patch(ApiResource.VOLUME, "copy", "{'spec':{'storageClassName':'slow'}}");
    run();
  }

  @Test
  void anotherDriversVolumeIsNoCopyOfAClaimUnlessThatHasMoved() {
    addBoundClaim("data", "ours");
    addBoundClaim("copy", "theirs");
    setSource("'kind':'PersistentVolumeClaim','name':'data'");
    copy.fromClaim("data");

    assertThatThrownBy(this::run).hasMessageContaining("not of its source's driver, ours");

    patch(ApiResource.VOLUME, "data", madeIn("2022"));
    run();
  }

  private void setSource(String fields) {
    patch(ApiResource.CLAIM, "copy", "{'spec':{'dataSource':{%s}}}".formatted(fields));
  }
}
