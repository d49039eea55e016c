package io.davit.plugins.azurefile;

import static io.davit.plugins.azurefile.ClassParameters.ACCOUNT;
import static io.davit.plugins.azurefile.ClassParameters.CLUSTER;
import static io.davit.plugins.azurefile.ClassParameters.DELETE_SNAPSHOTS;
import static io.davit.plugins.azurefile.ClassParameters.FILE_ENDPOINT;
import static io.davit.plugins.azurefile.ClassParameters.RESOURCE_GROUP;
import static io.davit.plugins.azurefile.ClassParameters.SECRET_NAMESPACE;
import static io.davit.plugins.azurefile.ClassParameters.SERVER;
import static io.davit.plugins.azurefile.ClassParameters.SHARE;
import static io.davit.plugins.azurefile.ClassParameters.SKU;
import static io.davit.plugins.azurefile.ClassParameters.SUFFIX;
import static io.davit.plugins.azurefile.ClassParameters.TAGS;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.PublishedSecret;
import io.davit.api.Secret;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Sku;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One try at creating a volume, or at undoing earlier tries. */
final class Provisioning {
  /** The choice of account, as {@code [SUBSCRIPTION/GROUP/]ACCOUNT}, stored in one step. */
  private static final String PLACE = "v1.account";

  private final Parts parts;
  private final ProvisionRequest request;
  private final Parameters parameters;
  private final ShareKeeper.ShareRequest wanted;
  private final String secretNamespace;
  private final List<String> earlierPlace;

  Provisioning(Parts parts, ProvisionRequest request) {
    this.parts = parts;
    this.request = request;
    parameters = request.parameters();
    String installation = parts.host().installationId();
    String cluster = parameters.find(CLUSTER).orElse(installation);
    wanted =
        new ShareKeeper.ShareRequest(
            parameters.find(SHARE).orElseGet(() -> AzureNames.shareFor(cluster, request.name())),
            parameters.isSet(SHARE),
            ShareMarks.userId(installation, request.name()));
    secretNamespace =
        parameters
            .find(SECRET_NAMESPACE)
            .or(() -> request.claim().map(ObjectRef::namespace))
            .orElseGet(parts.host()::namespace);
    earlierPlace = request.recall(PLACE).map(text -> List.of(text.split("/"))).orElse(List.of());
  }

  ProvisionResult provision() {
    return withCredentials(
        found ->
            found instanceof CloudConfig config
                ? withManager(config)
                : withKey((AccountKey) found));
  }

  /**
   * Returns whether a share that this request could land on bears its mark. Abandoning would delete
   * that share, or take the mark off a common one, which then goes with its other users.
   */
  boolean isNameTaken() {
    return withCredentials(
        found ->
            possibleAccounts(found).stream()
                .flatMap(account -> shares(found, account).find(wanted.share()).stream())
                .anyMatch(share -> new ShareMarks(share.metadata()).hasUser(wanted.user())));
  }

  private List<String> possibleAccounts(Credentials found) {
    if (found instanceof CloudConfig named && parameters.isSet(ACCOUNT)) {
      // If there is no such account, provisioning says what to do about it.
      return parts
          .connections()
          .accounts(group(named), request)
          .find(parameters.get(ACCOUNT))
          .map(Account::name)
          .stream()
          .toList();
    }
    // A size that no share can have is refused before Azure is asked anything.
    parameters.find(SKU).map(Sku::named).ifPresent(this::quotaGib);
    Optional<String> chosen = earlierAccount().or(() -> parameters.find(ACCOUNT));
    if (chosen.isPresent() || !(found instanceof CloudConfig config)) {
      return List.of(chosen.orElseGet(() -> ((AccountKey) found).account()));
    }
    return parts
        .pool()
        .candidates(parts.connections().accounts(group(config), request), need(config));
  }

  /** With no account chosen there is nothing to undo, even if Azure cannot be reached. */
  void abandon() {
    earlierAccount()
        .ifPresent(
            account ->
                withCredentials(
                    found ->
                        parts
                            .keeper()
                            .release(
                                shares(found, account),
                                wanted.share(),
                                Optional.of(wanted.user()),
                                parameters.get(DELETE_SNAPSHOTS))));
  }

  private <T> T withCredentials(Function<Credentials, T> work) {
    return parts.credentials().use(request, work);
  }

  private Shares shares(Credentials found, String account) {
    return found instanceof CloudConfig config
        ? parts.connections().shares(group(config), knowsEarlierGroup(), account, request)
        : parts.connections().shares((AccountKey) found, account, parameters, request);
  }

  private ProvisionResult withKey(AccountKey key) {
    String account = earlierAccount().or(() -> parameters.find(ACCOUNT)).orElseGet(key::account);
    Sku sku = parameters.find(SKU).map(Sku::named).orElse(Sku.UNKNOWN);
    Share share = acquire(shares(key, account), quotaGib(sku), account);
    return result(
            account,
            sku,
            share,
            parts.credentials()::storageSuffix,
            Optional.of(key.keyFor(account)))
        .attribute(
            FILE_ENDPOINT.name(), parts.connections().fileEndpoint(account, parameters).toString())
        .build();
  }

  private ProvisionResult withManager(CloudConfig config) {
    ResourceGroup group = group(config);
    Accounts accounts = parts.connections().accounts(group, request);
    Function<Account, ProvisionResult> place = account -> placeIn(config, accounts, account);
    if (parameters.isSet(ACCOUNT)) {
      String name = parameters.get(ACCOUNT);
      return place.apply(
          AccountPool.awaitReady(accounts, name, request)
              .orElseThrow(
                  () ->
                      ErrorKind.NOT_FOUND.error(
                          "resource group %s has no storage account %s. Create it, or leave"
                              + " storageAccount out to have one created",
                          group.name(), name)));
    }
    AccountPool.Need need = need(config);
    // Two claims of a common share must not each create it, in different accounts.
    return parts
        .locks()
        .call("place/" + need.id() + "/" + wanted.share(), () -> inPool(accounts, need, place));
  }

  private AccountPool.Need need(CloudConfig config) {
    return new AccountPool.Need(
        group(config),
        secretNamespace,
        parameters.find(SKU).map(Sku::named).orElse(Sku.DEFAULT),
        config.location(parameters),
        parameters.find(TAGS).orElse(Map.of()));
  }

  private ProvisionResult inPool(
      Accounts accounts, AccountPool.Need need, Function<Account, ProvisionResult> place) {
    int quotaGib = quotaGib(need.sku());
    AccountPool pool = parts.pool();
    Account account =
        holderOfCommonShare(accounts, need)
            .or(this::earlierAccount)
            .flatMap(name -> AccountPool.awaitReady(accounts, name, request))
            .orElseGet(() -> pool.pick(accounts, need, quotaGib, request));
    while (true) {
      try {
        return place.apply(account);
      } catch (StorageException e) {
        if (e.kind() != ErrorKind.NO_ROOM || !anotherAccountWouldHelp(accounts, account)) {
          throw e;
        }
        pool.markFull(account.name(), quotaGib);
        account = pool.pick(accounts, need, quotaGib, request);
      }
    }
  }

  private Optional<String> holderOfCommonShare(Accounts accounts, AccountPool.Need need) {
    if (!wanted.common()) {
      return Optional.empty();
    }
    return Stream.concat(
            earlierAccount().stream(), parts.pool().candidates(accounts, need).stream())
        .filter(name -> accounts.shares(name).find(wanted.share()).isPresent())
        .findFirst();
  }

  /** False if the share is already in this account, or if even an empty account has no room. */
  private boolean anotherAccountWouldHelp(Accounts accounts, Account account) {
    List<Share> shares = accounts.shares(account.name()).list();
    return !shares.isEmpty()
        && shares.stream().noneMatch(share -> share.name().equals(wanted.share()));
  }

  private ProvisionResult placeIn(CloudConfig config, Accounts accounts, Account account) {
    ResourceGroup group = group(config);
    Sku sku = Sku.named(account.sku());
    int quotaGib = quotaGib(sku);
    // The key comes first, so that a missing right to it leaves no share behind.
    Optional<Secret> key =
        request.secretRef(SecretUse.MOUNT).isPresent()
            ? Optional.empty()
            : Optional.of(parts.pool().key(accounts, group, account));
    String place = String.join("/", group.subscription(), group.name(), account.name());
    Share share = acquire(accounts.shares(account.name()), quotaGib, place);
    return result(account.name(), sku, share, config.cloud()::storageSuffix, key)
        .attribute(ShareVolume.SUBSCRIPTION, group.subscription())
        .attribute(RESOURCE_GROUP.name(), group.name())
        .annotation(ShareVolume.GROUP_ANNOTATION, group.name())
        .build();
  }

  private Share acquire(Shares shares, int quotaGib, String place) {
    Runnable remember =
        () -> {
          if (!request.recall(PLACE).equals(Optional.of(place))) {
            request.remember(PLACE, place);
          }
        };
    return parts.keeper().acquire(shares, wanted, quotaGib, request, remember);
  }

  private ProvisionResult.Builder result(
      String account, Sku sku, Share share, Supplier<String> cloudSuffix, Optional<Secret> key) {
    String server =
        parameters
            .find(SERVER)
            .orElseGet(
                () -> AzureNames.fileHost(account, parameters.find(SUFFIX).orElseGet(cloudSuffix)));
    ProvisionResult.Builder result =
        ProvisionResult.builder(
                ShareVolume.handle(account, share.name(), wanted.user()), share.sizeBytes())
            .attribute(ACCOUNT.name(), account)
            .attribute(SHARE.name(), share.name())
            .attribute(SERVER.name(), server)
            .attribute(DELETE_SNAPSHOTS.name(), parameters.get(DELETE_SNAPSHOTS).toString())
            .annotation(ShareVolume.CREATOR_ANNOTATION, "azure-file-dynamic-provisioner");
    if (!sku.equals(Sku.UNKNOWN)) {
      result.attribute(SKU.name(), sku.name());
    }
    if (key.isPresent() && request.secretRef(SecretUse.MOUNT).isEmpty()) {
      ObjectRef secret = ObjectRef.of(secretNamespace, AzureNames.secretFor(account));
      result.secretRef(SecretUse.MOUNT, secret);
      if (!request.secretRef(SecretUse.PROVISION).equals(Optional.of(secret))) {
        result.publish(PublishedSecret.shared(secret, AccountKey.of(account, key.get()).data()));
      }
    }
    return result;
  }

  private int quotaGib(Sku sku) {
    int asked = sku.quotaFor(request.sizeBytes());
    try {
      return sku.quotaFor(request.sizeBytes(Sizes.GIB, sku.minGib() * Sizes.GIB));
    } catch (StorageException e) {
      throw asked < sku.minGib()
          ? e.in("the smallest share of %s is %dGi".formatted(sku.name(), sku.minGib()))
          : e;
    }
  }

  /** An earlier try's group stands, even if the configuration's default has changed since. */
  private ResourceGroup group(CloudConfig config) {
    return knowsEarlierGroup()
        ? config.group(earlierPlace.get(0), earlierPlace.get(1))
        : config.group(parameters, Optional.empty());
  }

  private boolean knowsEarlierGroup() {
    return earlierPlace.size() == 3;
  }

  private Optional<String> earlierAccount() {
    return earlierPlace.stream().reduce((first, second) -> second);
  }
}
