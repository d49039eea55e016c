package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.plugins.azurefile.model.Endpoint;
import java.net.URI;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** The addresses of one of Azure's clouds. */
record Cloud(URI manager, URI login, String audience, String storageSuffix) {
  static final Cloud PUBLIC =
      known("management.azure.com", "login.microsoftonline.com", "core.windows.net");

  private static final Cloud US_GOVERNMENT =
      known("management.usgovcloudapi.net", "login.microsoftonline.us", "core.usgovcloudapi.net");

  private static final Map<String, Cloud> BY_NAME =
      Map.of(
          "azurepubliccloud",
          PUBLIC,
          "azurecloud",
          PUBLIC,
          "azureusgovernment",
          US_GOVERNMENT,
          "azureusgovernmentcloud",
          US_GOVERNMENT,
          "azurechinacloud",
          known("management.chinacloudapi.cn", "login.chinacloudapi.cn", "core.chinacloudapi.cn"));

  boolean isKnown() {
    return BY_NAME.containsValue(this);
  }

  private static Cloud known(String manager, String login, String suffix) {
    return new Cloud(
        URI.create("https://" + manager),
        URI.create("https://" + login),
        "https://management." + suffix + "/",
        suffix);
  }

  /**
   * Reads a configuration's cloud. One with an address of its own must name its Resource Manager,
   * so that its credentials never go to the public cloud by default.
   *
   * @param describe asks a Resource Manager for the fields that the configuration leaves out
   */
  static Cloud of(Map<String, String> fields, Function<URI, Map<String, String>> describe) {
    String name = fields.getOrDefault("cloud", "AzurePublicCloud").strip();
    if (name.equalsIgnoreCase("AzureStackCloud")
        || fields.containsKey("resourceManagerEndpoint")
        || fields.containsKey("activeDirectoryEndpoint")) {
      return custom(fields, describe);
    }
    Cloud cloud = BY_NAME.get(name.toLowerCase(Locale.ROOT));
    if (cloud == null) {
      throw ErrorKind.INVALID.error(
          "cloud is none of AzurePublicCloud, AzureUSGovernment, AzureChinaCloud and"
              + " AzureStackCloud");
    }
    return cloud;
  }

  private static Cloud custom(
      Map<String, String> given, Function<URI, Map<String, String>> describe) {
    URI manager = CloudConfig.field(given, "resourceManagerEndpoint", Endpoint::httpsOrigin);
    Map<String, String> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    if (!given.containsKey("activeDirectoryEndpoint")
        || !given.containsKey("storageEndpointSuffix")) {
      fields.putAll(
          BY_NAME.values().stream()
              .filter(cloud -> cloud.manager.equals(manager))
              .findAny()
              .map(Cloud::fields)
              .orElseGet(() -> describe.apply(manager)));
    }
    fields.putAll(given);
    return new Cloud(
        manager,
        CloudConfig.field(fields, "activeDirectoryEndpoint", Endpoint::httpsOrigin),
        fields.getOrDefault("tokenAudience", manager.toString()),
        CloudConfig.field(fields, "storageEndpointSuffix", AzureNames::domain));
  }

  private Map<String, String> fields() {
    return Map.of(
        "activeDirectoryEndpoint", login.toString(),
        "tokenAudience", audience,
        "storageEndpointSuffix", storageSuffix);
  }
}
