package io.davit.plugins.azurefile.sdk;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What Azure's error codes mean for a user. */
final class Refusals {
  static final String FULL =
      "the account is full. A deleted share counts until its soft delete has ended";

  private static final Pattern HEADER_NAME = Pattern.compile("HeaderName\\W{1,4}([-\\w]{1,80})");

  private static final Meaning NO_SUCH_SIZE =
      new Meaning(
          ErrorKind.OUT_OF_RANGE,
          "the account has no shares of this size. Premium ones start at 100Gi and v2 ones at"
              + " 32Gi, which skuName accounts for; standard ones end at 5Ti unless the"
              + " account has large file shares");

  record Meaning(ErrorKind kind, String text) {}

  private Refusals() {}

  /**
   * Returns what a code means, if it is known.
   *
   * @param sized whether the request gave a share's size
   */
  static Optional<Meaning> of(int status, String code, String body, boolean sized) {
    if (code.matches("TotalShares\\w+ExceedsAccountLimit")) {
      return Optional.of(new Meaning(ErrorKind.NO_ROOM, FULL));
    }
    return Optional.ofNullable(
        switch (code) {
          case "InvalidHeaderValue" -> badHeader(body, sized);
          case "FileShareProvisionedStorageInvalid" -> NO_SUCH_SIZE;
          case "FileShareProvisionedIopsInvalid" ->
              new Meaning(ErrorKind.INVALID, "the account does not offer this provisionedIOPS");
          case "FileShareProvisionedBandwidthInvalid" ->
              new Meaning(
                  ErrorKind.INVALID, "the account does not offer this provisionedBandwidth");
          case "KeyBasedAuthenticationNotPermitted" ->
              new Meaning(
                  ErrorKind.DENIED,
                  "the account refuses its keys. Turn its setting allowSharedKeyAccess on");
          case "ShareHasSnapshots" ->
              new Meaning(
                  ErrorKind.IN_USE,
                  "it has snapshots. Delete them, or annotate the volume with "
                      + Volume.OVERRIDE_PREFIX
                      + "deleteSnapshots=true");
          case "ShareSnapshotCountExceeded" ->
              new Meaning(
                  ErrorKind.NO_ROOM,
                  "it has 200 snapshots, which is Azure's limit for a share. Delete some; those of"
                      + " Azure Backup count too, and a clone needs one for a while");
          case "ShareSnapshotInProgress" ->
              new Meaning(ErrorKind.BUSY, "Azure is still at work on another snapshot of it");
          case "ShareSizeLimitReached" ->
              new Meaning(ErrorKind.NO_ROOM, "the files do not fit: ask for a larger volume");
          case "CannotVerifyCopySource" -> badSource(status);
          case "DeleteShareWhenSnapshotLeased", "LeaseIdMissing", "ScopeLocked" ->
              new Meaning(
                  ErrorKind.IN_USE, "a lease or a lock, such as Azure Backup's, protects it");
          case "ShareBeingDeleted" ->
              new Meaning(ErrorKind.ALREADY_EXISTS, "a share of this name is still being deleted");
          case "ShareAlreadyExists", "StorageAccountAlreadyTaken", "StorageAccountAlreadyExists" ->
              new Meaning(ErrorKind.ALREADY_EXISTS, "the name is taken");
          case "StorageAccountIsNotProvisioned", "StorageAccountOperationInProgress" ->
              new Meaning(ErrorKind.BUSY, "Azure is still at work on the account");
          case "MaxStorageAccountsCountPerSubscriptionExceeded",
              "TooManyStorageAccounts",
              "StorageAccountCountLimitExceeded" ->
              new Meaning(ErrorKind.NO_ROOM, "the subscription can have no more accounts there");
          case "LocationNotAvailableForResourceType" ->
              new Meaning(ErrorKind.INVALID, "Azure has no such location for storage accounts");
          case "FeatureNotSupportedForAccount" ->
              new Meaning(ErrorKind.UNSUPPORTED, "this kind of account holds no file shares");
          case "RequestDisallowedByPolicy" ->
              new Meaning(
                  ErrorKind.DENIED,
                  "a policy of the subscription forbids it. Davit needs allowSharedKeyAccess, and sets"
                      + " publicNetworkAccess and requireInfraEncryption if the class does");
          case "SubscriptionNotFound" ->
              new Meaning(ErrorKind.UNAVAILABLE, "the identity sees no such subscription");
          case "ResourceGroupNotFound" ->
              new Meaning(ErrorKind.NOT_FOUND, "the resource group does not exist");
          default -> null;
        });
  }

  private static @Nullable Meaning badSource(int status) {
    return switch (status) {
      case 404 -> new Meaning(ErrorKind.NOT_FOUND, "the snapshot that is being copied has gone");
      case 401, 403 ->
          new Meaning(
              ErrorKind.DENIED,
              "Azure may not read the source. Check the firewall of the source's account, and the"
                  + " allowedCopyScope of the new one's");
      default -> null;
    };
  }

  /** The Files API says which header it means. Resource Manager passes on the code alone. */
  private static @Nullable Meaning badHeader(String body, boolean sized) {
    Matcher named = HEADER_NAME.matcher(body);
    if (!named.find()) {
      return sized ? NO_SUCH_SIZE : null;
    }
    return switch (named.group(1)) {
      case "x-ms-share-quota" -> NO_SUCH_SIZE;
      case "x-ms-version" ->
          new Meaning(
              ErrorKind.UNSUPPORTED,
              "this cloud's Files API is older than Davit needs (x-ms-version)");
      default ->
          new Meaning(ErrorKind.INVALID, "Azure does not accept the value of " + named.group(1));
    };
  }
}
