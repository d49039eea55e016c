package io.davit.plugins.azurefile;

import java.util.List;

/** What the plugin knows of Microsoft's CSI driver, whose classes and volumes it reads. */
final class MicrosoftDriver {
  static final String NAME = "file.csi.azure.com";

  /** The parameters of its classes that this plugin lacks. */
  static final List<String> LACKED_PARAMETERS =
      List.of(
          "accountAccessTier",
          "accountQuota",
          "clientID",
          "confidentialContainerLabel",
          "createAccount",
          "createFolderIfNotExist",
          "diskName",
          "enableMultichannel",
          "encryptInTransit",
          "fsGroupChangePolicy",
          "fsType",
          "getLatestAccountKey",
          "matchTags",
          "mountPermissions",
          "mountWithManagedIdentity",
          "mountWithOAuthToken",
          "mountWithWorkloadIdentityToken",
          "networkEndpointType",
          "privateDNSZoneResourceGroup",
          "rootSquashType",
          "runtimeClassHandler",
          "selectRandomMatchingAccount",
          "storeAccountKey",
          "subnetName",
          "tenantID",
          "useDataPlaneAPI",
          "useSecretCache",
          "vnetLinkName",
          "vnetName",
          "vnetResourceGroup");

  private MicrosoftDriver() {}
}
