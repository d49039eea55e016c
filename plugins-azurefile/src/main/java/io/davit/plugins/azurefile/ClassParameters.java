package io.davit.plugins.azurefile;

import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.ShareTuning;
import io.davit.plugins.azurefile.model.Sku;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The parameters of a class. A volume's attributes go by the same names. */
final class ClassParameters {
  static final Parameter<String> SKU =
      skuChoice("skuName")
          .withHelp(
              "The SKU of the account to find or create; Standard_LRS if unset. With only an"
                  + " account key, it tells the plugin that account's smallest share.");
  static final Parameter<String> SKU_ALIAS =
      skuChoice("storageAccountType").withHelp("Another name for skuName.");
  static final Parameter<String> SUBSCRIPTION =
      Parameter.of("subscriptionId", "id", AzureNames::id)
          .withHelp("The account's subscription; the cloud configuration's if unset.");
  static final Parameter<String> LOCATION =
      Parameter.of("location", "location", AzureNames::location)
          .withHelp("Where to find or create the account; the cloud configuration's if unset.");
  static final Parameter<String> RESOURCE_GROUP =
      Parameter.of("resourceGroup", "name", AzureNames::resourceGroup)
          .withHelp("The account's resource group; the cloud configuration's if unset.");
  static final Parameter<String> ACCOUNT =
      Parameter.of("storageAccount", "name", AzureNames::account)
          .withHelp("An existing account to use. If unset, the plugin picks one of its own.");
  static final Parameter<String> SECRET_NAMESPACE =
      Parameter.of("secretNamespace", "namespace", text -> ObjectRef.of(text, "any").namespace())
          .withHelp(
              "Where the Secret with the account's key goes; the claim's namespace if unset.");
  static final Parameter<String> SECRET_NAME =
      Parameter.of("secretName", "name", text -> ObjectRef.of("any", text).name())
          .withHelp(
              "The name of that Secret, which is then never overwritten;"
                  + " azure-storage-account-ACCOUNT-secret if unset.");
  static final Parameter<NameTemplate> SHARE =
      Parameter.of("shareName", "name", text -> NameTemplate.parse(text, AzureNames::share))
          .withHelp(
              "The share to use or create. It may hold ${pvc.metadata.namespace},"
                  + " ${pvc.metadata.name} and ${pv.metadata.name}. It is deleted with its last"
                  + " claim, and only if Davit created it.");
  static final Parameter<String> SHARE_PREFIX =
      Parameter.of("shareNamePrefix", "name", AzureNames::sharePrefix)
          .withHelp("Without shareName, names shares PREFIX-VOLUME.");
  static final Parameter<NameTemplate> FOLDER =
      Parameter.of(
              "folderName",
              "path",
              text -> NameTemplate.parse(text.replaceAll("^/+|/+$", ""), AzureNames::folder))
          .withHelp("An existing folder of shareName to mount, with the same placeholders.");
  static final Parameter<String> PROTOCOL =
      Parameter.of("protocol", "smb", ClassParameters::onlySmb).withHelp("Davit lacks NFS shares.");
  static final Parameter<String> TIER =
      tierChoice("shareAccessTier")
          .withHelp(
              "A new share's tier: Premium in a premium account, the others in a Standard_* one.");
  static final Parameter<String> TIER_ALIAS =
      tierChoice("accessTier").withHelp("Another name for shareAccessTier.");
  static final Parameter<Integer> IOPS =
      Parameter.integer("provisionedIOPS", 1, 102_400)
          .withHelp("A new v2 share's IOPS; what Azure recommends for its size if unset.");
  static final Parameter<Integer> BANDWIDTH =
      Parameter.integer("provisionedBandwidth", 1, 10_340)
          .withHelp(
              "A new v2 share's MiB per second; what Azure recommends for its size if unset.");
  static final Parameter<String> CLUSTER =
      Parameter.text("clusterName")
          .withHelp(
              "The front of CLUSTER-dynamic-VOLUME share names; the installation's id if unset.");
  static final Parameter<Boolean> DELETE_SNAPSHOTS =
      Parameter.flag("deleteSnapshots")
          .withDefault("false")
          .withHelp(
              "Whether a share is deleted together with snapshots that others took. Those that Davit took always keep it.");
  static final Parameter<String> SERVER =
      Parameter.of("server", "host", AzureNames::host)
          .withHelp(
              "The host to mount from, such as a private endpoint; the account's own if unset.");
  static final Parameter<String> SUFFIX =
      Parameter.of("storageEndpointSuffix", "domain", AzureNames::domain)
          .withHelp(
              "The SUFFIX of the account's host; the cloud's, or core.windows.net, if unset.");
  static final Parameter<URI> FILE_ENDPOINT =
      Parameter.of("fileEndpoint", "https://HOST[:PORT]", Endpoint::httpsOrigin)
          .withHelp(
              "The Files API's address, for copies and for all calls with only an account key; the account's own if unset.");

  static final List<Parameter<?>> ALL =
      Stream.concat(
              Stream.<Parameter<?>>of(
                  SKU,
                  SKU_ALIAS,
                  SUBSCRIPTION,
                  LOCATION,
                  RESOURCE_GROUP,
                  ACCOUNT,
                  SECRET_NAMESPACE,
                  SECRET_NAME,
                  SHARE,
                  SHARE_PREFIX,
                  FOLDER,
                  PROTOCOL,
                  TIER,
                  TIER_ALIAS,
                  IOPS,
                  BANDWIDTH,
                  CLUSTER,
                  DELETE_SNAPSHOTS,
                  SERVER,
                  SUFFIX,
                  FILE_ENDPOINT,
                  CapacityReporter.OVERCOMMIT),
              AccountParameters.ALL.stream())
          .toList();

  private ClassParameters() {}

  /** Checks the rules that span several parameters. */
  static void validate(Parameters parameters) {
    Optional<Sku> sku = sku(parameters);
    tuning(parameters, sku.orElse(Sku.UNKNOWN));
    AccountParameters.tags(
        parameters, AccountParameters.settings(parameters, sku.orElse(Sku.DEFAULT)));
    if (!parameters.isSet(SHARE)
        && parameters.find(FOLDER).filter(folder -> !folder.text().isEmpty()).isPresent()) {
      throw ErrorKind.INVALID.error("folderName needs shareName, since a new share has no folders");
    }
    if (parameters.isSet(CapacityReporter.OVERCOMMIT)
        && !(parameters.isSet(ACCOUNT) && sku(parameters).filter(Sku::isPayAsYouGo).isPresent())) {
      throw ErrorKind.INVALID.error(
          "overcommit needs storageAccount and a skuName of Standard_*: other accounts set each share's whole size aside, and the plugin adds to its own as they fill");
    }
  }

  /** Returns the attribute that records a class's own address for the Files API, if it has one. */
  static Map<String, String> namedEndpoint(Parameters parameters) {
    return parameters
        .find(FILE_ENDPOINT)
        .map(address -> Map.of(FILE_ENDPOINT.name(), address.toString()))
        .orElse(Map.of());
  }

  static Optional<Sku> sku(Parameters parameters) {
    return either(parameters, SKU, SKU_ALIAS).map(Sku::named);
  }

  /** Returns what the class asks of a new share, unless the SKU is known not to offer it. */
  static ShareTuning tuning(Parameters parameters, Sku sku) {
    Optional<String> tier = either(parameters, TIER, TIER_ALIAS);
    if (!sku.equals(Sku.UNKNOWN)) {
      if (tier.isPresent()
          && !(tier.get().equals("Premium") ? sku.isPremium() : sku.isPayAsYouGo())) {
        throw ErrorKind.INVALID.error("%s has no shareAccessTier %s", sku.name(), tier.get());
      }
      for (Parameter<?> parameter : List.of(IOPS, BANDWIDTH)) {
        if (parameters.isSet(parameter) && !sku.isV2()) {
          throw ErrorKind.INVALID.error(
              "%s needs a skuName of StandardV2_* or PremiumV2_*, not %s",
              parameter.name(), sku.name());
        }
      }
    }
    return new ShareTuning(tier, parameters.find(IOPS), parameters.find(BANDWIDTH));
  }

  private static Optional<String> either(
      Parameters parameters, Parameter<String> usual, Parameter<String> alias) {
    List<String> values =
        Stream.of(usual, alias).flatMap(one -> parameters.find(one).stream()).distinct().toList();
    if (values.size() > 1) {
      throw ErrorKind.INVALID.error(
          "%s and %s are one parameter, with two values", usual.name(), alias.name());
    }
    return values.stream().findFirst();
  }

  private static Parameter<String> skuChoice(String name) {
    return Parameter.choice(name, Sku.ALL.stream().map(Sku::name).toArray(String[]::new));
  }

  private static Parameter<String> tierChoice(String name) {
    return Parameter.choice(name, "TransactionOptimized", "Hot", "Cool", "Premium");
  }

  private static String onlySmb(String protocol) {
    if (!protocol.strip().equalsIgnoreCase("smb")) {
      throw ErrorKind.UNSUPPORTED.error("Davit lacks \"%.20s\", and mounts only smb", protocol);
    }
    return "smb";
  }
}
