package io.davit.core.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Which claims are meant, and what a plan says of them. */
class MovePlanTest extends MoveFixture {
  @Test
  void aPlanMeasuresTheSourceNamesItsUsersAndChangesNothing() throws IOException {
    Path target = mount("db");
    Files.write(target.resolve("large"), "x".repeat(3 << 20).getBytes(UTF_8));
    String before = everything();

    MovePlan plan = claims.moves().plan(DB, TO_FAR);

    assertThat(plan.status()).isEqualTo(MovePlan.Status.READY);
    assertThat(plan.fromClass()).contains("fast");
    assertThat(plan.sizeBytes()).hasValue(8 * Sizes.MIB);
    assertThat(plan.usedBytes().orElseThrow()).isBetween(3 * Sizes.MIB, 4 * Sizes.MIB);
    assertThat(plan.users())
        .containsExactly("the mount at " + folder.toRealPath().resolve("mounted-db"));
    assertThat(plan.method()).isPresent();
    assertThat(everything()).isEqualTo(before);
    expectOnly(volumeOf("db"));
  }

  @Test
  void aPlanSaysWhenItCannotMeasure() {
    bind(
        claim("other", "8Mi", "storageClassName: far")
            .replace("ReadWriteOnce", "ReadWriteOncePod"));
    MoveRequest home = MoveRequest.to("fast").build();
    Path target = mount("other");
    MovePlan plan = claims.moves().plan(ref("other"), home);
    assertThat(plan.usedBytes()).isEmpty();
    assertThat(plan.notes())
        .singleElement()
        .asString()
        .contains("could not be measured", "ReadWriteOncePod");

    unmount(target);
    shelf().fail("stage", ErrorKind.UNAVAILABLE);
    assertThat(claims.moves().plan(ref("other"), home).notes())
        .singleElement()
        .asString()
        .contains("planted fault in stage");
  }

  @Test
  void whatIsInTheWayIsInThePlanAndRefusesTheMove() {
    apply(claim("pending", "1Mi", "storageClassName: none"));
    blocked(ref("nobody"), TO_FAR, "there is no claim default/nobody");
    blocked(ref("pending"), TO_FAR, "is Pending");
    blocked(DB, MoveRequest.to("fur").build(), "\"fur\"");
    blocked(DB, MoveRequest.to("far").sizeBytes(Sizes.MIB).build(), "the claim asks for 8Mi");
    blocked(DB, MoveRequest.to("far").evict(true).build(), "--evict is for the pods of a cluster");
    refused("--evict", () -> claims.moves().rollBack(DB, GENTLY.withEvict(true), teller));
    assertThat(claims.moves().plan(DB, MoveRequest.to("fast").build()).status())
        .isEqualTo(MovePlan.Status.NOT_NEEDED);
  }

  @Test
  void aLossNeedsToBeAllowed() {
    shelf().cannotKeep = Set.of(FileFeature.OWNERS);
    restart();
    bind(claim("shared", "8Mi").replace("ReadWriteOnce", "ReadWriteMany"));
    write("shared", "many");
    MovePlan plan = claims.moves().plan(ref("shared"), TO_FAR);
    assertThat(plan.lostFeatures()).containsExactly(FileFeature.OWNERS);
    assertThat(plan.lostAccessModes()).containsExactly(AccessMode.READ_WRITE_MANY);
    blocked(ref("shared"), TO_FAR, "--allow-loss owners,access-modes");

    claims
        .moves()
        .apply(
            ref("shared"),
            MoveRequest.to("far")
                .allowLossOf(plan.lostFeatures())
                .allowFewerAccessModes(true)
                .build(),
            teller);

    assertThat(claims.volume(ref("shared")).accessModes())
        .containsExactly(AccessMode.READ_WRITE_ONCE);
    assertThat(read("shared")).isEqualTo("many");
  }

  @Test
  void claimsAreSelectedByNamespaceLabelsAndTheClassOfTheirVolumes() {
    ObjectRef theirs = ObjectRef.of("team", "db");
    claims.create(
        ClaimSpec.builder(theirs)
            .size("1Mi")
            .className("fast")
            .labels(Map.of("app", "db"))
            .build());
    move(TO_FAR);
    Moves moves = claims.moves();

    assertThat(moves.select(ClaimSelection.all())).containsExactly(DB, theirs);
    assertThat(moves.select(ClaimSelection.all().inNamespace("team"))).containsExactly(theirs);
    assertThat(moves.select(ClaimSelection.all().withLabels("app=db"))).containsExactly(theirs);
    assertThat(moves.select(ClaimSelection.all().ofClass("far"))).containsExactly(DB);
    assertThat(moves.select(ClaimSelection.all().ofClass("far").withLabels("app"))).isEmpty();
    apply(claim("pending", "1Mi", "storageClassName: none"));
    assertThat(moves.select(ClaimSelection.all().ofClass("none"))).isEmpty();
  }

  private void blocked(ObjectRef claim, MoveRequest request, String reason) {
    MovePlan plan = claims.moves().plan(claim, request);
    assertThat(plan.status()).isEqualTo(MovePlan.Status.BLOCKED);
    assertThat(plan.reasons()).singleElement().asString().contains(reason);
    refused(reason, () -> claims.moves().apply(claim, request, teller));
  }
}
