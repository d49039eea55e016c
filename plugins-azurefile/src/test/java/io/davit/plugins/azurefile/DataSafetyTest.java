package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Lost shares, reused names and edited copies. */
class DataSafetyTest extends AzureTestBase {
  @ParameterizedTest
  @EnumSource(Way.class)
  void aCommonShareThatAnotherClaimMadeAnewIsNotTheLostOne(Way way) {
    Volume lost = provision(common("a", way));
    subscription.removeShare(account(lost), shareName(lost));
    assertThat(davit.exists(lost)).isFalse();
    Volume later = provision(common("b", way));

    assertThat(davit.exists(lost)).isFalse();
    assertFails(ErrorKind.NOT_FOUND, () -> davit.expand(lost, 200 * Sizes.GIB), "other volumes");
    davit.delete(lost);

    assertThat(share(later).quotaGib()).isEqualTo(100);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aCopyWithAnEditedHandleOrShareChangesNothing(Way way) {
    Volume original = provision(claim("a", way));
    Volume other = provision(claim("b", way));
    List<?> before = List.copyOf(subscription.shares().values());

    for (Volume copy :
        List.of(
            original.toBuilder().handle(original.handle() + "-copy").build(),
            original.toBuilder().handle(other.handle()).build(),
            original.toBuilder().attribute("shareName", shareName(other)).build())) {
      assertFails(ErrorKind.INVALID, () -> davit.delete(copy), copy.handle(), shareName(copy));
      assertFails(ErrorKind.INVALID, () -> davit.expand(copy, 200 * Sizes.GIB), copy.handle());
    }

    assertThat(List.copyOf(subscription.shares().values())).isEqualTo(before);
  }

  /** Nobody asks whether a name made from a claim's UID is taken, so the plugin is on its own. */
  @ParameterizedTest
  @EnumSource(Way.class)
  void aMarkThatWasOnlyFoundStaysOnItsShare(Way way) {
    VolumeSpec spec = common("pvc-1", way).claimUid("1").build();
    Volume kept = davit.provision(spec, Intent.inMemory());
    Volume neighbour = provision(common("b", way));
    Intent second = Intent.inMemory();

    davit.provision(spec, second);
    davit.abandon(spec, second);
    davit.delete(neighbour);

    assertThat(davit.exists(kept)).isTrue();
  }

  private VolumeSpec.Builder common(String name, Way way) {
    azure.access(Way.ACCOUNT_KEY);
    return claim(name, way)
        .parameter("storageAccount", AzureStandIn.KEY_ACCOUNT)
        .parameter("shareName", "common")
        .size("100Gi");
  }
}
