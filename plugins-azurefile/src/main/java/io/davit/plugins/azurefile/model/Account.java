package io.davit.plugins.azurefile.model;

import java.util.Map;
import java.util.Optional;

/**
 * A storage account as Azure reports it.
 *
 * @param keyVersion text that changes whenever a key is replaced
 * @param acceptsKeys false if {@code allowSharedKeyAccess} is off
 * @param fileHost the host of its shares, which has a further label in an Azure DNS zone
 */
public record Account(
    String name,
    String sku,
    String location,
    Map<String, String> tags,
    boolean ready,
    String keyVersion,
    boolean acceptsKeys,
    Optional<String> fileHost) {}
