package io.davit.plugins.azurefile;

import static io.davit.plugins.azurefile.ClassParameters.ACCOUNT;
import static io.davit.plugins.azurefile.ClassParameters.CLUSTER;
import static io.davit.plugins.azurefile.ClassParameters.DELETE_SNAPSHOTS;
import static io.davit.plugins.azurefile.ClassParameters.FOLDER;
import static io.davit.plugins.azurefile.ClassParameters.SECRET_NAME;
import static io.davit.plugins.azurefile.ClassParameters.SECRET_NAMESPACE;
import static io.davit.plugins.azurefile.ClassParameters.SERVER;
import static io.davit.plugins.azurefile.ClassParameters.SHARE;
import static io.davit.plugins.azurefile.ClassParameters.SHARE_PREFIX;
import static io.davit.plugins.azurefile.ClassParameters.SKU;
import static io.davit.plugins.azurefile.ClassParameters.SUFFIX;

import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.PublishedSecret;
import io.davit.api.Secret;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.plugins.azurefile.model.AccountSettings;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Sku;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** What one provision request asks for, and the account that an earlier try chose for it. */
final class ShareOrder {
  /** The choice of account, as {@code [SUBSCRIPTION/GROUP/]ACCOUNT}, stored in one step. */
  private static final String PLACE = "v1.account";

  private final ProvisionRequest request;
  private final Parameters parameters;
  private final String installation;
  private final String secretNamespace;
  private final List<String> earlierPlace;
  private final Host host;
  private final Optional<CopyMark> copy;
  private final Optional<String> foundIn;

  ShareOrder(ProvisionRequest request, Host host) {
    this(request, host, Optional.empty(), Optional.empty());
  }

  private ShareOrder(
      ProvisionRequest request, Host host, Optional<CopyMark> copy, Optional<String> foundIn) {
    this.request = request;
    this.host = host;
    this.copy = copy;
    this.foundIn = foundIn;
    parameters = request.parameters();
    installation = host.installationId();
    secretNamespace =
        parameters
            .find(SECRET_NAMESPACE)
            .or(() -> request.claim().map(ObjectRef::namespace))
            .orElseGet(host::namespace);
    earlierPlace = request.recall(PLACE).map(text -> List.of(text.split("/"))).orElse(List.of());
  }

  /** Returns the order for a share that is yet to be filled. */
  ShareOrder forCopy(CopyMark mark) {
    return new ShareOrder(request, host, Optional.of(mark), Optional.empty());
  }

  /**
   * Returns the order for a share that is in this account, and must not be made empty elsewhere.
   */
  ShareOrder foundIn(String account) {
    return new ShareOrder(request, host, Optional.empty(), Optional.of(account));
  }

  ProvisionRequest request() {
    return request;
  }

  Parameters parameters() {
    return parameters;
  }

  /** Fails if the claim's names do not make the class's {@code shareName} a valid one. */
  ShareKeeper.ShareRequest wanted() {
    String share =
        filled(SHARE, AzureNames::share)
            .or(
                () ->
                    parameters
                        .find(SHARE_PREFIX)
                        .map(prefix -> AzureNames.prefixedShare(prefix, request.name())))
            .orElseGet(
                () ->
                    AzureNames.shareFor(
                        parameters.find(CLUSTER).orElse(installation), request.name()));
    Optional<String> namespace =
        parameters
            .find(SHARE)
            .filter(NameTemplate::usesClaim)
            .flatMap(name -> request.claim())
            .map(ObjectRef::namespace);
    return new ShareKeeper.ShareRequest(
        share,
        parameters.isSet(SHARE),
        ShareMarks.userId(installation, request.name()),
        namespace,
        copy,
        foundIn.isPresent());
  }

  /** Returns what to mount: the share, or a folder in it. */
  String path() {
    return wanted().share()
        + filled(FOLDER, AzureNames::folder)
            .filter(name -> !name.isEmpty())
            .map(name -> "/" + name)
            .orElse("");
  }

  private Optional<String> filled(Parameter<NameTemplate> parameter, UnaryOperator<String> rule) {
    try {
      return parameters.find(parameter).map(template -> template.fill(this::valueOf)).map(rule);
    } catch (StorageException e) {
      throw e.in("parameter " + parameter.name());
    }
  }

  private Optional<String> valueOf(String placeholder) {
    return switch (placeholder) {
      case NameTemplate.CLAIM_NAME -> request.claim().map(ObjectRef::name);
      case NameTemplate.CLAIM_NAMESPACE -> request.claim().map(ObjectRef::namespace);
      default -> Optional.of(request.name());
    };
  }

  /** Returns where the account's key goes; empty if the class names a Secret to mount with. */
  Optional<ObjectRef> keySecret(String account) {
    return request.secretRef(SecretUse.MOUNT).isPresent()
        ? Optional.empty()
        : Optional.of(
            ObjectRef.of(
                secretNamespace,
                parameters.find(SECRET_NAME).orElse(AzureNames.secretFor(account))));
  }

  /** Returns the account of an earlier try, or else the one that the class names. */
  Optional<String> chosenAccount() {
    return earlierAccount().or(() -> parameters.find(ACCOUNT));
  }

  Optional<Sku> sku() {
    return ClassParameters.sku(parameters);
  }

  AccountPool.Need need(CloudConfig config) {
    AccountSettings settings = AccountParameters.settings(parameters, sku().orElse(Sku.DEFAULT));
    return new AccountPool.Need(
        group(config),
        secretNamespace,
        settings,
        config.location(parameters),
        AccountParameters.tags(parameters, settings));
  }

  /** Returns whether this or an earlier try has got as far as choosing the account. */
  boolean isPlacedIn(String account) {
    return request.recall(PLACE).filter(place -> ("/" + place).endsWith("/" + account)).isPresent();
  }

  void rememberPlace(String place) {
    if (!request.recall(PLACE).equals(Optional.of(place))) {
      request.remember(PLACE, place);
    }
  }

  /**
   * Describes the volume.
   *
   * @param host the account's own, for a class that names none
   * @param key the key to publish, if any
   */
  ProvisionResult.Builder result(
      String account, Sku sku, Share share, Supplier<String> host, Optional<Secret> key) {
    String server =
        parameters
            .find(SERVER)
            .or(() -> parameters.find(SUFFIX).map(suffix -> AzureNames.fileHost(account, suffix)))
            .orElseGet(host);
    ProvisionResult.Builder result =
        ProvisionResult.builder(
                ShareVolume.handle(account, share.name(), wanted().user()), share.sizeBytes())
            .attribute(ACCOUNT.name(), account)
            .attribute(SHARE.name(), path())
            .attribute(SERVER.name(), server)
            .attribute(DELETE_SNAPSHOTS.name(), parameters.get(DELETE_SNAPSHOTS).toString())
            .annotation(ShareVolume.CREATOR_ANNOTATION, "azure-file-dynamic-provisioner");
    if (!sku.equals(Sku.UNKNOWN)) {
      result.attribute(SKU.name(), sku.name());
    }
    Optional<ObjectRef> secret = keySecret(account);
    secret.ifPresent(ref -> result.secretRef(SecretUse.MOUNT, ref));
    if (secret.isPresent()
        && key.isPresent()
        && !request.secretRef(SecretUse.PROVISION).equals(secret)) {
      result.publish(
          PublishedSecret.shared(secret.get(), AccountKey.of(account, key.get()).data()));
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
        : config.group(parameters);
  }

  boolean knowsEarlierGroup() {
    return earlierPlace.size() == 3;
  }

  Optional<String> earlierAccount() {
    return foundIn.or(() -> earlierPlace.stream().reduce((first, second) -> second));
  }
}
