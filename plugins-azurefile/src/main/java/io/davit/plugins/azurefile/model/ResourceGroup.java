package io.davit.plugins.azurefile.model;

import java.util.Locale;

/** A resource group, with all that it takes to reach it. */
public record ResourceGroup(
    Endpoint manager, Identity identity, String audience, String subscription, String name) {
  /** Returns the same text for each way of reaching one group. */
  public String id() {
    return (subscription + "/" + name).toLowerCase(Locale.ROOT);
  }
}
