package io.davit.plugins.azurefile;

import io.davit.api.Pool;
import io.davit.api.Sizes;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Shares.Quota;
import io.davit.plugins.azurefile.model.Sku;
import java.util.List;
import java.util.function.Predicate;

/**
 * One storage account as a pool. Its size is Azure's documented limit. A provisioned account sets
 * each quota aside. A pay-as-you-go one counts only data, its blobs' too, so its free space is not
 * known.
 */
record AccountSpace(Shares shares, Sku sku) {
  boolean isThin() {
    return sku.isPayAsYouGo();
  }

  /** Returns the pool, with promises that leave one share out. */
  Pool without(String leftOut) {
    List<Quota> quotas = shares.quotas();
    long largest = sku.maxGib() * Sizes.GIB;
    Pool.Builder pool =
        Pool.builder(shares.account())
            .thin(isThin())
            .promisedBytes(
                bytes(quotas, quota -> !quota.deleted() && !quota.share().equals(leftOut)));
    sku.accountBytes().ifPresent(pool::totalBytes);
    if (!isThin() && sku.accountBytes().isPresent()) {
      // A share that soft delete keeps still takes its quota.
      long free = Math.max(0, sku.accountBytes().getAsLong() - bytes(quotas, quota -> true));
      pool.freeBytes(free);
      if (free < sku.minGib() * Sizes.GIB
          || quotas.stream().filter(quota -> !quota.deleted()).count() >= sku.mostShares()) {
        largest = 0;
      }
    }
    return pool.largestVolumeBytes(largest).build();
  }

  private static long bytes(List<Quota> quotas, Predicate<Quota> counted) {
    return quotas.stream().filter(counted).mapToLong(Quota::gib).sum() * Sizes.GIB;
  }
}
