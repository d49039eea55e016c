package io.davit.plugins.azurefile;

import io.davit.standin.azure.AzureStandIn;

class AccountKeyContractTest extends StandInContract {
  @Override
  AzureStandIn.Way way() {
    return AzureStandIn.Way.ACCOUNT_KEY;
  }
}
