package io.davit.core.internal.local;

import io.davit.api.AccessMode;
import io.davit.api.CapacityReporter;
import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopySource;
import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.FsGroupPolicy;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.NodeExpander;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.Sizes;
import io.davit.api.SnapshotLister;
import io.davit.api.Snapshotter;
import io.davit.api.StoragePlugin;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Commands;
import io.davit.core.internal.local.LocalVolume.Role;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Volumes on this machine's own disk: a directory, or a sparse image on a loop device. */
public final class LocalPlugin
    implements StoragePlugin, Provisioner, Restorer, Cloner, Expander, Lister {
  public static final String ID = "local";
  static final String DRIVER = ID + ".davit.io";

  private static final Parameter<String> FS_TYPE =
      Parameter.choice("fsType", "ext4", "xfs")
          .withHelp(
              "Makes each volume an image with this file system and a real size. Without it a volume is a directory, whose size is recorded but not enforced.");
  private static final Parameter<Integer> MODE =
      Parameter.of("mode", "octal mode", LocalPlugin::parseMode)
          .withDefault("0755")
          .withHelp("The permissions of a directory volume.");

  /** The least that mkfs accepts. */
  private static final Map<String, Long> MINIMUM_SIZES =
      Map.of("ext4", 8 * Sizes.MIB, "xfs", 300 * Sizes.MIB);

  private static final String BEGUN = "reachedDisk";

  private final Commands commands;
  private final LocalStores stores;
  private final LocalPaths paths;
  private final LocalRemoval removal;
  private final LocalMounter mounter;
  private final LocalCopier copier;
  private final LocalSnapshots snapshots;
  private final LocalPools pools;
  private final LocalUsage usage;
  private final StoreIdentities identities;
  private final LocalPromises promises;

  @Inject
  LocalPlugin(
      Commands commands,
      LocalStores stores,
      LocalPaths paths,
      LocalRemoval removal,
      LocalMounter mounter,
      LocalCopier copier,
      LocalSnapshots snapshots,
      LocalPools pools,
      LocalUsage usage,
      StoreIdentities identities,
      LocalPromises promises) {
    this.commands = commands;
    this.stores = stores;
    this.paths = paths;
    this.removal = removal;
    this.mounter = mounter;
    this.copier = copier;
    this.snapshots = snapshots;
    this.pools = pools;
    this.usage = usage;
    this.identities = identities;
    this.promises = promises;
  }

  /** Returns whether a class with these parameters keeps its volumes outside the home. */
  public static boolean namesPath(Map<String, String> parameters) {
    return parameters.entrySet().stream()
        .anyMatch(
            entry ->
                entry.getKey().equalsIgnoreCase(LocalPaths.PATH.name())
                    && !entry.getValue().isEmpty());
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder(ID)
        .description("Directories and disk images on this machine.")
        .accessModes(
            AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY, AccessMode.READ_WRITE_MANY)
        .volumeModes(VolumeMode.FILESYSTEM, VolumeMode.BLOCK)
        .fsGroupPolicy(FsGroupPolicy.OWNERSHIP)
        .nodeLocal(true)
        .parameters(FS_TYPE, MODE, LocalPaths.PATH, CapacityReporter.OVERCOMMIT)
        .build();
  }

  @Override
  public Optional<Mounter> mounter() {
    return Optional.of(mounter);
  }

  @Override
  public Optional<NodeExpander> nodeExpander() {
    return Optional.of(mounter);
  }

  @Override
  public Optional<Snapshotter> snapshotter() {
    return Optional.of(snapshots);
  }

  @Override
  public Optional<SnapshotLister> snapshotLister() {
    return Optional.of(snapshots);
  }

  @Override
  public Optional<CapacityReporter> capacityReporter() {
    return Optional.of(pools);
  }

  @Override
  public Optional<UsageReporter> usageReporter() {
    return Optional.of(usage);
  }

  @Override
  public void validate(Parameters parameters) {
    parameters.find(LocalPaths.PATH).ifPresent(paths::requireAllowed);
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return folderOf(request).isPresent();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    boolean raw = request.volumeMode() == VolumeMode.BLOCK;
    Optional<String> fsType = fsTypeOf(request);
    if (fsType.isPresent() && !MINIMUM_SIZES.containsKey(fsType.get())) {
      throw ErrorKind.INVALID.error(
          "a local volume's file system is ext4 or xfs, not %s", fsType.get());
    }
    String kind = raw ? LocalFacts.RAW : fsType.orElse(LocalFacts.DIRECTORY);
    LocalVolume volume = begin(request);
    Optional<LocalFacts> existing = existing(volume, request);
    if (existing.isPresent() && !existing.get().kind().equals(kind)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s exists as %s, not %s", request.name(), existing.get().kind(), kind);
    }
    LocalFacts facts =
        existing.isPresent()
            ? volume.requireFacts()
            : promises.changing(volume, () -> create(volume, kind, request));
    return result(request, volume, facts);
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    return copy(request, snapshots.of(request.source()), Optional.empty());
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    CopySource source = request.source();
    return copy(request, stores.volume(source.volume()), Optional.of(source));
  }

  @Override
  public void abandon(ProvisionRequest request) {
    if (request.parameters().isSet(LocalPaths.PATH)
        && request.recall(BEGUN).isEmpty()
        && !stores.isInSight(request.parameters())) {
      // No try has reached the disk, and a misspelt path would never appear.
      return;
    }
    LocalVolume named = named(request);
    promises.change(
        named,
        () -> {
          copier.discard(request, named);
          folderOf(request)
              .filter(volume -> !volume.hasUnrecordedData(commands))
              .ifPresent(removal::remove);
        });
  }

  @Override
  public void delete(VolumeRequest request) {
    LocalVolume volume = stores.volume(request.volume());
    promises.change(
        volume,
        () -> {
          copier.discard(request, volume);
          removal.delete(volume, request.volume());
        });
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    long sizeBytes = request.sizeBytes();
    LocalVolume volume = stores.volume(request.volume());
    LocalFacts facts = volume.requireFacts();
    long size =
        Math.max(
            facts.sizeBytes(),
            facts.isDirectory() ? sizeBytes : Sizes.roundUp(sizeBytes, Sizes.MIB));
    if (!facts.isDirectory()) {
      size = volume.growImage(size);
    }
    LocalFacts grown = facts.withSize(size);
    promises.change(volume, () -> volume.record(grown));
    return facts.isDirectory() ? Expansion.complete(size) : Expansion.pendingOnNode(size);
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    return stores.all(request.parameters(), Role.VOLUME).stream().map(LocalVolume::listed).toList();
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return stores.volume(request.volume()).damage().isEmpty();
  }

  /** Returns the request's folder, unless there is none or a volume of another name has it. */
  private Optional<LocalVolume> folderOf(ProvisionRequest request) {
    return Optional.of(named(request))
        .filter(LocalVolume::isPresent)
        .filter(
            volume ->
                volume.facts().stream().allMatch(facts -> facts.name().equals(request.name())));
  }

  private LocalFacts create(LocalVolume volume, String kind, ProvisionRequest request) {
    removal.clearForCreation(volume);
    long size;
    if (kind.equals(LocalFacts.DIRECTORY)) {
      size = request.sizeBytes();
      volume.createDirectory(request.parameters().get(MODE));
      request.notice(
          "a local directory's size is recorded but not enforced; set fsType for a real one");
    } else {
      size =
          volume.growImage(
              request.sizeBytes(Sizes.MIB, MINIMUM_SIZES.getOrDefault(kind, Sizes.MIB)));
    }
    LocalFacts facts = new LocalFacts(request.name(), kind, size, Optional.empty());
    volume.record(facts);
    return facts;
  }

  private ProvisionResult copy(
      ProvisionRequest request, LocalVolume source, Optional<CopySource> live) {
    LocalVolume volume = begin(request);
    Optional<LocalFacts> existing = existing(volume, request);
    if (existing.isPresent()) {
      if (!existing.get().isCopyOf(source)) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "volume %s exists, and is no copy of %s", request.name(), source.handle());
      }
      copier.discard(request, volume);
      return result(request, volume, volume.requireFacts());
    }
    // The runtime has only the source's description, which may be written by hand.
    LocalFacts from = source.requireFacts();
    if (from.volumeMode() != request.volumeMode()
        || fsTypeOf(request).filter(type -> !type.equals(from.kind())).isPresent()) {
      throw ErrorKind.INVALID.error(
          "%s is of the kind %s, so its copy cannot be %s",
          from.name(), from.kind(), fsTypeOf(request).orElse(request.volumeMode().toString()));
    }
    long size = request.sizeBytes(from.isDirectory() ? 1 : Sizes.MIB, from.sizeBytes());
    LocalCopier.Job job =
        new LocalCopier.Job(request, request::recall, request::remember, source, live, volume);
    return result(
        request, volume, promises.changing(volume, () -> copier.copy(job, request.name(), size)));
  }

  private static Optional<LocalFacts> existing(LocalVolume volume, ProvisionRequest request) {
    Optional<LocalFacts> existing = volume.facts();
    if (existing.isPresent() && !existing.get().name().equals(request.name())) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s has the folder that %s would need", existing.get().name(), request.name());
    }
    return existing;
  }

  private ProvisionResult result(ProvisionRequest request, LocalVolume volume, LocalFacts facts) {
    stores.seen(volume.store());
    ProvisionResult.Builder result = ProvisionResult.builder(volume.handle(), facts.sizeBytes());
    volume.store().attributes().forEach(result::attribute);
    identities
        .of(volume.store())
        .ifPresent(id -> result.annotation(StoreIdentities.ANNOTATION, id));
    facts.fsType().ifPresent(result::fsType);
    facts.origin().ifPresent(origin -> result.neverWritten(origin.blank()));
    request.selectedNode().ifPresent(result::node);
    return result.build();
  }

  private static Optional<String> fsTypeOf(ProvisionRequest request) {
    return request
        .parameters()
        .find(FS_TYPE)
        .or(request::fsType)
        .filter(type -> request.volumeMode() != VolumeMode.BLOCK);
  }

  private LocalVolume named(ProvisionRequest request) {
    return stores.named(request.parameters(), request.name());
  }

  /** Returns where the volume goes, for a try that may go on to make it. */
  private LocalVolume begin(ProvisionRequest request) {
    LocalVolume volume = named(request);
    identities.establish();
    volume
        .store()
        .path()
        .ifPresent(
            path -> {
              paths.remember(path);
              request.remember(BEGUN, "true");
            });
    return volume;
  }

  private static int parseMode(String text) {
    if (!text.matches("[0-7]{3,4}")) {
      throw ErrorKind.INVALID.error("\"%s\" is not an octal mode such as 0770", text);
    }
    return Integer.parseInt(text, 8);
  }
}
