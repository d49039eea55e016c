package io.davit.plugins.azurefile.model;

import java.util.Map;

/**
 * A storage account as Azure reports it.
 *
 * @param keyVersion text that changes whenever a key is replaced
 */
public record Account(
    String name,
    String sku,
    String location,
    Map<String, String> tags,
    boolean ready,
    String keyVersion) {}
