package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Subscription;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The parameters that set up accounts and shares. */
class SettingsTest extends AzureTestBase {
  @Test
  void withoutSoftDeleteAnAccountsRoomIsFreeAtOnceEvenAfterAnInterruptedSetUp() {
    VolumeSpec.Builder spec =
        claim("a")
            .parameter("skuName", "Premium_LRS")
            .parameter("disableDeleteRetentionPolicy", "true")
            .size("60Ti");
    azure.forbid(Call.SET_FILE_SERVICE);
    assertFails(ErrorKind.DENIED, () -> provision(spec), "fileServices/write");
    assertThat(subscription.shares()).isEmpty();
    azure.forbid();

    davit.delete(provision(spec));
    Volume again = provision(spec);

    assertThat(subscription.softDeleted(account(again))).isEmpty();
    assertThat(subscription.accounts()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "requireInfraEncryption, true, /encryption/requireInfrastructureEncryption, true",
    "allowBlobPublicAccess, true, /allowBlobPublicAccess, true",
    "allowCrossTenantReplication, false, /allowCrossTenantReplication, false",
    "publicNetworkAccess, disabled, /publicNetworkAccess, Disabled",
    "enableLargeFileShares, false, /largeFileSharesState, ''"
  })
  void aSettingGetsAnAccountOfItsOwn(String name, String value, String property, String sent) {
    String plain = account(provision(claim("a")));

    String special = account(provision(claim("b").parameter(name, value)));

    assertThat(special).isNotEqualTo(plain);
    assertThat(subscription.createdWith(special).at(property).asText()).isEqualTo(sent);
    assertThat(account(provision(claim("c").parameter(name, value)))).isEqualTo(special);
    assertThat(account(provision(claim("d").parameter("allowSharedKeyAccess", "true"))))
        .isEqualTo(plain);
  }

  @Test
  void aNamedAccountIsNeverChangedAndTheUserIsTold() {
    subscription.addAccount("theirs", "Standard_LRS", Map.of());

    provision(
        claim("a")
            .parameter("storageAccount", "theirs")
            .parameter("disableDeleteRetentionPolicy", "true"));

    assertThat(azure.requests(Call.SET_FILE_SERVICE)).isEmpty();
    assertThat(notices)
        .singleElement()
        .asString()
        .contains("theirs", "disableDeleteRetentionPolicy");
  }

  @Test
  void aReadAccessAccountHasLargeSharesOnlyOnRequest() {
    azure.habits().largeSharesWithReadAccess = true;
    VolumeSpec.Builder spec =
        claim("a").parameter("storageAccountType", "Standard_RAGRS").size("6Ti");
    assertFails(ErrorKind.OUT_OF_RANGE, () -> provision(spec), "enableLargeFileShares");
    assertThat(subscription.accounts()).isEmpty();

    Volume volume = provision(spec.parameter("enableLargeFileShares", "true"));

    assertThat(davit.expand(volume, Sizes.parse("7Ti")).sizeBytes()).isEqualTo(Sizes.parse("7Ti"));
  }

  @Test
  void aTagsValueMayHoldAnEqualsSignAndWithAnotherDelimiterAComma() {
    provision(
        claim("a").parameter("tags", "query=a=b;teams=x,y").parameter("tagValueDelimiter", ";"));

    assertThat(subscription.accounts().get(0).tags())
        .containsEntry("query", "a=b")
        .containsEntry("teams", "x,y");
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aShareGetsItsTier(Way way) {
    Volume volume =
        provision(
            claim("pvc-1", way)
                .parameter("accessTier", "cool")
                .parameter("shareNamePrefix", "logs"));

    assertThat(subscription.performance(account(volume), "logs-pvc-1").tier()).isEqualTo("Cool");
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aV2ShareGetsItsPerformanceAndKeepsItWhenItGrows(Way way) {
    subscription.addAccount(AzureStandIn.KEY_ACCOUNT, "PremiumV2_LRS", Map.of());
    VolumeSpec.Builder spec =
        claim("a", way)
            .parameter("storageAccount", AzureStandIn.KEY_ACCOUNT)
            .parameter("provisionedBandwidth", "200")
            .size("32Gi");
    assertFails(
        ErrorKind.INVALID,
        () -> provision(spec.parameter("provisionedIOPS", "5")),
        "provisionedIOPS");
    Volume volume = provision(spec.parameter("provisionedIOPS", "5000"));

    davit.expand(volume, Sizes.parse("10Ti"));

    assertThat(subscription.performance(account(volume), shareName(volume)))
        .isEqualTo(new Subscription.Performance("", 5000, 200));
  }

  @ParameterizedTest
  @CsvSource({
    "provisionedIOPS, 5000, '', needs a skuName of StandardV2_*",
    "shareAccessTier, Hot, Premium_LRS, Premium_LRS has no shareAccessTier Hot",
    "storageAccountType, Standard_ZRS, Standard_LRS, two values",
    "folderName, logs, '', needs shareName"
  })
  void parametersThatDoNotFitTogetherMakeNothing(
      String name, String value, String sku, String words) {
    assertFails(
        ErrorKind.INVALID,
        () -> provision(claim("a").parameter(name, value).parameter("skuName", sku)),
        words);

    assertThat(subscription.accounts()).isEmpty();
  }

  @Test
  void aNamedSecretIsCreatedOnceAndNeverOverwritten() {
    Volume first = provision(claim("a").parameter("secretName", "files"));
    assertThat(first.secretRef(SecretUse.MOUNT)).contains(ObjectRef.of("team", "files"));

    assertFails(
        ErrorKind.DENIED,
        () -> provision(claim("b", Way.ACCOUNT_KEY).parameter("secretName", "files")),
        "secretName",
        "team/files");

    assertThat(mountKey(first)).isEqualTo(subscription.key(account(first)));
    assertThat(subscription.shares()).hasSize(1);
  }

  @Test
  void aClassMayNameAnotherSubscriptionThanTheConfiguration() {
    String config = azure.cloudConfig(Map.of("subscriptionId", "other"));
    Volumes caller = davit.withSecret(SecretData.ofText(Map.of("cloud-config", config)));

    caller.delete(
        caller.provision(
            bareClaim("a").parameter("subscriptionID", AzureStandIn.SUBSCRIPTION).build()));

    assertThat(azure.requests(Call.DELETE_SHARE)).hasSize(1);
  }
}
