package io.davit.plugins.azurefile;

import static io.davit.api.Sizes.GIB;
import static io.davit.standin.azure.AzureStandIn.KEY_ACCOUNT;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.Volume;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Item;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RoomTest extends AzureTestBase {
  private static final long TIB = 1024 * GIB;

  private Room room(VolumeSpec.Builder spec) {
    return davit.room(spec.build()).get(0);
  }

  private VolumeSpec.Builder in(String sku, String name, Way way) {
    if (subscription.accounts().isEmpty()) {
      subscription.addAccount(KEY_ACCOUNT, sku, Map.of());
    }
    return claim(name, way).parameter("storageAccount", KEY_ACCOUNT).parameter("skuName", sku);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aProvisionedAccountsFreeSpaceIsWhatAzureStillGrants(Way way) {
    provision(in("Premium_LRS", "kept", way).size("30Ti"));
    davit.delete(provision(in("Premium_LRS", "deleted", way).size("20Ti")));

    assertThat(room(in("Premium_LRS", "any", way)).pool())
        .isEqualTo(
            Pool.builder(KEY_ACCOUNT)
                .totalBytes(100 * TIB)
                .freeBytes(50 * TIB)
                .promisedBytes(30 * TIB)
                .largestVolumeBytes(100 * TIB)
                .build());
    assertFails(
        ErrorKind.NO_ROOM, () -> provision(in("Premium_LRS", "a", way).sizeBytes(50 * TIB + GIB)));
    provision(in("Premium_LRS", "b", way).size("50Ti"));
    assertThat(room(in("Premium_LRS", "any", way)).largestVolumeBytes()).hasValue(0);
    assertFails(
        ErrorKind.UNSUPPORTED,
        () -> room(in("Premium_LRS", "any", way).parameter("shareName", "common")),
        "may join a share");
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aPayAsYouGoAccountIsThinAndHeldToItsOvercommit(Way way) {
    // A thousandth of 5 PiB is 5,242.88 GiB.
    Volume volume =
        provision(in("Standard_LRS", "a", way).size("4Ti").parameter("overcommit", "0.001"));

    Pool pool = room(in("Standard_LRS", "any", way)).pool();
    assertThat(pool.isThin()).isTrue();
    assertThat(pool.totalBytes()).hasValue(5 * 1024 * TIB);
    assertThat(pool.promisedBytes()).hasValue(4 * TIB);
    assertThat(pool.freeBytes()).isEmpty();
    assertFails(
        ErrorKind.NO_ROOM,
        () -> provision(in("Standard_LRS", "b", way).size("2Ti").parameter("overcommit", "0.001")),
        "overcommit");
    provision(in("Standard_LRS", "c", way).size("1Ti"));
    assertFails(ErrorKind.NO_ROOM, () -> davit.expand(volume, 5 * TIB), "overcommit");
    davit.expand(volume, 4 * TIB + 100 * GIB);
  }

  @Test
  void overcommitNeedsOneThinAccount() {
    assertFails(
        ErrorKind.INVALID,
        () ->
            provision(claim("a").parameter("skuName", "Standard_LRS").parameter("overcommit", "1")),
        "overcommit needs storageAccount");
    assertFails(
        ErrorKind.INVALID,
        () -> provision(in("Premium_LRS", "a", Way.ACCOUNT_KEY).parameter("overcommit", "1")),
        "Standard_*");
  }

  @Test
  void aKeyDoesNotTellAnAccountsSize() {
    provision(claim("a", Way.ACCOUNT_KEY));

    Room room = room(claim("any", Way.ACCOUNT_KEY));

    assertThat(room.pool().promisedBytes()).hasValue(GIB);
    assertThat(room.pool().totalBytes()).isEmpty();
    assertThat(room.availableBytes()).isEmpty();
  }

  @Test
  void thePluginsOwnAccountsLimitOnlyOneShareAndCostNoRequest() {
    Room room = room(claim("any").parameter("enableLargeFileShares", "false"));

    assertThat(room.pool())
        .isEqualTo(
            Pool.builder("cluster/westeurope/Standard_LRS").largestVolumeBytes(5 * TIB).build());
    assertThat(azure.requests()).isEmpty();
    assertFails(
        ErrorKind.NOT_FOUND,
        () -> room(claim("any").parameter("storageAccount", "missing")),
        "has no storage account missing");
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void usageIsTheSharesAndNeverStandsForAFolders(Way way) {
    Volume volume = provision(claim("a", way).parameter("shareName", "common"));
    Volume folder =
        provision(claim("b", way).parameter("shareName", "common").parameter("folderName", "b"));
    assertThat(davit.usedBytes(volume)).hasValue(0);
    subscription.putItem(account(volume), "common", "file", Item.newFile("x".repeat(5000)));

    assertThat(davit.usedBytes(volume)).hasValue(5000);
    assertThat(davit.usedBytes(folder)).isEmpty();
    assertThat(azure.requests(Call.LIST_DIRECTORY)).isEmpty();
    subscription.removeShare(account(volume), "common");
    assertFails(ErrorKind.NOT_FOUND, () -> davit.usedBytes(volume), "has no share common");
  }
}
