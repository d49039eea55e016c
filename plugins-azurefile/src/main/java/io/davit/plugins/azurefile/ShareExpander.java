package io.davit.plugins.azurefile;

import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Sku;
import jakarta.inject.Inject;

/** Grows a volume by raising its share's quota. */
final class ShareExpander implements Expander {
  private final Connections connections;
  private final ShareKeeper keeper;

  @Inject
  ShareExpander(Connections connections, ShareKeeper keeper) {
    this.connections = connections;
    this.keeper = keeper;
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    volume.requireOwnHandle();
    Sku sku = volume.recorded().find(ClassParameters.SKU).map(Sku::named).orElse(Sku.UNKNOWN);
    int quotaGib = sku.quotaFor(request.sizeBytes());
    Share share =
        connections.withShares(
            request, shares -> keeper.grow(shares, volume.share(), volume.user(), quotaGib));
    return Expansion.complete(share.sizeBytes());
  }
}
