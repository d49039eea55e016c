package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.Request;
import io.davit.api.VolumeRequest;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.sdk.Sdk;
import jakarta.inject.Inject;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;
import java.net.URI;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns credentials into clients, and loads the SDK when the first is wanted. */
@Singleton
final class Connections {
  private final CredentialSource credentials;
  private final Provider<Sdk> sdkProvider;

  /** Null until it is first used, so that closing never loads the SDK. */
  private @Nullable Sdk sdk;

  @Inject
  Connections(CredentialSource credentials, Provider<Sdk> sdkProvider) {
    this.credentials = credentials;
    this.sdkProvider = sdkProvider;
  }

  Accounts accounts(ResourceGroup group, Request request) {
    return sdk().accounts(group, request);
  }

  Shares shares(AccountKey key, String account, Parameters settings, Request request) {
    Endpoint endpoint = new Endpoint(fileEndpoint(account, settings), key.certificates(), false);
    return sdk().shares(endpoint, account, key.keyFor(account), request);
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
    ShareVolume volume = new ShareVolume(request.volume());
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
