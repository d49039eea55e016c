package io.davit.core.internal.catalog;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.volumes.AttachmentRecords;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What keeps the catalog, and CSI on top of it, from deleting data. */
class DeleteGuardTest extends CatalogFixture {
  private static final VolumeSpec SPEC = VolumeSpec.builder("db", "memory").size("1Gi").build();

  private static String handWritten(String name, String driver, String handle, String spec) {
    return volume(name, "1Gi", spec)
        .replace("local.davit.io", driver)
        .replace("'v1:" + name + "'", "'" + handle + "'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "memory.davit.io"})
  void aVolumeIsNotDeletedWhileAnOlderObjectHasItsHandle(String driver) {
    apply(handWritten("old", driver, "v1:db", ""));
    try (CatalogVolumes volumes = CatalogVolumes.open(builder())) {
      volumes.provision(volumes.runtime(), SPEC);
      String before = everything();

      assertFails(ErrorKind.IN_USE, () -> volumes.delete(volumes.runtime(), "db"))
          .hasMessageContainingAll("v1:db", "volume old");
      assertFails(ErrorKind.IN_USE, () -> claims.deleteVolume("db"))
          .hasMessageContaining("volume old");
      assertThat(everything()).isEqualTo(before);
      assertThat(backEnd.sizes).containsKey("db");

      claims.deleteVolume("old");
      volumes.delete(volumes.runtime(), "db");
      assertThat(backEnd.sizes).isEmpty();
    }
  }

  @Test
  void aCopyOfAnOwnedVolumeIsRefusedHoweverItSpellsThePlugin() {
    String name = bind(growable("fast"), claim("a", "1Gi"));

    assertThatThrownBy(() -> apply(handWritten("copy", "memory", "v1:" + name, "")))
        .hasMessageContaining("this is the handle of volume " + name);
  }

  @Test
  void oneHandleServesTwoHandWrittenVolumesOnlyIfTheyHaveOneSource() {
    apply(handWritten("a", "memory", "shared", ""), handWritten("b", "memory", "shared", ""));

    assertThatThrownBy(
            () ->
                apply(
                    handWritten("c", "memory", "shared", "")
                        .replace("'shared'", "'shared', volumeAttributes: {path: /c}")))
        .hasMessageContainingAll("\"shared\"", "volume a");
  }

  @Test
  void aCsiDeleteLooksForAClaimAtTheLastMoment() {
    try (CatalogVolumes volumes = CatalogVolumes.open(builder())) {
      String name = bind(growable("fast"), claim("a", "1Gi"));

      assertFails(ErrorKind.IN_USE, () -> volumes.delete(volumes.runtime(), name))
          .hasMessageContaining("claim default/a");

      assertThat(backEnd.sizes).containsKey(name);
      assertThat(storedVolume(name).isBeingDeleted()).isFalse();
    }
  }

  @Test
  void aVolumeThatACsiClientHasAttachedIsNotDeleted() {
    try (CatalogVolumes volumes = CatalogVolumes.open(builder())) {
      Volume volume = volumes.provision(volumes.runtime(), SPEC);
      new AttachmentRecords(claims.runtime().home(), "memory")
          .write(volume.handle(), Map.of("node1/iqn", new AttachmentRecords.Access(false, false)));

      for (Runnable delete :
          List.<Runnable>of(
              () -> claims.deleteVolume("db"), () -> claims.runtime().delete(volume))) {

        assertFails(ErrorKind.IN_USE, delete::run).hasMessageContaining("attached to node1");
      }
      assertThat(backEnd.sizes).containsKey("db");

      claims.runtime().detach(volume, NodeId.of("node1"));
      claims.deleteVolume("db");
      assertThat(backEnd.sizes).isEmpty();
    }
  }

  @Test
  void forgettingIsTheWayOutOfAnAttachmentThatNobodyWillEnd() {
    try (CatalogVolumes volumes = CatalogVolumes.open(builder())) {
      Volume volume = volumes.provision(volumes.runtime(), SPEC);
      AttachmentRecords attachments = new AttachmentRecords(claims.runtime().home(), "memory");
      attachments.write(
          volume.handle(), Map.of("node1/iqn", new AttachmentRecords.Access(false, false)));

      claims.forgetVolume("db");

      assertThat(told).contains("volume db may still be attached to node1/iqn");
      assertThat(attachments.nodesOf(volume.handle())).isEmpty();
      assertThat(backEnd.sizes).containsKey("db");
    }
  }

  @Test
  void aStuckClaimThatIsRescuedByHandKeepsWhatWasMade() {
    backEnd.fail("provision", ErrorKind.UNAVAILABLE);
    problem(growable("fast"), claim("a", "1Gi"));
    String made = stored("a").provisionedName();

    assertThat(
            bind(
                handWritten("rescue", "memory", "by-hand", "storageClassName: fast"),
                claim("a", "1Gi")))
        .isEqualTo("rescue");

    assertThat(backEnd.sizes).containsOnlyKeys(made);
    assertThat(catalog.unfinished()).isEmpty();
    assertThat(told).anyMatch(line -> line.matches(".*data is kept.*volume rescue.*"));
  }

  @Test
  void anUnfinishedVolumeIsKeptForAnObjectThatNamesIt() {
    backEnd.fail("provision", ErrorKind.UNAVAILABLE);
    problem(growable("fast"), claim("a", "1Gi"));
    String made = stored("a").provisionedName();
    apply(handWritten("rescue", "memory", "v1:" + made, ""));

    claims.deleteClaim(ref("a"));

    assertThat(backEnd.sizes).containsOnlyKeys(made);
  }
}
