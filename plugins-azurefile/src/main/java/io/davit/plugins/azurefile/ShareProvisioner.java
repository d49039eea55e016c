package io.davit.plugins.azurefile;

import static io.davit.plugins.azurefile.ClassParameters.ACCOUNT;
import static io.davit.plugins.azurefile.ClassParameters.DELETE_SNAPSHOTS;
import static io.davit.plugins.azurefile.ClassParameters.FILE_ENDPOINT;
import static io.davit.plugins.azurefile.ClassParameters.RESOURCE_GROUP;

import io.davit.api.ErrorKind;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Secret;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Sku;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Creates and deletes the shares behind volumes. */
final class ShareProvisioner implements Provisioner {
  private final Host host;
  private final CredentialSource credentials;
  private final Connections connections;
  private final AccountPool pool;
  private final ShareKeeper keeper;

  @Inject
  ShareProvisioner(
      Host host,
      CredentialSource credentials,
      Connections connections,
      AccountPool pool,
      ShareKeeper keeper) {
    this.host = host;
    this.credentials = credentials;
    this.connections = connections;
    this.pool = pool;
    this.keeper = keeper;
  }

  /**
   * Returns whether a share that this request could use already has the request's mark. Abandoning
   * would delete that share or, if it is a common one, let it be deleted with its other users.
   */
  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    ShareOrder order = new ShareOrder(request, host);
    ShareKeeper.ShareRequest wanted = order.wanted();
    return credentials.use(
        request,
        found ->
            possibleAccounts(order, found).stream()
                .flatMap(account -> shares(order, found, account).find(wanted.share()).stream())
                .anyMatch(share -> new ShareMarks(share.metadata()).hasUser(wanted.user())));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    ShareOrder order = new ShareOrder(request, host);
    return credentials.use(
        request,
        found ->
            found instanceof CloudConfig config
                ? withManager(order, config)
                : withKey(order, (AccountKey) found));
  }

  /** With no account chosen there is nothing to undo, even if Azure cannot be reached. */
  @Override
  public void abandon(ProvisionRequest request) {
    ShareOrder order = new ShareOrder(request, host);
    order
        .earlierAccount()
        .ifPresent(
            account ->
                credentials.use(
                    request,
                    found ->
                        keeper.release(
                            shares(order, found, account),
                            order.wanted().share(),
                            Optional.of(order.wanted().user()),
                            order.parameters().get(DELETE_SNAPSHOTS))));
  }

  @Override
  public void delete(VolumeRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    volume.requireOwnHandle();
    boolean snapshots = volume.recorded().get(DELETE_SNAPSHOTS);
    connections
        .withShares(
            request, shares -> keeper.release(shares, volume.share(), volume.user(), snapshots))
        .ifPresent(request::notice);
  }

  private List<String> possibleAccounts(ShareOrder order, Credentials found) {
    if (found instanceof CloudConfig named && order.parameters().isSet(ACCOUNT)) {
      // If there is no such account, provisioning says what to do about it.
      return accounts(order, named)
          .find(order.parameters().get(ACCOUNT))
          .map(Account::name)
          .stream()
          .toList();
    }
    // A size that no share can have is refused before Azure is asked anything.
    order.sku().ifPresent(order::quotaGib);
    Optional<String> chosen = order.chosenAccount();
    if (chosen.isPresent() || !(found instanceof CloudConfig config)) {
      return List.of(chosen.orElseGet(() -> ((AccountKey) found).account()));
    }
    return pool.candidates(accounts(order, config), order.need(config));
  }

  private Accounts accounts(ShareOrder order, CloudConfig config) {
    return connections.accounts(order.group(config), order.request());
  }

  private Shares shares(ShareOrder order, Credentials found, String account) {
    return found instanceof CloudConfig config
        ? connections.shares(
            order.group(config), order.knowsEarlierGroup(), account, order.request())
        : connections.shares((AccountKey) found, account, order.parameters(), order.request());
  }

  private ProvisionResult withKey(ShareOrder order, AccountKey key) {
    String account = order.chosenAccount().orElseGet(key::account);
    Sku sku = order.sku().orElse(Sku.UNKNOWN);
    Share share = acquire(order, shares(order, key, account), order.quotaGib(sku), account);
    return order
        .result(account, sku, share, credentials::storageSuffix, Optional.of(key.keyFor(account)))
        .attribute(
            FILE_ENDPOINT.name(), connections.fileEndpoint(account, order.parameters()).toString())
        .build();
  }

  private ProvisionResult withManager(ShareOrder order, CloudConfig config) {
    Accounts accounts = accounts(order, config);
    Function<Account, ProvisionResult> place = account -> placeIn(order, config, accounts, account);
    if (order.parameters().isSet(ACCOUNT)) {
      String name = order.parameters().get(ACCOUNT);
      return place.apply(
          AccountPool.awaitReady(accounts, name, order.request())
              .orElseThrow(
                  () ->
                      ErrorKind.NOT_FOUND.error(
                          "resource group %s has no storage account %s. Create it, or leave"
                              + " storageAccount out to have one created",
                          order.group(config).name(), name)));
    }
    AccountPool.Need need = order.need(config);
    return pool.placing(need, order.wanted().share(), () -> inPool(order, accounts, need, place));
  }

  private ProvisionResult inPool(
      ShareOrder order,
      Accounts accounts,
      AccountPool.Need need,
      Function<Account, ProvisionResult> place) {
    ProvisionRequest request = order.request();
    int quotaGib = order.quotaGib(need.sku());
    Account account =
        holderOfCommonShare(order, accounts, need)
            .or(order::earlierAccount)
            .flatMap(name -> AccountPool.awaitReady(accounts, name, request))
            .orElseGet(() -> pool.pick(accounts, need, quotaGib, request));
    while (true) {
      try {
        return place.apply(account);
      } catch (StorageException e) {
        if (e.kind() != ErrorKind.NO_ROOM || !anotherAccountWouldHelp(order, accounts, account)) {
          throw e;
        }
        pool.markFull(account.name(), quotaGib);
        account = pool.pick(accounts, need, quotaGib, request);
      }
    }
  }

  private Optional<String> holderOfCommonShare(
      ShareOrder order, Accounts accounts, AccountPool.Need need) {
    if (!order.wanted().common()) {
      return Optional.empty();
    }
    return Stream.concat(order.earlierAccount().stream(), pool.candidates(accounts, need).stream())
        .filter(name -> accounts.shares(name).find(order.wanted().share()).isPresent())
        .findFirst();
  }

  /** False if the share is already in this account, or if even an empty account has no room. */
  private static boolean anotherAccountWouldHelp(
      ShareOrder order, Accounts accounts, Account account) {
    List<Share> shares = accounts.shares(account.name()).list();
    return !shares.isEmpty()
        && shares.stream().noneMatch(share -> share.name().equals(order.wanted().share()));
  }

  private ProvisionResult placeIn(
      ShareOrder order, CloudConfig config, Accounts accounts, Account account) {
    ResourceGroup group = order.group(config);
    Sku sku = Sku.named(account.sku());
    int quotaGib = order.quotaGib(sku);
    // The key is read first, so that an identity that may not read it leaves no share behind.
    Optional<Secret> key =
        order.request().secretRef(SecretUse.MOUNT).isPresent()
            ? Optional.empty()
            : Optional.of(pool.key(accounts, group, account));
    String place = String.join("/", group.subscription(), group.name(), account.name());
    Share share = acquire(order, accounts.shares(account.name()), quotaGib, place);
    return order
        .result(account.name(), sku, share, config.cloud()::storageSuffix, key)
        .attribute(ShareVolume.SUBSCRIPTION, group.subscription())
        .attribute(RESOURCE_GROUP.name(), group.name())
        .annotation(ShareVolume.GROUP_ANNOTATION, group.name())
        .build();
  }

  private Share acquire(ShareOrder order, Shares shares, int quotaGib, String place) {
    return keeper.acquire(
        shares, order.wanted(), quotaGib, order.request(), () -> order.rememberPlace(place));
  }
}
