package io.davit.plugins.azurefile;

import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.Sku;
import java.net.URI;
import java.util.List;
import java.util.Map;

/** The parameters of a class. A volume's attributes go by the same names. */
final class ClassParameters {
  static final Parameter<String> SKU =
      Parameter.choice("skuName", Sku.ALL.stream().map(Sku::name).toArray(String[]::new))
          .withHelp(
              "The SKU of the account to find or create; Standard_LRS if unset. With only an"
                  + " account key, it tells the plugin that account's smallest share.");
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
  static final Parameter<String> SHARE =
      Parameter.of("shareName", "name", AzureNames::share)
          .withHelp(
              "One share for all claims of the class. It is deleted with the last of them, and"
                  + " only if Davit created it.");
  static final Parameter<Map<String, String>> TAGS =
      Parameter.of("tags", "k1=v1,k2=v2", AccountTags::parse)
          .withHelp("Tags for an account that the plugin creates.");
  static final Parameter<String> CLUSTER =
      Parameter.text("clusterName")
          .withHelp(
              "The front of CLUSTER-dynamic-VOLUME share names; the installation's id if unset.");
  static final Parameter<Boolean> DELETE_SNAPSHOTS =
      Parameter.flag("deleteSnapshots")
          .withDefault("false")
          .withHelp("Whether a share that has snapshots is deleted, together with them.");
  static final Parameter<String> SERVER =
      Parameter.of("server", "host", AzureNames::host)
          .withHelp(
              "The host to mount from, such as a private endpoint; ACCOUNT.file.SUFFIX if unset.");
  static final Parameter<String> SUFFIX =
      Parameter.of("storageEndpointSuffix", "domain", AzureNames::domain)
          .withHelp(
              "The SUFFIX of the account's host; the cloud's, or core.windows.net, if unset.");
  static final Parameter<URI> FILE_ENDPOINT =
      Parameter.of("fileEndpoint", "https://HOST[:PORT]", Endpoint::httpsOrigin)
          .withHelp(
              "With only an account key, the Files API's address; https://ACCOUNT.file.SUFFIX if"
                  + " unset.");

  static final List<Parameter<?>> ALL =
      List.of(
          SKU,
          LOCATION,
          RESOURCE_GROUP,
          ACCOUNT,
          SECRET_NAMESPACE,
          SHARE,
          TAGS,
          CLUSTER,
          DELETE_SNAPSHOTS,
          SERVER,
          SUFFIX,
          FILE_ENDPOINT);

  private ClassParameters() {}
}
