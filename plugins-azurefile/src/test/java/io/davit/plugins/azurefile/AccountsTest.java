package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.core.VolumeSpec;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Fault;
import io.davit.standin.azure.Habits;
import io.davit.standin.azure.Subscription;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class AccountsTest extends AzureTestBase {
  @Test
  void aVolumeLooksAsTheInTreeDriversDid() {
    Volume volume =
        provision(
            claim("pvc-1")
                .size("2500M")
                .parameters(
                    Map.of(
                        "SKUNAME",
                        "standard_zrs",
                        "location",
                        "East US",
                        "resourceGroup",
                        AzureStandIn.OTHER_GROUP,
                        "secretNamespace",
                        "keys",
                        "server",
                        "",
                        "clusterName",
                        "prod",
                        "tags",
                        "team = a, empty=")));

    String account = account(volume);
    assertThat(subscription.accounts())
        .containsExactly(
            new Subscription.Account(
                account,
                AzureStandIn.OTHER_GROUP,
                "Standard_ZRS",
                "eastus",
                Map.of(
                    "team", "a",
                    "empty", "",
                    "davit-installation", runtime.installationId(),
                    "davit-secret-namespace", "keys")));
    assertThat(share(volume).name()).isEqualTo("prod-dynamic-pvc-1");
    assertThat(share(volume).quotaGib()).isEqualTo(3);
    assertThat(volume.sizeBytes()).isEqualTo(3 * Sizes.GIB);
    assertThat(volume.attribute("server")).contains(account + ".file.stand-in.invalid");
    assertThat(volume.annotations())
        .containsEntry("kubernetes.io/createdby", "azure-file-dynamic-provisioner")
        .containsEntry("kubernetes.io/azure-file-resource-group", AzureStandIn.OTHER_GROUP);
    assertThat(
            store.findSecret(ObjectRef.of("keys", "azure-storage-account-" + account + "-secret")))
        .contains(
            SecretData.ofText(
                Map.of(
                    "azurestorageaccountname",
                    account,
                    "azurestorageaccountkey",
                    subscription.key(account))));
    davit.delete(volume);
    assertThat(subscription.shares()).isEmpty();
  }

  @Test
  void itPicksOnlyItsOwnAccountOfThatNamespaceAndSku() {
    for (String name : List.of("aaa", "aab", "aac")) {
      subscription.addAccount(name, "Standard_LRS", Map.of());
    }
    subscription.addAccount("aad", "Standard_LRS", marks("another-cluster", "team"));
    subscription.addAccount("onpagetwo", "Standard_LRS", marks(runtime.installationId(), "team"));

    assertThat(account(provision(claim("a")))).isEqualTo("onpagetwo");
    assertThat(
            Stream.of(
                    claim("b").claim(ObjectRef.of("rival", "b")),
                    claim("c").parameter("skuName", "Standard_GRS"),
                    claim("d").parameter("location", "eastus"))
                .map(spec -> account(provision(spec))))
        .doesNotHaveDuplicates()
        .allMatch(name -> name.matches("davit[0-9a-f]{19}"));
  }

  @Test
  void fiftyClaimsShareOneSlowCreationAndOneThrottledKeyRequest() throws Exception {
    subscription.creationTime(Duration.ofSeconds(5));
    azure.inject(Call.LIST_KEYS, new Fault.Throttle(2));
    List<Callable<Volume>> claims =
        IntStream.range(0, 50)
            .mapToObj(number -> claim("pvc-" + number))
            .<Callable<Volume>>map(spec -> () -> provision(spec))
            .toList();

    ExecutorService threads = Executors.newFixedThreadPool(50);
    try {
      for (Future<Volume> volume : threads.invokeAll(claims)) {
        assertThat(share(volume.get())).isNotNull();
      }
    } finally {
      threads.shutdownNow();
    }

    assertThat(subscription.accounts()).hasSize(1);
    assertThat(subscription.shares()).hasSize(50);
    for (Call once : List.of(Call.TOKEN, Call.LIST_ACCOUNTS, Call.CREATE_ACCOUNT)) {
      assertThat(azure.requests(once)).hasSize(1);
    }
    List<AzureStandIn.Logged> keys = azure.requests(Call.LIST_KEYS);
    assertThat(keys).extracting(AzureStandIn.Logged::status).containsExactly(429, 200);
    assertThat(keys.get(1).time()).isAfter(keys.get(0).time().plusSeconds(2));
  }

  @Test
  void aPauseOutlastsTheCallThatWasGivenIt() {
    provision(claim("first"));
    azure.inject(Call.CREATE_SHARE, new Fault.Throttle(900));

    assertFails(ErrorKind.BUSY, () -> provision(claim("a")), "throttling");
    assertFails(ErrorKind.BUSY, () -> provision(claim("b")), "throttling");

    assertThat(azure.requests(Call.CREATE_SHARE))
        .extracting(AzureStandIn.Logged::status)
        .containsExactly(201, 429);
  }

  @Test
  void aFullAccountIsFollowedByANewOneAndStillTakesWhatFits() {
    Volume first = provision(premium("first", "99Ti"));
    Volume second = provision(premium("second", "100Ti"));
    Volume small = provision(premium("small", "1Ti"));

    assertThat(account(second)).isNotEqualTo(account(first));
    assertThat(account(small)).isEqualTo(account(first));
    assertThat(subscription.accounts()).hasSize(2);
    assertFails(ErrorKind.NO_ROOM, () -> davit.expand(small, Sizes.parse("2Ti")), "full");
    restart(builder -> {});
    assertThat(provision(premium("second", "100Ti"))).isEqualTo(second);
  }

  @Test
  void aRefusalByAnEmptyAccountMakesNoFurtherAccounts() {
    Fault full = new Fault.Refuse(400, "TotalSharesProvisionedIopsExceedsAccountLimit");
    azure.inject(Call.CREATE_SHARE, full, full);

    assertFails(ErrorKind.NO_ROOM, () -> provision(claim("a")), "full");
    assertFails(ErrorKind.NO_ROOM, () -> provision(claim("a")), "full");

    assertThat(subscription.accounts()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"Premium_LRS, 60Ti", "PremiumV2_LRS, 60Ti", "StandardV2_LRS, 150Ti"})
  void anAccountThatDeletedSharesFillIsFollowedByANewOne(String sku, String size) {
    Volume deleted = provision(claim("a").parameter("skuName", sku).size(size));
    davit.delete(deleted);

    Volume next = provision(claim("b").parameter("skuName", sku).size(size));

    assertThat(account(next)).isNotEqualTo(account(deleted));
    assertThat(subscription.accounts()).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aNamedAccountThatDeletedSharesFillSaysSo(Way way) {
    subscription.addAccount(AzureStandIn.KEY_ACCOUNT, "Premium_LRS", Map.of());
    VolumeSpec.Builder spec =
        claim("a", way).parameter("storageAccount", AzureStandIn.KEY_ACCOUNT).size("60Ti");
    davit.delete(provision(spec));

    assertFails(ErrorKind.NO_ROOM, () -> provision(spec), "full", "soft delete");
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void anAccountWithoutKeyAccessIsRefusedBeforeAnythingIsMade(Way way) {
    subscription.addAccount(AzureStandIn.KEY_ACCOUNT, "Standard_LRS", Map.of());
    subscription.acceptKeys(AzureStandIn.KEY_ACCOUNT, false);
    VolumeSpec.Builder spec = claim("a", way).parameter("storageAccount", AzureStandIn.KEY_ACCOUNT);
    ErrorKind kind = way == Way.ACCOUNT_KEY ? ErrorKind.DENIED : ErrorKind.UNSUPPORTED;

    assertFails(kind, () -> provision(spec), AzureStandIn.KEY_ACCOUNT, "allowSharedKeyAccess");
    assertThat(azure.requests(Call.CREATE_SHARE)).isEmpty();
    assertThat(store.secrets).hasSize(1);

    subscription.acceptKeys(AzureStandIn.KEY_ACCOUNT, true);
    assertThat(share(provision(spec))).isNotNull();
  }

  @Test
  void aPolicyAgainstKeysIsNamedAndMakesNoFurtherAccounts() {
    azure.inject(Call.CREATE_ACCOUNT, new Fault.Refuse(403, "RequestDisallowedByPolicy"));
    assertFails(ErrorKind.DENIED, () -> provision(claim("a")), "policy", "allowSharedKeyAccess");
    azure.habits().policyTurnsKeysOff = true;

    assertFails(ErrorKind.UNSUPPORTED, () -> provision(claim("a")), "allowSharedKeyAccess");
    assertFails(ErrorKind.UNSUPPORTED, () -> provision(claim("b")), "allowSharedKeyAccess");

    assertThat(subscription.accounts()).hasSize(1);
    assertThat(subscription.shares()).isEmpty();
  }

  @Test
  void anAccountInADnsZoneIsMountedFromTheHostThatAzureReports() {
    subscription.addAccount("zoned", "Standard_LRS", Map.of());
    subscription.putInDnsZone("zoned", "z17");

    Volume volume =
        provision(claim("a").parameter("storageAccount", "zoned").parameter("server", ""));

    assertThat(volume.attribute("server")).contains("zoned.z17.file.stand-in.invalid");
  }

  @Test
  void withOnlyAKeyItIsMountedFromTheHostOfItsFileEndpoint() {
    String origin = "https://" + AzureStandIn.KEY_ACCOUNT + ".z17.file.stand-in.invalid";
    UnaryOperator<Http> toStandIn =
        http ->
            request -> {
              URI uri =
                  URI.create(request.uri().toString().replace(origin, azure.address().toString()));
              HttpRequest.Builder copy = HttpRequest.builder(request.method(), uri);
              request.headers().forEach(copy::header);
              request.trustedCertificates().ifPresent(copy::trustedCertificates);
              return http.send(copy.build());
            };
    restart(builder -> builder.decorate(Http.class, toStandIn));

    Volume volume =
        provision(
            claim("a", Way.ACCOUNT_KEY).parameter("fileEndpoint", origin).parameter("server", ""));

    assertThat(volume.attribute("server")).contains(URI.create(origin).getHost());
  }

  @ParameterizedTest
  @EnumSource(Habits.Polling.class)
  void aCreationIsAwaitedHoweverAzureSaysToPoll(Habits.Polling polling) {
    azure.habits().polling = polling;
    subscription.creationTime(Duration.ofMillis(200));

    assertThat(share(provision(claim("a")))).isNotNull();
  }

  @Test
  void aBurstOfClaimsKeepsToTenWritesASecond() {
    azure.habits().limitsWritesPerSecond = true;

    IntStream.range(0, 15).parallel().forEach(number -> provision(claim("pvc-" + number)));

    assertThat(subscription.shares()).hasSize(15);
  }

  @Test
  void aCommonShareStaysInItsAccountWhenThatIsFull() {
    provision(premium("big", "99Ti"));
    Volume first = provision(premium("a", "2Ti").parameter("shareName", "common"));
    restart(builder -> {});

    Volume second = provision(premium("b", "100Gi").parameter("shareName", "common"));

    assertThat(account(second)).isEqualTo(account(first));
    assertThat(subscription.shares()).hasSize(2);
  }

  @Test
  void anInterruptedCreationIsFoundAndAwaited() {
    subscription.creationTime(Duration.ofSeconds(1));
    azure.inject(Call.CREATE_ACCOUNT, new Fault.LoseAnswer());
    assertFails(ErrorKind.OUTCOME_UNKNOWN, () -> provision(claim("a")));

    provision(claim("a"));

    assertThat(azure.requests(Call.CREATE_ACCOUNT)).hasSize(1);
    assertThat(subscription.shares()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"TooManyStorageAccounts", "MaxStorageAccountsCountPerSubscriptionExceeded"})
  void aCreationThatFailsLateIsReported(String code) {
    azure.inject(Call.POLL_CREATION, new Fault.Refuse(409, code));

    assertFails(ErrorKind.NO_ROOM, () -> provision(claim("a")), "no more accounts");
  }

  @Test
  void aDerivedNameThatIsNotOursIsPassedOver() {
    String taken = account(provision(claim("a")));
    subscription.removeAccount(taken);
    subscription.addAccount(taken, "Standard_LRS", Map.of());
    azure.inject(Call.CREATE_ACCOUNT, new Fault.Refuse(409, "StorageAccountAlreadyTaken"));

    Volume volume = provision(claim("b"));

    assertThat(account(volume)).isNotEqualTo(taken);
    assertThat(azure.requests(Call.CREATE_ACCOUNT))
        .extracting(AzureStandIn.Logged::path)
        .hasSize(3)
        .doesNotHaveDuplicates();
  }

  @Test
  void aNamedAccountIsUsedAsItIsAndNeverCreated() {
    VolumeSpec.Builder spec = claim("a").parameter("storageAccount", "theirs");
    assertFails(ErrorKind.NOT_FOUND, () -> provision(spec), "no storage account theirs");
    assertThat(subscription.accounts()).isEmpty();

    subscription.addAccount("theirs", "Premium_ZRS", Map.of());

    assertThat(provision(spec).sizeBytes()).isEqualTo(100 * Sizes.GIB);
    assertThat(azure.requests(Call.LIST_ACCOUNTS)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aRotatedKeyReachesOurSecretWithTheNextClaim(Way way) {
    Volume first = provision(claim("a", way));

    String rotated = subscription.rotateKey(account(first));
    provision(claim("b", way));

    assertThat(mountKey(first)).isEqualTo(rotated);
  }

  @Test
  void aClassThatNamesItsOwnMountSecretNeedsNoKey() {
    subscription.addAccount("theirs", "Standard_LRS", Map.of());
    azure.forbid(Call.LIST_KEYS);
    ObjectRef own = ObjectRef.of("keys", "own");

    Volume volume =
        provision(claim("a").parameter("storageAccount", "theirs").secretRef(SecretUse.MOUNT, own));

    assertThat(volume.secretRef(SecretUse.MOUNT)).contains(own);
    assertThat(store.secrets).hasSize(1);
  }

  private VolumeSpec.Builder premium(String name, String size) {
    return claim(name).parameter("skuName", "Premium_LRS").size(size);
  }

  private static Map<String, String> marks(String installation, String namespace) {
    return Map.of("davit-installation", installation, "davit-secret-namespace", namespace);
  }
}
