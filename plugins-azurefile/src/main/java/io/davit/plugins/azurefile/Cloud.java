package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.plugins.azurefile.model.Endpoint;
import java.net.URI;
import java.util.Locale;
import java.util.Map;

/** The addresses of one of Azure's clouds. */
record Cloud(URI manager, URI login, String audience, String storageSuffix) {
  static final Cloud PUBLIC =
      known("management.azure.com", "login.microsoftonline.com", "core.windows.net");

  private static final Map<String, Cloud> BY_NAME =
      Map.of(
          "azurepubliccloud",
          PUBLIC,
          "azurecloud",
          PUBLIC,
          "azureusgovernmentcloud",
          known(
              "management.usgovcloudapi.net", "login.microsoftonline.us", "core.usgovcloudapi.net"),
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
   * Reads a configuration's cloud. One with any address of its own must give them all, so that its
   * credentials never go to the public cloud by default.
   */
  static Cloud of(Map<String, String> fields) {
    String name = fields.getOrDefault("cloud", "AzurePublicCloud");
    if (name.equalsIgnoreCase("AzureStackCloud")
        || fields.containsKey("resourceManagerEndpoint")
        || fields.containsKey("activeDirectoryEndpoint")) {
      URI manager = CloudConfig.field(fields, "resourceManagerEndpoint", Endpoint::httpsOrigin);
      return new Cloud(
          manager,
          CloudConfig.field(fields, "activeDirectoryEndpoint", Endpoint::httpsOrigin),
          fields.getOrDefault("tokenAudience", manager.toString()),
          CloudConfig.field(fields, "storageEndpointSuffix", AzureNames::domain));
    }
    Cloud cloud = BY_NAME.get(name.toLowerCase(Locale.ROOT));
    if (cloud == null) {
      throw ErrorKind.INVALID.error(
          "cloud is none of AzurePublicCloud, AzureUSGovernmentCloud, AzureChinaCloud and"
              + " AzureStackCloud");
    }
    return cloud;
  }
}
