package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.claims.Manifests;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CreateTest extends CatalogFixture {
  private static ClaimSpec.Builder spec(String size) {
    return ClaimSpec.builder(ref("a")).size(size);
  }

  private void assertRefused(ClaimSpec.Builder spec, String message) {
    String before = everything();
    assertThatThrownBy(() -> claims.create(spec.build()))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
    assertThat(everything()).isEqualTo(before);
  }

  @Test
  void withNoClassItIsADirectoryThatGrowsAndGoesWithItsClaim() {
    ClaimInfo claim = claims.create(spec("1Gi").build());

    assertThat(claim.phase()).isEqualTo(ClaimInfo.Phase.BOUND);
    assertThat(claim.className()).contains("local");
    assertThat(claim.accessModes()).containsExactly(AccessMode.READ_WRITE_ONCE);
    assertThat(claims.volume(ref("a")).driver()).isEqualTo("local.davit.io");
    assertThat(claims.objects().classes().get("local").isDefault()).isFalse();
    assertThat(claims.create(spec("2Gi").build()).sizeBytes()).isEqualTo(2 * Sizes.GIB);

    claims.deleteClaim(ref("a"));
    assertThat(catalog.volumes()).isEmpty();
    assertThat(claims.diagnostics().audit().findings()).isEmpty();
  }

  @Test
  void theDefaultClassComesBeforeADirectoryButMovesNoClaim() {
    claims.create(spec("1Gi").build());
    apply(
        growable("fast")
            .replace(
                "name: fast",
                "name: fast, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}"));

    assertThat(claims.create(spec("1Gi").build()).className()).contains("local");
    assertThat(claims.create(ClaimSpec.builder(ref("b")).size("1Gi").build()).className())
        .contains("fast");
  }

  @Test
  void anotherClassNamedLocalIsLeftAlone() {
    apply(growable("local"));

    assertThat(claims.create(spec("1Gi").build()).className()).contains("local-2");
    assertThat(claims.objects().classes().get("local").provisioner()).isEqualTo("memory");
    assertThat(backEnd.sizes).isEmpty();
  }

  @Test
  void aDirectoryIsNeverAVolumeThatSomeoneWroteWithTheClassLocal() {
    apply(volume("disk", "1Gi", "storageClassName: local"));

    assertThat(claims.create(spec("1Gi").build()).className()).contains("local-2");

    assertThat(claims.objects().classes().find("local")).isEmpty();
    ClaimSpec named = ClaimSpec.builder(ref("b")).size("1Gi").className("local").build();
    assertThat(claims.create(named).volumeName()).contains("disk");
  }

  @Test
  void anotherClaimThatWaitsForTheClassLocalGetsNoDirectory() {
    apply(claim("waiting", "1Gi", "storageClassName: local"));

    assertThat(claims.create(spec("1Gi").build()).className()).contains("local-2");

    assertThat(claims.objects().claims().get(ref("waiting")).phase())
        .isEqualTo(ClaimInfo.Phase.PENDING);
    assertRefused(
        ClaimSpec.builder(ref("b")).size("1Gi").className("local"), "did you mean \"local-2\"");
    assertThat(claims.create(ClaimSpec.builder(ref("waiting")).size("1Gi").build()).className())
        .contains("local");
  }

  @Test
  void aClaimThatWaitsForANamedVolumeCanStillTakeIt() {
    apply(claim("a", "1Gi", "volumeName: disk"));

    assertThatThrownBy(() -> claims.create(spec("1Gi").build())).hasMessageContaining("is Pending");

    assertThat(claims.objects().classes().list()).isEmpty();
    apply(volume("disk", "1Gi", ""));
    assertThat(claims.volume(ref("a")).name()).isEqualTo("disk");
  }

  @Test
  void aClaimThatAnotherCallGaveAnotherClassIsNotReturned() {
    apply(growable("fast"));
    // The listener hears of the added class after the claim is stored, and before it is bound.
    ClaimsListener rival =
        new ClaimsListener() {
          @Override
          public void changed(String line) {
            if (line.equals("class local created")) {
              claims.create(spec("1Gi").className("fast").build());
            }
          }
        };

    try (Claims first = Claims.open(builder(), rival)) {
      assertThatThrownBy(() -> first.create(spec("1Gi").className("local").build()))
          .hasMessageContaining("exists with class fast");
    }
  }

  @Test
  void aRepeatKeepsWhatOnlyAManifestCanSay() {
    bind(
        growable("fast"),
        claim("a", "1Gi")
            .replace("name: a", "name: a, labels: {plan: free}, annotations: {note: kept}"));
    String before = everything();

    claims.create(spec("1Gi").build());
    claims.create(spec("1Gi").className("fast").build());

    assertThat(everything()).isEqualTo(before);
    assertThat(claims.create(spec("1Gi").labels(Map.of("tier", "1")).build()).labels())
        .isEqualTo(Map.of("plan", "free", "tier", "1"));
  }

  @Test
  void aRepeatThatContradictsTheClaimChangesNothing() {
    apply(growable("fast"), growable("slow"));
    claims.create(spec("2Gi").className("fast").build());

    assertRefused(spec("2Gi").className("slow"), "exists with class fast");
    assertRefused(spec("2Gi").className("local"), "exists with class fast");
    assertRefused(spec("1Gi"), "cannot shrink from 2Gi to 1Gi");
    assertRefused(spec("2Gi").volumeMode(VolumeMode.BLOCK), "spec.volumeMode");
    assertRefused(spec("2Gi").accessModes(AccessMode.READ_WRITE_MANY), "spec.accessModes");
  }

  @Test
  void aRefusedClaimLeavesNoClassBehind() {
    assertRefused(
        spec("1Gi").accessModes(AccessMode.READ_WRITE_ONCE_POD, AccessMode.READ_ONLY_MANY),
        "cannot be combined");
    assertRefused(spec("1Gi").labels(Map.of("plan", "no spaces")), "not a label value");
  }

  @Test
  void anUnknownClassIsRefusedUnlessAVolumeHasIt() {
    apply(growable("fast"), volume("disk", "1Gi", "storageClassName: manual"));

    assertRefused(spec("1Gi").className("fsat"), "did you mean \"fast\"");
    assertThat(claims.create(spec("1Gi").className("manual").build()).volumeName())
        .contains("disk");
  }

  @Test
  void aRepeatFinishesWhatFailed() {
    apply(growable("fast"));
    backEnd.fail("provision", ErrorKind.UNAVAILABLE);

    assertThatThrownBy(() -> claims.create(spec("1Gi").className("fast").build()))
        .isExactlyInstanceOf(StorageException.class)
        .hasMessageContaining("claim default/a is Pending");

    backEnd.faults.clear();
    restart();
    ClaimInfo claim = claims.create(spec("1Gi").build());
    assertThat(backEnd.sizes).containsOnlyKeys(claim.volumeName().orElseThrow());
  }

  @Test
  void callsAtOnceMakeOneVolume() {
    apply(growable("fast"));
    ClaimSpec spec = spec("1Gi").className("fast").build();

    List<ClaimInfo> results =
        IntStream.range(0, 8).parallel().mapToObj(n -> claims.create(spec)).toList();

    assertThat(results).extracting(ClaimInfo::volumeName).containsOnly(stored("a").volumeName());
    assertThat(backEnd.sizes).hasSize(1);
  }

  @Test
  void theDefaultAccessModeIsOneThatThePluginHas() {
    try (Claims shared = Claims.open(builder().plugin(SharesOnly.class))) {
      shared.apply(Manifests.parse(growable("fast").replace("memory", "shares")));

      assertThat(shared.create(spec("1Gi").className("fast").build()).accessModes())
          .containsExactly(AccessMode.READ_WRITE_MANY);
    }
  }

  @Test
  void theBuilderRefusesBadValues() {
    assertThatThrownBy(() -> spec("0")).hasMessageContaining("more than zero");
    assertThatThrownBy(() -> spec("100m")).hasMessageContaining("write 100Mi or 100M");
    assertThatThrownBy(() -> spec("1Gi").className("")).hasMessageContaining("not an object name");
    assertThatThrownBy(ClaimSpec.builder(ref("a"))::build).hasMessageContaining("needs a size");
  }

  /** A back end that has no ReadWriteOnce. */
  public static final class SharesOnly implements StoragePlugin, Provisioner {
    @Override
    public PluginInfo info() {
      return PluginInfo.builder("shares")
          .accessModes(AccessMode.READ_ONLY_MANY, AccessMode.READ_WRITE_MANY)
          .build();
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      return ProvisionResult.builder("v1:" + request.name(), Sizes.GIB).build();
    }

    @Override
    public void abandon(ProvisionRequest request) {}

    @Override
    public void delete(VolumeRequest request) {}
  }
}
