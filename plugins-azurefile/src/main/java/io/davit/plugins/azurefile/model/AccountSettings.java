package io.davit.plugins.azurefile.model;

import java.util.Optional;
import java.util.StringJoiner;

/** What a class asks of the accounts that are created for it. Empty values are left to Azure. */
public record AccountSettings(
    Sku sku,
    boolean largeShares,
    boolean softDelete,
    boolean doubleEncryption,
    boolean publicBlobs,
    Optional<Boolean> crossTenantReplication,
    Optional<String> publicNetworkAccess) {

  public int largestShareGib() {
    return sku.isPayAsYouGo() && !largeShares ? Sku.SMALL_SHARE_GIB : sku.maxGib();
  }

  /** Names what differs from the defaults. Classes share an account only if they agree in this. */
  public String summary() {
    StringJoiner words = new StringJoiner(" ");
    if (largeShares != sku.hasLargeSharesByDefault()) {
      words.add("large-shares=" + largeShares);
    }
    if (!softDelete) {
      words.add("no-soft-delete");
    }
    if (doubleEncryption) {
      words.add("double-encryption");
    }
    if (publicBlobs) {
      words.add("public-blobs");
    }
    crossTenantReplication.ifPresent(allowed -> words.add("cross-tenant=" + allowed));
    publicNetworkAccess.ifPresent(access -> words.add("public-network=" + access));
    return words.toString();
  }
}
