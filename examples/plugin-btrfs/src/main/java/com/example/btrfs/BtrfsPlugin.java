package com.example.btrfs;

import io.davit.api.CapacityReporter;
import io.davit.api.Cloner;
import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.FsGroupPolicy;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.Names;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.UsageReporter;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.VolumeUsage;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.NullMarked;

/** Gives each volume a btrfs subvolume, whose quota is the volume's size. */
@NullMarked
public final class BtrfsPlugin
    implements StoragePlugin,
        Provisioner,
        Expander,
        Lister,
        Mounter,
        Snapshotter,
        Restorer,
        CapacityReporter,
        UsageReporter {
  private static final String HANDLE_PREFIX = "v1:";
  private static final Parameter<Path> ROOT =
      Parameter.of("root", "absolute path", BtrfsPlugin::absolutePath)
          .required()
          .withHelp("A directory on btrfs, in which the subvolumes are made.");

  private final Host host;
  private final Commands commands;
  private final Mounts mounts;

  @Inject
  BtrfsPlugin(Host host, Commands commands, Mounts mounts) {
    this.host = host;
    this.commands = commands;
    this.mounts = mounts;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("btrfs")
        .description("Subvolumes of a btrfs file system on this machine, each with a quota.")
        .programs("btrfs")
        .fsGroupPolicy(FsGroupPolicy.OWNERSHIP)
        .nodeLocal(true)
        .parameters(ROOT, OVERCOMMIT)
        .build();
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return pool(request).names().contains(name(request));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return make(request, Optional.empty());
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    Snapshot from = request.source().snapshot();
    return make(request, Optional.of(pool(from.source()).path(name(from.handle(), "snap"))));
  }

  @Override
  public Optional<Cloner> cloner() {
    return Optional.of(request -> make(request, Optional.of(path(request.source().volume()))));
  }

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    Subvolumes pool = pool(request.volume());
    if (!pool.hasSubvolume("snap-" + request.name())) {
      request.remember("takenAt", Instant.now().toString());
      pool.snapshot(pool.path(name(request.volume())), "snap-" + request.name(), true);
    }
    Instant takenAt = Instant.parse(request.recall("takenAt").orElseThrow());
    return Snapshot.builder("v1:snap-" + request.name(), request.volume(), takenAt).build();
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    pool(request.volume()).delete("snap-" + request.name(), mounts);
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    pool(request.snapshot().source()).delete(name(request.snapshot().handle(), "snap"), mounts);
  }

  private Path path(Volume volume) {
    return pool(volume).path(name(volume));
  }

  private ProvisionResult make(ProvisionRequest request, Optional<Path> source) {
    long wanted = request.sizeBytes(Sizes.MIB, Sizes.MIB);
    Subvolumes pool = pool(request);
    String name = name(request);
    request.remember(poolKey(request), pool.id());
    pool.enforceQuotas(request::notice);
    if (!pool.hasSubvolume(name)) {
      source.ifPresentOrElse(from -> pool.snapshot(from, name, false), () -> pool.create(name));
    }
    // An earlier try may have ended before it set the limit, and a copy starts with its source's.
    long found = pool.limit(name).orElse(wanted);
    long size = pool.setLimit(name, source.isPresent() ? Math.max(found, wanted) : found);
    ProvisionResult.Builder result =
        ProvisionResult.builder(HANDLE_PREFIX + name, size)
            .attribute("root", request.parameters().get(ROOT).toString())
            .attribute("pool", pool.id());
    request.selectedNode().ifPresent(result::node);
    return result.build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    // With nothing remembered, no try got as far as making anything.
    if (request.recall(poolKey(request)).isPresent()) {
      pool(request).delete(name(request), mounts);
    }
  }

  @Override
  public void delete(VolumeRequest request) {
    String name = name(request.volume());
    pool(request.volume()).delete(name, mounts);
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    String name = name(request.volume());
    Subvolumes pool = pool(request.volume());
    pool.requireSubvolume(name);
    pool.enforceQuotas(request::notice);
    long wanted = Sizes.roundUp(request.sizeBytes(), Sizes.MIB);
    return Expansion.complete(pool.setLimit(name, Math.max(wanted, pool.limit(name).orElse(0))));
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    Subvolumes pool = Subvolumes.open(request.parameters().get(ROOT), commands);
    return pool.names().stream()
        .filter(name -> name.startsWith(host.installationId() + "-"))
        .map(name -> listed(pool, name))
        .toList();
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return pool(request.volume()).hasSubvolume(name(request.volume()));
  }

  @Override
  public List<Pool> pools(PoolRequest request) {
    return List.of(Subvolumes.open(request.parameters().get(ROOT), commands).describe("", mounts));
  }

  @Override
  public Optional<Pool> thinPoolFor(ProvisionRequest request) {
    return Optional.of(pool(request).describe(name(request), mounts));
  }

  @Override
  public Optional<Pool> thinPoolOf(VolumeRequest request) {
    String name = name(request.volume());
    return Optional.of(pool(request.volume()).describe(name, mounts));
  }

  /** The quota's own count is taken after compression, so it is not what du shows. */
  @Override
  public VolumeUsage usage(VolumeRequest request) {
    String name = name(request.volume());
    return VolumeUsage.ofPath(pool(request.volume()).requireSubvolume(name));
  }

  @Override
  public Staged stage(StageRequest request) {
    String name = name(request.volume());
    Subvolumes pool = pool(request.volume());
    Path subvolume = pool.requireSubvolume(name);
    pool.enforceQuotas(request::notice);
    if (pool.limit(name).isEmpty()) {
      // Turning quotas off erases every limit. A node may not know the volume's present size.
      throw ErrorKind.FAILED.error(
          "volume %s has lost its quota: expand it, or run \"btrfs qgroup limit SIZE %s\"",
          request.volume().name(), subvolume);
    }
    return Staged.asDirectory(subvolume);
  }

  private static ListedVolume listed(Subvolumes pool, String name) {
    ListedVolume volume = ListedVolume.of(HANDLE_PREFIX + name, name);
    return pool.hasSubvolume(name) ? volume : volume.withDamage("it is not a subvolume");
  }

  private Subvolumes pool(ProvisionRequest request) {
    Subvolumes pool = Subvolumes.open(request.parameters().get(ROOT), commands);
    request.recall(poolKey(request)).ifPresent(pool::requireId);
    return pool;
  }

  private Subvolumes pool(Volume volume) {
    Subvolumes pool = Subvolumes.open(absolutePath(volume.requiredAttribute("root")), commands);
    pool.requireId(volume.requiredAttribute("pool"));
    return pool;
  }

  /** One key for each root, since a class may be corrected between two tries. */
  private static String poolKey(ProvisionRequest request) {
    return "pool-" + Names.digest(request.parameters().get(ROOT).toString(), 8);
  }

  /** Starts with the installation's id, by which the list tells our subvolumes from others. */
  private String name(ProvisionRequest request) {
    return Names.safe(host.installationId() + "/" + request.name(), 100);
  }

  private static String name(Volume volume) {
    return name(volume.handle(), "[0-9a-f]{12}");
  }

  private static String name(String handle, String start) {
    if (!handle.matches(HANDLE_PREFIX + start + "-[-a-z0-9]+")) {
      throw ErrorKind.INVALID.error("%s is not a handle of the btrfs plugin for this call", handle);
    }
    return handle.substring(HANDLE_PREFIX.length());
  }

  private static Path absolutePath(String text) {
    if (!text.startsWith("/")) {
      throw ErrorKind.INVALID.error("\"%s\" is not an absolute path", text);
    }
    return Path.of(text);
  }
}
