package io.davit.core.internal.local;

import io.davit.api.AccessMode;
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
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Commands;
import io.davit.api.host.HostFiles;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Volumes on this machine's own disk: a directory, or a sparse image on a loop device. */
public final class LocalPlugin implements StoragePlugin, Provisioner, Expander, Lister {
  public static final String ID = "local";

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

  private final Commands commands;
  private final HostFiles files;
  private final LocalDisk disk;
  private final LocalRemoval removal;
  private final LocalMounter mounter;

  @Inject
  LocalPlugin(
      Commands commands,
      HostFiles files,
      LocalDisk disk,
      LocalRemoval removal,
      LocalMounter mounter) {
    this.commands = commands;
    this.files = files;
    this.disk = disk;
    this.removal = removal;
    this.mounter = mounter;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder(ID)
        .description("Directories and disk images on this machine.")
        .accessModes(
            AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY, AccessMode.READ_WRITE_MANY)
        .volumeModes(VolumeMode.FILESYSTEM, VolumeMode.BLOCK)
        .fsGroupPolicy(FsGroupPolicy.OWNERSHIP)
        .parameters(FS_TYPE, MODE)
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
  public boolean isNameTaken(ProvisionRequest request) {
    return folderOf(request).isPresent();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    boolean raw = request.volumeMode() == VolumeMode.BLOCK;
    Optional<String> fsType =
        request.parameters().find(FS_TYPE).or(request::fsType).filter(type -> !raw);
    if (fsType.isPresent() && !MINIMUM_SIZES.containsKey(fsType.get())) {
      throw ErrorKind.INVALID.error(
          "a local volume's file system is ext4 or xfs, not %s", fsType.get());
    }
    String kind = raw ? LocalFacts.RAW : fsType.orElse(LocalFacts.DIRECTORY);
    LocalVolume volume = LocalVolume.named(files, folder(), request.name());
    Optional<LocalFacts> existing = volume.facts();
    if (existing.isPresent() && !existing.get().name().equals(request.name())) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s has the folder that %s would need", existing.get().name(), request.name());
    }
    if (existing.isPresent() && !existing.get().kind().equals(kind)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s exists as %s, not %s", request.name(), existing.get().kind(), kind);
    }
    LocalFacts facts = existing.isPresent() ? volume.requireFacts() : create(volume, kind, request);
    disk.remember();
    ProvisionResult.Builder result = ProvisionResult.builder(volume.handle(), facts.sizeBytes());
    fsType.ifPresent(result::fsType);
    request.selectedNode().ifPresent(result::node);
    return result.build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    folderOf(request)
        .filter(volume -> !volume.hasUnrecordedData(commands))
        .ifPresent(removal::remove);
  }

  @Override
  public void delete(VolumeRequest request) {
    LocalVolume volume = volume(request.volume());
    if (volume.isPresent()) {
      removal.remove(volume);
    } else {
      removal.requireGone(volume);
    }
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    long sizeBytes = request.sizeBytes();
    LocalVolume volume = volume(request.volume());
    LocalFacts facts = volume.requireFacts();
    long size =
        Math.max(
            facts.sizeBytes(),
            facts.isDirectory() ? sizeBytes : Sizes.roundUp(sizeBytes, Sizes.MIB));
    if (!facts.isDirectory()) {
      size = volume.growImage(size);
    }
    volume.record(new LocalFacts(facts.name(), facts.kind(), size));
    return facts.isDirectory() ? Expansion.complete(size) : Expansion.pendingOnNode(size);
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    return LocalVolume.all(files, folder()).stream().map(LocalVolume::listed).toList();
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return volume(request.volume()).damage().isEmpty();
  }

  /** Returns the request's folder, unless there is none or a volume of another name has it. */
  private Optional<LocalVolume> folderOf(ProvisionRequest request) {
    return Optional.of(LocalVolume.named(files, folder(), request.name()))
        .filter(LocalVolume::isPresent)
        .filter(
            volume ->
                volume.facts().stream().allMatch(facts -> facts.name().equals(request.name())));
  }

  private LocalFacts create(LocalVolume volume, String kind, ProvisionRequest request) {
    if (volume.isBeingDeleted()) {
      removal.remove(volume);
    } else if (volume.hasUnrecordedData(commands)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "%s holds data but no volume.json: restore that file, or move the folder away",
          volume.folder());
    }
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
    LocalFacts facts = new LocalFacts(request.name(), kind, size);
    volume.record(facts);
    return facts;
  }

  private LocalVolume volume(Volume volume) {
    return LocalVolume.withHandle(files, folder(), volume.handle());
  }

  private Path folder() {
    return disk.requireMounted();
  }

  private static int parseMode(String text) {
    if (!text.matches("[0-7]{3,4}")) {
      throw ErrorKind.INVALID.error("\"%s\" is not an octal mode such as 0770", text);
    }
    return Integer.parseInt(text, 8);
  }
}
