package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.VolumeUsage;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Measures a Gluster volume and its claims' directories.
 *
 * <p>It asks {@code statfs}, which shows a directory's quota and takes no lock. {@code quota list}
 * for a whole volume would hold up its claims, and prints nothing if its last lookup fails. Only a
 * directory whose answer may be the whole volume's is looked up that way.
 */
record DirectorySpace(GlusterServer server, VolumeRoot root, Quotas quotas) {
  private static final String TOP = ".";
  private static final String STATFS = "stat -f -c '%T %S %b %a %n' -- .";

  /** The copies come first, so one that gets its quota meanwhile is not missed. */
  private static final String ALL =
      "cd \"$1\" || exit; printf '%s\\n' davit_*.copy/size.*;"
          + " printf '%s\\0' davit_* | xargs -0 "
          + STATFS;

  private static final String ONE = "cd \"$1\" && " + STATFS + " \"$2\"";

  private static final Pattern FIGURES =
      Pattern.compile("(?m)^fuse\\w* (\\d{1,9}) (\\d{1,18}) (\\d{1,18}) (\\S+)$");
  private static final Pattern COPY = Pattern.compile("(?m)^(\\S+)\\.copy/size\\.(\\d{1,18})$");

  /** A directory may be deleted while it is looked at. */
  private static final Pattern GONE =
      Pattern.compile("stat: .*'davit_.*: (No such file or directory|Stale file handle)");

  private record Figures(long totalBytes, long freeBytes) {}

  /** Returns the pool, with promises that leave one directory out. */
  Pool without(String leftOut) {
    String output = run(Command.of("sh", "-c", ALL, "space", root.path()));
    Map<String, Figures> figures = figures(output);
    Figures whole = whole(figures);
    Map<String, Long> sizes = new HashMap<>();
    COPY.matcher(output)
        .results()
        .forEach(copy -> sizes.merge(copy.group(1), Long.valueOf(copy.group(2)), Math::max));
    figures.keySet().removeIf(name -> name.equals(leftOut) || !VolumeNames.isClaimDirectory(name));
    sizes.remove(leftOut);
    Pool.Builder pool =
        Pool.builder(name())
            .thin(true)
            .totalBytes(whole.totalBytes())
            .freeBytes(whole.freeBytes())
            .largestVolumeBytes(whole.totalBytes() / Sizes.MIB * Sizes.MIB);
    figures.forEach(
        (name, own) -> {
          if (showsQuota(own, whole)) {
            sizes.put(name, own.totalBytes());
          } else if (!sizes.containsKey(name)) {
            limit(name).ifPresent(bytes -> sizes.put(name, bytes));
          }
        });
    // Switching the quota off erases the only record of the claims' sizes.
    if (quotas.isOn() || sizes.keySet().containsAll(figures.keySet())) {
      pool.promisedBytes(sizes.values().stream().mapToLong(Long::longValue).sum());
    }
    return pool.build();
  }

  VolumeUsage usage(String name) {
    Map<String, Figures> figures =
        figures(run(Command.of("sh", "-c", ONE, "usage", root.path(), name)));
    Figures whole = whole(figures);
    Figures own = figures.get(name);
    if (own == null) {
      throw ErrorKind.NOT_FOUND.error("the Gluster volume has no directory %s", name);
    }
    // Writes in flight can pass the limit, and statfs does not show by how much.
    if (showsQuota(own, whole) && own.freeBytes() > 0) {
      return VolumeUsage.of(own.totalBytes() - own.freeBytes());
    }
    OptionalLong used = quotas.used(name);
    return used.isPresent() ? VolumeUsage.of(used.getAsLong()) : VolumeUsage.unknown();
  }

  private boolean showsQuota(Figures own, Figures whole) {
    return quotas.showsInStatfs() && own.totalBytes() != whole.totalBytes();
  }

  private OptionalLong limit(String name) {
    try {
      return quotas.limit(name);
    } catch (StorageException e) {
      if (root.has(name)) {
        throw e;
      }
      return OptionalLong.empty();
    }
  }

  /** Classes may list different servers of one volume, so its first brick's host names it. */
  private String name() {
    String host =
        server.greeting().all("brick").stream()
            .map(brick -> brick.text("name").replaceFirst(":/.*", ""))
            .findFirst()
            .filter(Servers::isValid)
            .orElseGet(() -> quotas.access().servers().get(0));
    return host + ":/" + quotas.access().volume();
  }

  private String run(Command command) {
    CommandResult result = server.run(command);
    boolean onlyGone =
        !result.stderr().isBlank() && result.stderr().lines().allMatch(GONE.asMatchPredicate());
    if (!result.succeeded() && !onlyGone) {
      throw root.notMounted().withDetail(result.summary());
    }
    return result.stdout();
  }

  private Figures whole(Map<String, Figures> figures) {
    Figures whole = figures.get(TOP);
    if (whole == null) {
      throw root.notMounted();
    }
    return whole;
  }

  private static Map<String, Figures> figures(String output) {
    return FIGURES
        .matcher(output)
        .results()
        .collect(
            Collectors.toMap(
                line -> line.group(4),
                line -> {
                  long block = Long.parseLong(line.group(1));
                  return new Figures(
                      Math.multiplyExact(block, Long.parseLong(line.group(2))),
                      Math.multiplyExact(block, Long.parseLong(line.group(3))));
                },
                (first, again) -> first,
                HashMap::new));
  }
}
