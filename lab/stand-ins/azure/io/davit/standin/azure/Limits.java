package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;
import static io.davit.standin.azure.Refusal.requireHeader;

import io.davit.standin.azure.Subscription.Deleted;
import io.davit.standin.azure.Subscription.Performance;
import io.davit.standin.azure.Subscription.Share;
import io.davit.standin.azure.Subscription.Stored;
import java.util.List;

/** The sizes of shares, and what the shares of one account may add up to. */
final class Limits {
  private static final String QUOTA = "x-ms-share-quota";

  private Limits() {}

  /**
   * Returns what a new share gets. Only a v2 share has IOPS of its own, which growth leaves as they
   * are.
   */
  static Performance granted(String sku, int quotaGib, Performance asked) {
    if (!sku.contains("V2")) {
      requireHeader(asked.iops() == 0 && asked.mibPerSecond() == 0, "x-ms-share-provisioned-iops");
      return asked;
    }
    boolean ssd = sku.startsWith("Premium");
    int recommended = Math.min(ssd ? 3000 + quotaGib : 1000 + (quotaGib + 4) / 5, mostIops(sku));
    int iops = asked.iops() == 0 ? recommended : asked.iops();
    require(
        iops >= (ssd ? 3000 : 500) && iops <= mostIops(sku),
        400,
        "FileShareProvisionedIopsInvalid");
    return new Performance(asked.tier(), iops, asked.mibPerSecond());
  }

  /** Soft-deleted shares count against a provisioned account, as live ones do. */
  static void check(Stored account, String name, int quotaGib, Performance performance) {
    String sku = account.account.sku();
    List<Share> others =
        account.shares.values().stream().filter(share -> !share.name().equals(name)).toList();
    long gib = quotaGib;
    long iops = performance.iops();
    for (Share share : others) {
      gib += share.quotaGib();
      iops += account.performance.get(share.name()).iops();
    }
    for (Deleted share : account.softDeleted) {
      gib += share.share().quotaGib();
      iops += share.performance().iops();
    }
    if (sku.contains("V2")) {
      require(quotaGib >= 32 && quotaGib <= 262_144, 400, "FileShareProvisionedStorageInvalid");
      require(others.size() < 50, 409, "TotalSharesCountExceedsAccountLimit");
      require(iops <= mostIops(sku), 409, "TotalSharesProvisionedIopsExceedsAccountLimit");
      requireRoom(gib <= (sku.startsWith("Premium") ? 262_144 : 4_194_304));
    } else if (sku.startsWith("Premium")) {
      requireHeader(quotaGib >= 100 && quotaGib <= 102_400, QUOTA);
      requireRoom(gib <= 102_400);
    } else {
      requireHeader(quotaGib >= 1 && quotaGib <= (account.largeShares ? 102_400 : 5120), QUOTA);
    }
  }

  private static void requireRoom(boolean fits) {
    require(fits, 409, "TotalSharesProvisionedCapacityExceedsAccountLimit");
  }

  private static int mostIops(String sku) {
    return sku.startsWith("Premium") ? 102_400 : 50_000;
  }
}
