package io.davit.plugins.azurefile.model;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** A kind of storage account, with the sizes that its shares can have. */
public record Sku(String name, String kind, int minGib, int maxGib) {
  /** The largest share of a pay-as-you-go account that lacks the "large file shares" feature. */
  public static final int SMALL_SHARE_GIB = 5120;

  private static final String GENERAL = "StorageV2";
  private static final String FILES = "FileStorage";

  public static final Sku DEFAULT = new Sku("Standard_LRS", GENERAL, 1, 102_400);

  /** Stands for a SKU that is not known here, whose limits are left to Azure. */
  public static final Sku UNKNOWN = new Sku("any SKU", GENERAL, 1, 262_144);

  public static final List<Sku> ALL =
      Stream.of(
              family(
                  "Standard", GENERAL, 1, 102_400, "LRS", "ZRS", "GRS", "GZRS", "RAGRS", "RAGZRS"),
              family("Premium", FILES, 100, 102_400, "LRS", "ZRS"),
              family("StandardV2", FILES, 32, 262_144, "LRS", "ZRS", "GRS", "GZRS"),
              family("PremiumV2", FILES, 32, 262_144, "LRS", "ZRS"))
          .flatMap(List::stream)
          .toList();

  private static List<Sku> family(
      String tier, String kind, int minGib, int maxGib, String... redundancies) {
    return Stream.of(redundancies)
        .map(redundancy -> new Sku(tier + "_" + redundancy, kind, minGib, maxGib))
        .toList();
  }

  public static Sku named(String name) {
    return ALL.stream().filter(sku -> sku.name.equalsIgnoreCase(name)).findFirst().orElse(UNKNOWN);
  }

  public boolean isPayAsYouGo() {
    return name.startsWith("Standard_");
  }

  public boolean isPremium() {
    return name.startsWith("Premium");
  }

  public boolean isV2() {
    return name.contains("V2_");
  }

  /** Returns what Azure documents as the most that one account holds; empty if it is not known. */
  public OptionalLong accountBytes() {
    if (equals(UNKNOWN)) {
      return OptionalLong.empty();
    }
    long tib = isPayAsYouGo() ? 5 * 1024 : !isV2() ? 100 : isPremium() ? 256 : 4 * 1024;
    return OptionalLong.of(tib * 1024 * Sizes.GIB);
  }

  /** Returns how many shares Azure allows one account. */
  public int mostShares() {
    return isV2() ? 50 : isPremium() ? 1024 : Integer.MAX_VALUE;
  }

  /** Azure may refuse large file shares to an account with read access in a second region. */
  public boolean hasLargeSharesByDefault() {
    return isPayAsYouGo() && !name.contains("_RA");
  }

  /** Returns the whole GiB that hold a size, or fails if no share can be that large. */
  public int quotaFor(long bytes) {
    if (bytes > maxGib * Sizes.GIB) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "%s is more than the largest share of %s, which is %s",
          Sizes.format(bytes), name, Sizes.format(maxGib * Sizes.GIB));
    }
    return (int) (Sizes.roundUp(bytes, Sizes.GIB) / Sizes.GIB);
  }
}
