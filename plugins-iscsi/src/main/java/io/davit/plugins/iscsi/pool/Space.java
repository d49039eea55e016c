package io.davit.plugins.iscsi.pool;

import java.math.BigInteger;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A pool's file system, and what has been promised of it.
 *
 * @param sizes of every installation's volumes and unfinished copies, by id. A snapshot is none.
 */
record Space(String poolId, long totalBytes, long freeBytes, Map<String, Long> sizes) {
  private static final Pattern HEAD =
      Pattern.compile("pool ([^\n]*)\nblocks (\\d{1,20}) (\\d{1,20}) (\\d{1,9})\n");
  private static final Pattern DISK =
      Pattern.compile("(?m)^(\\d{1,19}) (" + PoolVolume.ID + ")\\.(?:img|copy)$");

  /** Reads what the step {@code space} prints. */
  static Space parse(String output) {
    Matcher head = HEAD.matcher(output);
    if (!head.lookingAt()) {
      throw Pool.unreadable();
    }
    BigInteger block = new BigInteger(head.group(4));
    Map<String, Long> sizes = new HashMap<>();
    DISK.matcher(output)
        .results()
        .forEach(
            disk -> sizes.merge(disk.group(2), capped(new BigInteger(disk.group(1))), Math::max));
    return new Space(
        head.group(1).strip(),
        capped(block.multiply(new BigInteger(head.group(2)))),
        capped(block.multiply(new BigInteger(head.group(3)))),
        Map.copyOf(sizes));
  }

  long promisedBytesWithout(String id) {
    return capped(
        sizes.entrySet().stream()
            .filter(disk -> !disk.getKey().equals(id))
            .map(disk -> BigInteger.valueOf(disk.getValue()))
            .reduce(BigInteger.ZERO, BigInteger::add));
  }

  private static long capped(BigInteger bytes) {
    return bytes.min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
  }
}
