package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.Request;
import io.davit.api.VolumeRequest;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.FileAccess;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Tree;
import io.davit.plugins.azurefile.model.TreeCopier;
import io.davit.plugins.azurefile.sdk.Sdk;
import jakarta.inject.Inject;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;
import java.net.URI;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns credentials into clients, and loads the SDK when the first is wanted. */
@Singleton
final class Connections {
  private final CredentialSource credentials;
  private final AccountPool pool;
  private final Provider<Sdk> sdkProvider;

  /** Null until it is first used, so that closing never loads the SDK. */
  private @Nullable Sdk sdk;

  @Inject
  Connections(CredentialSource credentials, AccountPool pool, Provider<Sdk> sdkProvider) {
    this.pool = pool;
    this.credentials = credentials;
    this.sdkProvider = sdkProvider;
  }

  Accounts accounts(ResourceGroup group, Request request) {
    return sdk().accounts(group, request);
  }

  Shares shares(AccountKey key, String account, Parameters settings, Request request) {
    FileAccess access = files(key, account, settings);
    return sdk().shares(access.endpoint(), account, access.key(), request);
  }

  /**
   * Returns an account's shares.
   *
   * @param recorded whether the account was once seen in this group. If not, as for a volume made
   *     with a key, its absence there does not show that it is gone
   */
  Shares shares(ResourceGroup group, boolean recorded, String account, Request request) {
    Accounts accounts = accounts(group, request);
    if (!recorded && accounts.find(account).isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error(
          "storage account %s is not in resource group %s, and may be in another",
          account, group.name());
    }
    return accounts.shares(account);
  }

  URI fileEndpoint(String account, Parameters settings) {
    return settings
        .find(ClassParameters.FILE_ENDPOINT)
        .orElseGet(
            () -> {
              String suffix =
                  settings.find(ClassParameters.SUFFIX).orElseGet(credentials::storageSuffix);
              return Endpoint.httpsOrigin("https://" + AzureNames.fileHost(account, suffix));
            });
  }

  /** Does repeatable work on the shares of the account that a volume records. */
  <T> T withShares(VolumeRequest request, Function<Shares, T> work) {
    return withShares(request, new ShareVolume(request.volume()), work);
  }

  void onShares(Request request, ShareVolume volume, Consumer<Shares> work) {
    withShares(
        request,
        volume,
        shares -> {
          work.accept(shares);
          return true;
        });
  }

  <T> T withShares(Request request, ShareVolume volume, Function<Shares, T> work) {
    String account = volume.account();
    return credentials.use(
        request,
        found -> {
          if (found instanceof CloudConfig config) {
            ResourceGroup group = config.group(volume.recorded());
            boolean recorded = volume.recorded().isSet(ClassParameters.SUBSCRIPTION);
            return work.apply(shares(group, recorded, account, request));
          }
          return work.apply(shares((AccountKey) found, account, volume.recorded(), request));
        });
  }

  /** Returns the way to the files of the account that a volume records. */
  FileAccess files(Request request, ShareVolume volume) {
    Parameters recorded = volume.recorded();
    return credentials.use(
        request,
        found ->
            found instanceof CloudConfig config
                ? files(config.group(recorded), volume.account(), recorded, request)
                : files((AccountKey) found, volume.account(), recorded));
  }

  FileAccess files(AccountKey key, String account, Parameters settings) {
    Endpoint endpoint = new Endpoint(fileEndpoint(account, settings), key.certificates(), false);
    return new FileAccess(endpoint, account, key.keyFor(account));
  }

  /** Resource Manager tells the account's key and its host. */
  FileAccess files(ResourceGroup group, String name, Parameters settings, Request request) {
    Accounts accounts = accounts(group, request);
    Account account =
        accounts
            .find(name)
            .orElseThrow(
                () ->
                    ErrorKind.NOT_FOUND.error(
                        "resource group %s has no storage account %s", group.name(), name));
    URI origin =
        account
            .fileHost()
            .filter(host -> !settings.isSet(ClassParameters.FILE_ENDPOINT))
            .map(host -> Endpoint.httpsOrigin("https://" + host))
            .orElseGet(() -> fileEndpoint(name, settings));
    Endpoint endpoint = new Endpoint(origin, group.manager().certificates(), false);
    return new FileAccess(endpoint, name, pool.key(accounts, group, account));
  }

  TreeCopier copier(Tree source, Tree target, Request request) {
    return sdk().copier(source, target, request);
  }

  private synchronized Sdk sdk() {
    if (sdk == null) {
      sdk = sdkProvider.get();
    }
    return sdk;
  }

  synchronized void close() {
    if (sdk != null) {
      sdk.close();
    }
  }
}
