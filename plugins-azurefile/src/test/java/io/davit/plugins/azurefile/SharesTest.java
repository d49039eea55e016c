package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Fault;
import io.davit.standin.azure.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SharesTest extends AzureTestBase {
  @ParameterizedTest
  @CsvSource({
    "Premium_LRS, 50Gi, 100",
    "PremiumV2_LRS, 5Gi, 32",
    "StandardV2_GZRS, 1, 32",
    "Standard_RAGRS, 5Ti, 5120",
    "Standard_LRS, 100Ti, 102400"
  })
  void aShareHasASizeThatItsSkuOffers(String sku, String size, int gib) {
    Volume volume = provision(claim("a").parameter("skuName", sku).size(size));

    assertThat(share(volume).quotaGib()).isEqualTo(gib);
    assertThat(volume.sizeBytes()).isEqualTo(gib * Sizes.GIB);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aSizeOutOfRangeNamesTheLimitAndContactsNothing(Way way) {
    VolumeSpec.Builder premium = claim("a", way).parameter("skuName", "Premium_LRS");

    assertFails(
        ErrorKind.OUT_OF_RANGE,
        () -> provision(premium.build().toBuilder().size("50Gi").limitBytes(50 * Sizes.GIB)),
        "smallest share of Premium_LRS is 100Gi");
    assertFails(ErrorKind.OUT_OF_RANGE, () -> provision(premium.size("101Ti")), "100Ti");
    assertThat(azure.requests()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void growthPastWhatTheAccountOffersIsOutOfRange(Way way) {
    Volume volume = provision(inHandmade("a", way));

    assertFails(
        ErrorKind.OUT_OF_RANGE,
        () -> davit.expand(volume, Sizes.parse("6Ti")),
        "large file shares");
    assertFails(
        ErrorKind.OUT_OF_RANGE, () -> davit.expand(volume, Long.MAX_VALUE), "largest share");
    assertThat(davit.expand(volume, Sizes.parse("2500M")).sizeBytes()).isEqualTo(3 * Sizes.GIB);
    assertThat(share(volume).quotaGib()).isEqualTo(3);
    assertThat(share(volume).metadata()).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aShareThatWasThereKeepsItsQuotaAndOutlivesItsClaims(Way way) {
    VolumeSpec.Builder first = common("a", way);
    subscription.addShare(AzureStandIn.KEY_ACCOUNT, "common", 500);
    Volume a = provision(first);
    Volume b = provision(common("b", way));

    davit.delete(a);
    davit.delete(b);

    assertThat(a.handle()).isNotEqualTo(b.handle());
    assertThat(share(a)).isEqualTo(new Subscription.Share("common", 500, Map.of(), 0));
    assertThat(notices).hasSize(2).allMatch(notice -> notice.contains("did not create it"));
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aCommonShareOfOursGoesWithItsLastUser(Way way) {
    Volume a = provision(common("a", way).size("200Gi"));
    Volume b = provision(common("b", way));

    davit.delete(a);
    davit.delete(a);
    assertThat(share(b).quotaGib()).isEqualTo(200);

    davit.delete(b);
    assertThat(subscription.shares()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aCommonShareThatAnotherInstallationHasJoinedIsKept(Way way) {
    Volume ours = provision(common("a", way));
    restart(builder -> builder.home(folder.resolve("elsewhere")));
    Volume theirs = provision(common("a", way));
    assertThat(davit.list(common("list", way).build()))
        .extracting(ListedVolume::handle)
        .containsExactly(theirs.handle());

    davit.delete(theirs);
    davit.delete(ours);

    assertThat(share(ours)).isNotNull();
    assertThat(notices).hasSize(2).allMatch(notice -> notice.contains("is kept"));
  }

  @Test
  void aCommonShareGoesWithItsLastUserEvenIfAzureMergesMetadata() {
    azure.habits().mergesMetadata = true;
    Volume a = provision(common("a", Way.RESOURCE_MANAGER));
    Volume b = provision(common("b", Way.RESOURCE_MANAGER));
    davit.delete(a);
    assertThat(davit.exists(a)).isFalse();
    Volume again = provision(common("a", Way.RESOURCE_MANAGER));

    davit.delete(b);
    assertThat(davit.exists(again)).isTrue();
    davit.delete(again);

    assertThat(subscription.shares()).isEmpty();
  }

  @Test
  void onlyARefusedSizeIsReportedAsOne() {
    subscription.addAccount(AzureStandIn.KEY_ACCOUNT, "PremiumV2_LRS", Map.of());
    assertFails(ErrorKind.OUT_OF_RANGE, () -> provision(claim("a", Way.ACCOUNT_KEY)), "32Gi");

    azure.inject(Call.GET_SHARE, new Fault.Refuse(400, "InvalidHeaderValue"));
    assertFails(
        ErrorKind.FAILED, () -> provision(common("b", Way.RESOURCE_MANAGER)), "Azure refused");
  }

  @Test
  void aCloudThatLagsBehindTheSdkServesAndAFarOlderOneIsNamed() {
    azure.habits().newestFilesApi = "2025-05-05";
    assertThat(share(provision(claim("a", Way.ACCOUNT_KEY)))).isNotNull();

    azure.habits().newestFilesApi = "2019-07-07";
    assertFails(
        ErrorKind.UNSUPPORTED, () -> provision(claim("b", Way.ACCOUNT_KEY)), "x-ms-version");
  }

  @Test
  void aShareWithTooManyUsersToCountIsNeverTakenForUnused() {
    ShareMarks marks = ShareMarks.createdBy("0123456789ab");
    List<String> users =
        IntStream.range(0, 400).mapToObj(n -> ShareMarks.userId("0123456789ab", "v" + n)).toList();
    for (String user : users) {
      marks = marks.withUser(user, "0123456789ab");
    }
    assertThat(marks.metadata().toString()).hasSizeLessThan(8192);

    for (String user : users.subList(1, ShareMarks.MOST_USERS)) {
      marks = marks.withoutUser(user);
    }

    assertThat(marks.usersOf("0123456789ab")).containsExactly(users.get(0));
    assertThat(marks.isOnlyUser(users.get(0))).isFalse();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aStrangersShareUnderOurNameIsNeitherTakenNorAbandoned(Way way) {
    VolumeSpec spec = inHandmade("a", way).parameter("clusterName", "prod").build();
    subscription.addShare(AzureStandIn.KEY_ACCOUNT, "prod-dynamic-a", 7);

    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.provision(spec), "not made for this volume");
    davit.abandon(spec);

    assertThat(subscription.shares().values())
        .containsExactly(new Subscription.Share("prod-dynamic-a", 7, Map.of(), 0));
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void snapshotsStopADeleteUnlessTheClassOrTheVolumeSaysOtherwise(Way way) {
    Volume guarded = provision(claim("a", way));
    Volume free = provision(claim("b", way).parameter("deleteSnapshots", "true"));
    subscription.addSnapshot(account(guarded), shareName(guarded));
    subscription.addSnapshot(account(free), shareName(free));

    assertFails(ErrorKind.IN_USE, () -> davit.delete(guarded), "snapshots", "davit.io/set.");
    davit.delete(free);
    assertThat(subscription.shares().values()).containsExactly(share(guarded));

    davit.delete(guarded.toBuilder().annotation("davit.io/set.deleteSnapshots", "true").build());
    assertThat(subscription.shares()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aNameWhoseShareIsBeingDeletedIsWaitedFor(Way way) {
    davit.delete(provision(claim("a", way)));
    azure.inject(Call.CREATE_SHARE, new Fault.Refuse(409, "ShareBeingDeleted"));
    Volume again = provision(claim("a", way));
    assertThat(azure.requests(Call.CREATE_SHARE))
        .extracting(AzureStandIn.Logged::status)
        .containsExactly(201, 409, 201);

    subscription.deletionTime(Duration.ofHours(1));
    davit.delete(again);
    restart(HurriedPlugin.class, builder -> {});

    assertFails(ErrorKind.BUSY, () -> provision(claim("a", way)), "still being deleted");
  }

  @Test
  void deletingNeedsNeitherTheKeysSecretNorTheAccount() {
    Volume first = provision(claim("a"));
    Volume second = provision(claim("b"));
    store.removeSecret(first.secretRef(SecretUse.MOUNT).orElseThrow());
    restart(builder -> {});

    davit.delete(first);
    assertThat(subscription.shares().values()).containsExactly(share(second));

    subscription.removeAccount(account(second));
    davit.delete(second);
    assertThat(notices).singleElement().asString().contains("gone already", "has moved");
    assertThat(davit.exists(second)).isFalse();
    assertFails(ErrorKind.NOT_FOUND, () -> davit.expand(second, 2 * Sizes.GIB), "no share");
  }

  @Test
  void aVolumeMadeWithAKeyIsNotGoneBecauseAResourceGroupLacksItsAccount() {
    VolumeSpec spec = claim("a", Way.ACCOUNT_KEY).build();
    Intent intent = Intent.inMemory();
    Volume volume = davit.provision(spec, intent);
    String config = azure.cloudConfig(Map.of("resourceGroup", AzureStandIn.OTHER_GROUP));
    Volumes elsewhere = davit.withSecret(SecretData.ofText(Map.of("cloud-config", config)));

    assertFails(ErrorKind.UNAVAILABLE, () -> elsewhere.abandon(spec, intent), "may be in another");
    assertFails(ErrorKind.UNAVAILABLE, () -> elsewhere.delete(volume), "may be in another");

    elsewhere.delete(
        volume.toBuilder().annotation("davit.io/set.resourceGroup", AzureStandIn.GROUP).build());
    assertThat(subscription.shares()).isEmpty();
  }

  @Test
  void abandoningARefusedRequestSparesTheOlderVolumeOfItsName() {
    restart(builder -> builder.installation("same"));
    Volume older = provision(claim("a"));
    restart(builder -> builder.installation("same").home(folder.resolve("restored")));
    VolumeSpec larger = claim("a").size("2Gi").build();

    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.provision(larger), "exists with 1Gi");
    davit.abandon(larger);

    assertThat(share(older).quotaGib()).isEqualTo(1);
  }

  @Test
  void aTenantsEditOfTheKeysSecretRedirectsNothing() {
    Volume volume = provision(claim("a"));
    subscription.addAccount("victim", "Standard_LRS", Map.of());
    subscription.addShare("victim", shareName(volume), 1);
    store.putSecret(
        volume.secretRef(SecretUse.MOUNT).orElseThrow(),
        AccountKey.of("victim", Secret.of("a2V5")).data());

    davit.expand(volume, 5 * Sizes.GIB);
    davit.delete(volume);

    assertThat(subscription.shares())
        .isEqualTo(
            Map.of(
                "victim/" + shareName(volume),
                new Subscription.Share(shareName(volume), 1, Map.of(), 0)));
  }

  @Test
  void anInTreeVolumeGrowsInTheAccountThatItsSecretIsNamedFor() {
    store.putSecret(
        ObjectRef.of("davit-system", "azure-cloud-provider"),
        azure.access(Way.RESOURCE_MANAGER).secretData());
    subscription.addAccount("old", "Standard_LRS", Map.of());
    subscription.addShare("old", "data", 1);
    Function<String, Volume> source =
        secret ->
            davit.readSource(
                "azureFile", Map.of("shareName", "data", "secretName", secret), "pv", "team");

    davit.expand(source.apply("azure-storage-account-old-secret"), 4 * Sizes.GIB);
    davit.delete(source.apply("azure-storage-account-old-secret"));

    assertThat(subscription.shares().get("old/data").quotaGib()).isEqualTo(4);
    assertFails(
        ErrorKind.UNSUPPORTED,
        () -> davit.expand(source.apply("by-hand"), 5 * Sizes.GIB),
        "davit.io/set.storageAccount");
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aListingTurnsEveryPageAndHoldsOnlyOurVolumes(Way way) {
    List<Volume> ours =
        IntStream.range(0, 4).mapToObj(n -> provision(claim("v" + n, way))).toList();
    subscription.addShare(account(ours.get(0)), "by-hand", 1);

    assertThat(davit.list(claim("list", way).build()))
        .extracting(ListedVolume::handle)
        .containsExactlyInAnyOrderElementsOf(ours.stream().map(Volume::handle).toList());
  }

  @Test
  void theFilesApisOddWordForAFullAccountIsUnderstood() {
    VolumeSpec.Builder spec = claim("a", Way.ACCOUNT_KEY);
    azure.inject(Call.CREATE_SHARE, new Fault.Refuse(404, "ShareNotFound"));

    assertFails(ErrorKind.NO_ROOM, () -> provision(spec), "full");
  }

  private VolumeSpec.Builder inHandmade(String name, Way way) {
    azure.access(Way.ACCOUNT_KEY);
    return claim(name, way).parameter("storageAccount", AzureStandIn.KEY_ACCOUNT);
  }

  private VolumeSpec.Builder common(String name, Way way) {
    return inHandmade(name, way).parameter("shareName", "common").size("100Gi");
  }
}
