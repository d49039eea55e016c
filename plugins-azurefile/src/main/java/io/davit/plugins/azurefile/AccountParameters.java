package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.StorageException;
import io.davit.plugins.azurefile.model.AccountSettings;
import io.davit.plugins.azurefile.model.Sku;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The parameters of a class that say how the plugin sets up the accounts that it creates. */
final class AccountParameters {
  private static final Parameter<String> TAGS =
      Parameter.of("tags", "k1=v1,k2=v2", text -> text)
          .withHelp("Tags for an account that the plugin creates.");
  private static final Parameter<String> TAG_DELIMITER =
      Parameter.text("tagValueDelimiter").withDefault(",").withHelp("What separates the tags.");
  private static final Parameter<Boolean> NO_SOFT_DELETE =
      Parameter.flag("disableDeleteRetentionPolicy")
          .withDefault("false")
          .withHelp(
              "Whether the plugin's accounts drop a deleted share at once, instead of keeping it for 7 days.");
  private static final Parameter<Boolean> LARGE_SHARES =
      Parameter.flag("enableLargeFileShares")
          .withHelp(
              "Whether its Standard_* accounts allow shares over 5Ti. If unset, all but RAGRS and RAGZRS ones do.");
  private static final Parameter<Boolean> DOUBLE_ENCRYPTION =
      Parameter.flag("requireInfraEncryption")
          .withDefault("false")
          .withHelp("Whether its accounts encrypt their data a second time.");
  private static final Parameter<Boolean> PUBLIC_BLOBS =
      Parameter.flag("allowBlobPublicAccess")
          .withDefault("false")
          .withHelp("Whether its accounts may have public blobs.");
  private static final Parameter<Boolean> CROSS_TENANT =
      Parameter.flag("allowCrossTenantReplication")
          .withHelp(
              "Whether its accounts may replicate to another tenant; Azure's default if unset.");
  private static final Parameter<String> PUBLIC_NETWORK =
      Parameter.choice("publicNetworkAccess", "Enabled", "Disabled")
          .withHelp(
              "With Disabled, you must give each of its accounts a private endpoint before nodes can mount.");
  private static final Parameter<Boolean> KEY_ACCESS =
      Parameter.of("allowSharedKeyAccess", "true", AccountParameters::onlyWithKeys)
          .withHelp("Davit lacks mounts without an account key.");

  private static final List<Parameter<?>> SETTINGS =
      List.of(
          NO_SOFT_DELETE,
          LARGE_SHARES,
          DOUBLE_ENCRYPTION,
          PUBLIC_BLOBS,
          CROSS_TENANT,
          PUBLIC_NETWORK);

  static final List<Parameter<?>> ALL =
      Stream.concat(Stream.<Parameter<?>>of(TAGS, TAG_DELIMITER, KEY_ACCESS), SETTINGS.stream())
          .toList();

  private AccountParameters() {}

  static AccountSettings settings(Parameters parameters, Sku sku) {
    return new AccountSettings(
        sku,
        sku.isPayAsYouGo() && parameters.find(LARGE_SHARES).orElse(sku.hasLargeSharesByDefault()),
        !parameters.get(NO_SOFT_DELETE),
        parameters.get(DOUBLE_ENCRYPTION),
        parameters.get(PUBLIC_BLOBS),
        parameters.find(CROSS_TENANT),
        parameters.find(PUBLIC_NETWORK));
  }

  static Map<String, String> tags(Parameters parameters, AccountSettings settings) {
    int ownTags = settings.summary().isEmpty() ? 2 : 3;
    try {
      return parameters
          .find(TAGS)
          .map(text -> AccountTags.parse(text, parameters.get(TAG_DELIMITER), ownTags))
          .orElse(Map.of());
    } catch (StorageException e) {
      throw e.in("parameter " + TAGS.name());
    }
  }

  /** Tells the user which settings an account that the plugin did not create goes without. */
  static void noteIgnored(ProvisionRequest request, String account) {
    List<String> set =
        SETTINGS.stream().filter(request.parameters()::isSet).map(Parameter::name).toList();
    if (!set.isEmpty()) {
      request.notice(
          "storage account %s is used as it is, without the class's %s"
              .formatted(account, String.join(", ", set)));
    }
  }

  private static boolean onlyWithKeys(String text) {
    if (!text.strip().equalsIgnoreCase("true")) {
      throw ErrorKind.UNSUPPORTED.error(
          "it must be true, since Davit lacks mounts without an account key");
    }
    return true;
  }
}
