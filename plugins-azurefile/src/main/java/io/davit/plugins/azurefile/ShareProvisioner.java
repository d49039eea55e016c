package io.davit.plugins.azurefile;

import static io.davit.plugins.azurefile.ClassParameters.ACCOUNT;
import static io.davit.plugins.azurefile.ClassParameters.DELETE_SNAPSHOTS;
import static io.davit.plugins.azurefile.ClassParameters.FILE_ENDPOINT;
import static io.davit.plugins.azurefile.ClassParameters.RESOURCE_GROUP;
import static io.davit.plugins.azurefile.ClassParameters.SECRET_NAME;
import static io.davit.plugins.azurefile.ClassParameters.SUBSCRIPTION;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.api.host.Secrets;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.FileAccess;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Sku;
import jakarta.inject.Inject;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Creates and deletes the shares behind volumes. */
final class ShareProvisioner implements Provisioner {
  /** A share, with the ways to its account. */
  record Located(Shares shares, Share share, Supplier<FileAccess> files) {
    boolean isHeldBy(String user) {
      return new ShareMarks(share.metadata()).isHeldBy(user);
    }
  }

  private final Host host;
  private final Secrets secrets;
  private final CredentialSource credentials;
  private final Connections connections;
  private final AccountPool pool;
  private final ShareKeeper keeper;

  @Inject
  ShareProvisioner(
      Host host,
      Secrets secrets,
      CredentialSource credentials,
      Connections connections,
      AccountPool pool,
      ShareKeeper keeper) {
    this.host = host;
    this.secrets = secrets;
    this.credentials = credentials;
    this.connections = connections;
    this.pool = pool;
    this.keeper = keeper;
  }

  @Override
  public void validate(Parameters parameters) {
    ClassParameters.validate(parameters);
  }

  /**
   * Returns whether a share that this request could use already has the request's mark. Abandoning
   * would delete that share or, if it is a common one, let it be deleted with its other users.
   */
  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    ShareOrder order = new ShareOrder(request, host);
    return locate(order).filter(found -> found.isHeldBy(order.wanted().user())).isPresent();
  }

  /** Looks for the order's share in the accounts where it can be, preferring one with its mark. */
  Optional<Located> locate(ShareOrder order) {
    ShareKeeper.ShareRequest wanted = order.wanted();
    return credentials.use(
        order.request(),
        found -> {
          Optional<Located> other = Optional.empty();
          for (String account : possibleAccounts(order, found)) {
            Shares shares = shares(order, found, account);
            Optional<Located> here =
                shares
                    .find(wanted.share())
                    .map(share -> new Located(shares, share, () -> files(order, found, account)));
            if (here.filter(it -> it.isHeldBy(wanted.user())).isPresent()) {
              return here;
            }
            other = other.isPresent() ? other : here;
          }
          return other;
        });
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return place(new ShareOrder(request, host));
  }

  /** Finds or creates the order's share, and describes its volume. */
  ProvisionResult place(ShareOrder order) {
    // A claim that makes a bad name is refused before anything is made.
    order.path();
    return credentials.use(
        order.request(),
        found ->
            found instanceof CloudConfig config
                ? withManager(order, config)
                : withKey(order, (AccountKey) found));
  }

  /**
   * With no account chosen there is nothing to undo, even if Azure cannot be reached. It never
   * takes a snapshot along.
   */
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
                            false)));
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

  private FileAccess files(ShareOrder order, Credentials found, String account) {
    return found instanceof CloudConfig config
        ? connections.files(order.group(config), account, order.parameters(), order.request())
        : connections.files((AccountKey) found, account, order.parameters());
  }

  private ProvisionResult withKey(ShareOrder order, AccountKey key) {
    String account = order.chosenAccount().orElseGet(key::account);
    Sku sku = order.sku().orElse(Sku.UNKNOWN);
    Optional<Secret> published = keyToPublish(order, account, () -> key.keyFor(account));
    Share share = acquire(order, shares(order, key, account), sku, account);
    AccountParameters.noteIgnored(order.request(), account);
    URI endpoint = connections.fileEndpoint(account, order.parameters());
    Supplier<String> accountHost =
        () ->
            endpoint.getHost().startsWith(account + ".")
                ? endpoint.getHost()
                : AzureNames.fileHost(account, credentials.storageSuffix());
    return order
        .result(account, sku, share, accountHost, published)
        .attribute(FILE_ENDPOINT.name(), endpoint.toString())
        .build();
  }

  private ProvisionResult withManager(ShareOrder order, CloudConfig config) {
    Accounts accounts = accounts(order, config);
    if (!order.parameters().isSet(ACCOUNT)) {
      return new PoolPlacement(pool, accounts, order.need(config), order)
          .run(account -> placeIn(order, config, accounts, account));
    }
    String name = order.parameters().get(ACCOUNT);
    Account account =
        AccountPool.awaitReady(accounts, name, order.request())
            .orElseThrow(() -> noAccount(order.group(config), name));
    ProvisionResult result = placeIn(order, config, accounts, account);
    AccountParameters.noteIgnored(order.request(), name);
    return result;
  }

  static StorageException noAccount(ResourceGroup group, String name) {
    return ErrorKind.NOT_FOUND.error(
        "resource group %s has no storage account %s. Create it, or leave storageAccount out to have one created",
        group.name(), name);
  }

  private ProvisionResult placeIn(
      ShareOrder order, CloudConfig config, Accounts accounts, Account account) {
    String name = account.name();
    if (!account.acceptsKeys()) {
      throw ErrorKind.UNSUPPORTED.error(
          "storage account %s has allowSharedKeyAccess off, and Davit mounts only with an account"
              + " key. Turn it on, and exempt the account from any policy that turns it off",
          name);
    }
    ResourceGroup group = order.group(config);
    Sku sku = Sku.named(account.sku());
    // The key is read first, so that an identity that may not read it leaves no share behind.
    Optional<Secret> key = keyToPublish(order, name, () -> pool.key(accounts, group, account));
    String place = String.join("/", group.subscription(), group.name(), name);
    Share share = acquire(order, accounts.shares(name), sku, place);
    Supplier<String> accountHost =
        () -> account.fileHost().orElse(AzureNames.fileHost(name, config.cloud().storageSuffix()));
    return order
        .result(name, sku, share, accountHost, key)
        .attribute(SUBSCRIPTION.name(), group.subscription())
        .attribute(RESOURCE_GROUP.name(), group.name())
        .attributes(ClassParameters.namedEndpoint(order.parameters()))
        .annotation(ShareVolume.GROUP_ANNOTATION, group.name())
        .build();
  }

  /** A Secret that {@code secretName} names may be the user's own, so it is only checked. */
  private Optional<Secret> keyToPublish(ShareOrder order, String account, Supplier<Secret> key) {
    Optional<ObjectRef> target = order.keySecret(account);
    Optional<SecretData> existing =
        target.filter(ref -> order.parameters().isSet(SECRET_NAME)).flatMap(secrets::find);
    if (existing.isEmpty()) {
      return target.map(ref -> key.get());
    }
    try {
      new AccountKey(existing.get()).keyFor(account);
      return Optional.empty();
    } catch (StorageException e) {
      throw e.in("parameter secretName: Secret " + target.orElseThrow());
    }
  }

  private Share acquire(ShareOrder order, Shares shares, Sku sku, String place) {
    return keeper.acquire(
        shares,
        order.wanted(),
        order.quotaGib(sku),
        ClassParameters.tuning(order.parameters(), sku),
        order.request(),
        () -> order.rememberPlace(place));
  }
}
