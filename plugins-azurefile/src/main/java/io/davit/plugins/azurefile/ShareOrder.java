package io.davit.plugins.azurefile;

import static io.davit.plugins.azurefile.ClassParameters.ACCOUNT;
import static io.davit.plugins.azurefile.ClassParameters.CLUSTER;
import static io.davit.plugins.azurefile.ClassParameters.DELETE_SNAPSHOTS;
import static io.davit.plugins.azurefile.ClassParameters.SECRET_NAMESPACE;
import static io.davit.plugins.azurefile.ClassParameters.SERVER;
import static io.davit.plugins.azurefile.ClassParameters.SHARE;
import static io.davit.plugins.azurefile.ClassParameters.SKU;
import static io.davit.plugins.azurefile.ClassParameters.SUFFIX;
import static io.davit.plugins.azurefile.ClassParameters.TAGS;

import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.PublishedSecret;
import io.davit.api.Secret;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Sku;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** What one provision request asks for, and the account that an earlier try chose for it. */
final class ShareOrder {
  /** The choice of account, as {@code [SUBSCRIPTION/GROUP/]ACCOUNT}, stored in one step. */
  private static final String PLACE = "v1.account";

  private final ProvisionRequest request;
  private final Parameters parameters;
  private final ShareKeeper.ShareRequest wanted;
  private final String secretNamespace;
  private final List<String> earlierPlace;

  ShareOrder(ProvisionRequest request, Host host) {
    this.request = request;
    parameters = request.parameters();
    String installation = host.installationId();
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
            .orElseGet(host::namespace);
    earlierPlace = request.recall(PLACE).map(text -> List.of(text.split("/"))).orElse(List.of());
  }

  ProvisionRequest request() {
    return request;
  }

  Parameters parameters() {
    return parameters;
  }

  ShareKeeper.ShareRequest wanted() {
    return wanted;
  }

  /** Returns the account of an earlier try, or else the one that the class names. */
  Optional<String> chosenAccount() {
    return earlierAccount().or(() -> parameters.find(ACCOUNT));
  }

  Optional<Sku> sku() {
    return parameters.find(SKU).map(Sku::named);
  }

  AccountPool.Need need(CloudConfig config) {
    return new AccountPool.Need(
        group(config),
        secretNamespace,
        sku().orElse(Sku.DEFAULT),
        config.location(parameters),
        parameters.find(TAGS).orElse(Map.of()));
  }

  void rememberPlace(String place) {
    if (!request.recall(PLACE).equals(Optional.of(place))) {
      request.remember(PLACE, place);
    }
  }

  ProvisionResult.Builder result(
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

  int quotaGib(Sku sku) {
    int asked = sku.quotaFor(request.sizeBytes());
    try {
      return sku.quotaFor(request.sizeBytes(Sizes.GIB, sku.minGib() * Sizes.GIB));
    } catch (StorageException e) {
      throw asked < sku.minGib()
          ? e.in("the smallest share of %s is %dGi".formatted(sku.name(), sku.minGib()))
          : e;
    }
  }

  /**
   * Returns the resource group. An earlier try's wins, even if the configuration's default has
   * changed since.
   */
  ResourceGroup group(CloudConfig config) {
    return knowsEarlierGroup()
        ? config.group(earlierPlace.get(0), earlierPlace.get(1))
        : config.group(parameters, Optional.empty());
  }

  boolean knowsEarlierGroup() {
    return earlierPlace.size() == 3;
  }

  Optional<String> earlierAccount() {
    return earlierPlace.stream().reduce((first, second) -> second);
  }
}
