package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeUsage;
import io.davit.api.host.HostFiles;
import io.davit.api.host.MountEntry;
import io.davit.core.DavitBuilder;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.host.PluginHost;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.local.LocalUsage;
import io.davit.core.internal.node.MountedUsage;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.support.Lazy;
import io.davit.core.internal.usage.DirectorySizes;
import io.davit.core.internal.usage.Errands;
import io.davit.core.internal.usage.TreeSize;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * Finds what many claims hold, for a listing. Local volumes and mounted ones need no runtime; one
 * is started only to ask the plugins of the rest. The caller's thread touches no volume.
 */
public final class CatalogUsage {
  private static final Duration FOR_DISKS = Duration.ofSeconds(2);
  private static final Duration FOR_EACH_CLAIM = Duration.ofNanos(100_000);
  private static final Duration FOR_SERVERS = Duration.ofSeconds(5);

  /** So that the runtime has closed when the time is up. */
  private static final Duration FOR_CLOSING = Duration.ofMillis(700);

  /** A listing must not flood the servers. */
  private static final int MOST_ASKED = 100;

  private static final int WALKS_AT_ONCE = 8;
  private static final int CALLS_PER_CLASS = 4;

  private record Bound(
      ObjectRef claim,
      String name,
      String className,
      String driver,
      String handle,
      String path,
      VolumeMode mode) {}

  private final DavitBuilder builder;
  private final Path home;
  private final DirectorySizes sizes;
  private final Lazy<MountedUsage.Roots> mounted;
  private final Map<ObjectRef, Long> found = new ConcurrentHashMap<>();
  private final Queue<Bound> toAsk = new ConcurrentLinkedQueue<>();

  private CatalogUsage(DavitBuilder builder) {
    this.builder = builder;
    home = builder.home().toAbsolutePath();
    List<MountEntry> table = MountTable.current();
    sizes = new DirectorySizes(DirectorySizes.real(home).orElse(home), table);
    mounted = new Lazy<>(() -> MountedUsage.roots(home, table));
  }

  public static Map<ObjectRef, Long> of(DavitBuilder builder, Stream<? extends ClaimInfo> claims) {
    try {
      List<Bound> volumes = volumesOf(builder.home(), claims);
      return volumes.isEmpty() ? Map.of() : new CatalogUsage(builder).measure(volumes);
    } catch (StorageException e) {
      LoggerFactory.getLogger(CatalogUsage.class).debug("usage is unknown: {}", e.getMessage());
      return Map.of();
    }
  }

  private static List<Bound> volumesOf(Path home, Stream<? extends ClaimInfo> claims) {
    try (Catalog catalog = new Catalog(home.toAbsolutePath())) {
      return claims
          .filter(claim -> claim.phase() == ClaimInfo.Phase.BOUND)
          .flatMap(
              claim ->
                  claim
                      .volumeName()
                      .flatMap(catalog::volume)
                      .map(one -> bound(claim, one))
                      .stream())
          .toList();
    }
  }

  /** Texts that many volumes have in common are kept once. */
  private static Bound bound(ClaimInfo claim, VolumeObject volume) {
    return new Bound(
        claim.ref(),
        volume.name(),
        volume.className().intern(),
        volume.driver().orElse("").intern(),
        volume.handle(),
        pathOf(volume).intern(),
        volume.volumeMode());
  }

  private static String pathOf(VolumeObject volume) {
    JsonNode set = volume.json().at("/metadata/annotations").path(Volume.OVERRIDE_PREFIX + "path");
    return set.asText(volume.spec().at("/csi/volumeAttributes/path").asText(""));
  }

  private Map<ObjectRef, Long> measure(List<Bound> volumes) {
    long deadline = after(FOR_DISKS.plus(FOR_EACH_CLAIM.multipliedBy(volumes.size())));
    try (Errands sorting = new Errands(WALKS_AT_ONCE);
        Errands walks = new Errands(WALKS_AT_ONCE);
        Errands asking = new Errands(1)) {
      // Apart, so that a disk that hangs hides no other's volumes.
      Map<String, List<Bound>> byDisk = new HashMap<>();
      List<Bound> others = new ArrayList<>();
      for (Bound volume : volumes) {
        if (LocalUsage.serves(volume.driver())) {
          byDisk.computeIfAbsent(volume.path(), unused -> new ArrayList<>()).add(volume);
        } else {
          others.add(volume);
        }
      }
      sorting.add(() -> others.stream().filter(one -> !walkMount(one, walks)).forEach(toAsk::add));
      byDisk.values().forEach(local -> sorting.add(() -> glanceAt(local, walks)));
      sorting.await(deadline);
      long serversDeadline = after(FOR_SERVERS);
      if (!toAsk.isEmpty()) {
        asking.add(() -> askPlugins(serversDeadline - FOR_CLOSING.toNanos()));
      }
      walks.await(deadline);
      asking.await(serversDeadline);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return Map.copyOf(found);
  }

  private void glanceAt(List<Bound> volumes, Errands walks) {
    Path directory = PluginHost.directoryOf(home, LocalPlugin.ID);
    HostFiles files = HostServices.filesWithoutRuntime();
    Map<Path, List<Bound>> batch = new LinkedHashMap<>();
    for (Bound volume : volumes) {
      VolumeUsage usage =
          LocalUsage.atAGlance(files, directory, volume.path(), volume.handle(), volume.mode());
      // A directory is the same through its mount, and an image's own counts lag behind that.
      if (usage.path().filter(Files::isDirectory).isEmpty() && walkMount(volume, walks)) {
        continue;
      }
      Optional<Path> root = usage.path().flatMap(DirectorySizes::real);
      if (root.isPresent()) {
        batch.computeIfAbsent(root.get(), unused -> new ArrayList<>()).add(volume);
      } else if (usage.usedBytes().isPresent()) {
        found.put(volume.claim(), usage.usedBytes().getAsLong());
      } else {
        toAsk.add(volume);
      }
      if (batch.size() == DirectorySizes.TREES_AT_ONCE) {
        walkTogether(batch, walks);
        batch = new LinkedHashMap<>();
      }
    }
    walkTogether(batch, walks);
  }

  private void walkTogether(Map<Path, List<Bound>> batch, Errands walks) {
    walks.add(
        () -> {
          List<Path> large =
              sizes.ofSmall(
                  List.copyOf(batch.keySet()),
                  (root, size) -> note(batch.getOrDefault(root, List.of()), Optional.of(size)));
          large.forEach(root -> walkAlone(root, batch.getOrDefault(root, List.of()), walks));
        });
  }

  /** Returns whether the volume is mounted here. */
  private boolean walkMount(Bound volume, Errands walks) {
    Optional<Path> root = mounted.get().of(volume.name(), volume.driver(), volume.handle());
    root.ifPresent(path -> walkAlone(path, List.of(volume), walks));
    return root.isPresent();
  }

  private void walkAlone(Path root, List<Bound> volumes, Errands walks) {
    // In case its turn does not come.
    note(volumes, sizes.lastOf(root));
    walks.add(() -> note(volumes, sizes.of(root, DirectorySizes.PATIENCE)));
  }

  private void note(List<Bound> volumes, Optional<TreeSize> size) {
    for (Bound volume : volumes) {
      size.ifPresentOrElse(
          known -> found.put(volume.claim(), known.bytes()), () -> found.remove(volume.claim()));
    }
  }

  private void askPlugins(long deadline) throws InterruptedException {
    // Each class has its own threads, so that a dead server hides no other's volumes.
    Map<String, Errands> lanes = new HashMap<>();
    try (CatalogVolumes catalog = CatalogVolumes.open(builder)) {
      Volumes runtime = catalog.runtime().withNotices(notice -> {});
      try {
        for (Bound volume : toAsk.stream().limit(MOST_ASKED).toList()) {
          lanes
              .computeIfAbsent(volume.className(), unused -> new Errands(CALLS_PER_CLASS))
              .add(
                  () ->
                      catalog
                          .find(volume.name())
                          .map(runtime::usedBytes)
                          .ifPresent(used -> used.ifPresent(n -> found.put(volume.claim(), n))));
        }
        for (Errands lane : lanes.values()) {
          lane.await(deadline);
        }
      } finally {
        lanes.values().forEach(Errands::close);
      }
    }
  }

  private static long after(Duration time) {
    return System.nanoTime() + time.toNanos();
  }
}
