package io.davit.core.internal.catalog;

import static io.davit.core.internal.catalog.CopyFixture.fails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A copy that this machine makes, since no back end can. */
class CreateAcrossTest extends MoveFixture {
  private static final ObjectRef COPY = ref("copy");

  @Test
  void aClaimIsCopiedToAnotherBackEnd() {
    apply(farClass("far", "reclaimPolicy: Retain"));

    ClaimInfo made = claims.create(copy().build());

    assertThat(made.className()).contains("far");
    assertThat(made.volumeName()).contains(stored("copy").provisionedName());
    assertThat(storedVolume(volumeOf("copy")).reclaimPolicy()).isEqualTo("Retain");
    assertThat(read("copy")).isEqualTo("one");
    write("db", "two");
    assertThat(claims.create(copy().build()).volumeName())
        .as("a repeat")
        .isEqualTo(made.volumeName());
    assertThat(read("copy")).isEqualTo("one");
    expectOnly(volumeOf("db"), volumeOf("copy"));
  }

  @Test
  void aSnapshotIsCopiedWhileItsClaimIsInUse() {
    claims.snapshots().take(DB, "monday");
    write(mount("db"), "two");

    claims.create(copy().fromSnapshot("monday").build());
    claims.create(copy().fromSnapshot("monday").build());

    assertThat(read("copy")).isEqualTo("one");
    claims.snapshots().delete(ref("monday"));
    expectOnly(volumeOf("db"), volumeOf("copy"));
  }

  @Test
  void theImplicitLocalClassTakesACopyToo() {
    bind(claim("other", "8Mi", "storageClassName: far"));
    write("other", "far away");

    claims.create(copy().fromClaim("other").className("local").build());

    assertThat(read("copy")).isEqualTo("far away");
    claims.deleteClaim(COPY);
    expectOnly(volumeOf("db"), volumeOf("other"));
  }

  @Test
  void itIsOnePointInTimeOrRefused() {
    Path target = mount("db");
    refused(
        "only while nothing can write to it: end the mount at",
        () -> claims.create(copy().build()));
    unmount(target);
    List<String> meanwhile = new ArrayList<>();
    shelf()
        .faults
        .put(
            "stage",
            () ->
                CompletableFuture.runAsync(
                        () -> {
                          fails(
                              ErrorKind.BUSY,
                              "takes no new users during its copy to claim default/copy",
                              () -> mount("db"));
                          claims.list().forEach(claim -> meanwhile.add(claim.name()));
                        })
                    .join());

    claims.create(copy().build());

    assertThat(meanwhile).as("the claims while it was copied").containsExactly("db");
  }

  @Test
  void aCopyThatFailsLeavesNoClaimAndNoVolume() {
    write("db", "x".repeat(2 << 20));

    fails(
        ErrorKind.NO_ROOM,
        "claim default/copy is not created",
        () -> claims.create(copy().size("1Mi").build()));

    assertThat(claims.list()).containsExactly(DB);
    expectOnly(volumeOf("db"));
  }

  @Test
  void aLossNeedsToBeAllowedAndModesFollowTheBackEnd() {
    shelf().cannotKeep = Set.of(FileFeature.OWNERS);
    restart();
    bind(claim("shared", "8Mi").replace("ReadWriteOnce", "ReadWriteMany"));
    ClaimSpec.Builder spec = copy().fromClaim("shared");

    refused("give --allow-loss owners", () -> claims.create(spec.build()));
    spec.allowLossOf(Set.of(FileFeature.OWNERS));
    refused(
        "ReadWriteMany", () -> claims.create(spec.accessModes(AccessMode.READ_WRITE_MANY).build()));

    assertThat(claims.create(spec.accessModes().build()).accessModes())
        .containsExactly(AccessMode.READ_WRITE_ONCE);
  }

  private static ClaimSpec.Builder copy() {
    return ClaimSpec.builder(COPY).fromClaim("db").className("far");
  }
}
