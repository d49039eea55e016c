package io.davit.plugins.azurefile;

import static io.davit.plugins.azurefile.ClassParameters.ACCOUNT;

import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.Request;
import io.davit.api.Sizes;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeRequest;
import io.davit.api.VolumeUsage;
import io.davit.api.host.Host;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Shares.Statistics;
import io.davit.plugins.azurefile.model.Sku;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;

/** Reports the room in storage accounts, and what shares hold. */
record ShareReporter(Host host, CredentialSource credentials, Connections connections)
    implements CapacityReporter, UsageReporter {
  @Inject
  ShareReporter {}

  @Override
  public List<Pool> pools(PoolRequest request) {
    Parameters parameters = request.parameters();
    Pool pool =
        credentials.use(
            request,
            found ->
                account(found, parameters, request)
                    .map(account -> account.without(""))
                    .orElseGet(() -> ownAccounts((CloudConfig) found, parameters)));
    if (parameters.isSet(ClassParameters.SHARE) && pool.freeBytes().isPresent()) {
      throw ErrorKind.UNSUPPORTED.error(
          "with shareName a claim may join a share that exists, and take none of the account's room");
    }
    return List.of(pool);
  }

  @Override
  public Optional<Pool> thinPoolFor(ProvisionRequest request) {
    String share = new ShareOrder(request, host).wanted().share();
    return credentials.use(
        request,
        found ->
            account(found, request.parameters(), request)
                .filter(AccountSpace::isThin)
                .map(account -> account.without(share)));
  }

  @Override
  public Optional<Pool> thinPoolOf(VolumeRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    return volume
        .recorded()
        .find(ClassParameters.SKU)
        .map(Sku::named)
        .filter(Sku::isPayAsYouGo)
        .map(
            sku ->
                connections.withShares(
                    request, shares -> new AccountSpace(shares, sku).without(volume.share())));
  }

  @Override
  public VolumeUsage usage(VolumeRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    Statistics statistics =
        connections
            .withShares(request, shares -> shares.statistics(volume.share()))
            .filter(found -> volume.isServedBy(found.share()))
            .orElseThrow(
                () ->
                    ErrorKind.NOT_FOUND.error(
                        "account %s has no share %s for this volume",
                        volume.account(), volume.share()));
    // Azure measures only whole shares.
    return statistics
        .usedBytes()
        .filter(bytes -> volume.folder().isEmpty())
        .map(VolumeUsage::of)
        .orElseGet(VolumeUsage::unknown);
  }

  /** Returns the one account of a class; empty if the plugin creates accounts for it. */
  private Optional<AccountSpace> account(
      Credentials found, Parameters parameters, Request request) {
    Optional<String> named = parameters.find(ACCOUNT);
    if (found instanceof AccountKey key) {
      return Optional.of(
          new AccountSpace(
              connections.shares(key, named.orElseGet(key::account), parameters, request),
              ClassParameters.sku(parameters).orElse(Sku.UNKNOWN)));
    }
    return named.map(
        name -> {
          ResourceGroup group = ((CloudConfig) found).group(parameters);
          Accounts accounts = connections.accounts(group, request);
          Account account =
              accounts.find(name).orElseThrow(() -> ShareProvisioner.noAccount(group, name));
          return new AccountSpace(accounts.shares(name), Sku.named(account.sku()));
        });
  }

  /** A full account is followed by a new one, so only the size of one share has a limit. */
  private static Pool ownAccounts(CloudConfig config, Parameters parameters) {
    Sku sku = ClassParameters.sku(parameters).orElse(Sku.DEFAULT);
    String name =
        String.join("/", config.group(parameters).name(), config.location(parameters), sku.name());
    return Pool.builder(name)
        .largestVolumeBytes(
            AccountParameters.settings(parameters, sku).largestShareGib() * Sizes.GIB)
        .build();
  }
}
