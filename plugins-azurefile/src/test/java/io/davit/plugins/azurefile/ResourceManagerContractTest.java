package io.davit.plugins.azurefile;

import io.davit.standin.azure.AzureStandIn;

class ResourceManagerContractTest extends StandInContract {
  @Override
  AzureStandIn.Way way() {
    return AzureStandIn.Way.RESOURCE_MANAGER;
  }
}
