package io.davit.core.internal.catalog;

import io.davit.api.AccessMode;
import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.GroupIdRange;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.TreeWalk;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A back end of real folders, with group ids, attachments, and faults on request. */
public final class FolderPlugin implements StoragePlugin, Provisioner, Mounter, Attacher, Lister {
  private static final Parameter<Integer> FIRST_ID =
      Parameter.integer("firstId", 0, 99999).withDefault("0");

  /** What outlives a runtime. */
  static final class Shelf {
    final Path root;

    /** By step. Each runs before the step's effect. */
    final Map<String, Runnable> faults = new ConcurrentHashMap<>();

    Set<FileFeature> cannotKeep = Set.of();

    Shelf(Path root) {
      this.root = root;
    }

    void fail(String step, ErrorKind kind) {
      faults.put(
          step,
          () -> {
            throw kind.error("planted fault in %s", step);
          });
    }

    List<String> names() {
      return PrivateFiles.list(root).stream().map(PrivateFiles::name).toList();
    }

    void erase(String name) {
      try {
        if (Files.exists(root.resolve(name))) {
          TreeWalk.walk(root.resolve(name), (entry, attributes) -> Files.delete(entry));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private void pass(String step) {
      faults.getOrDefault(step, () -> {}).run();
    }
  }

  private final Shelf shelf;

  @Inject
  FolderPlugin(Shelf shelf) {
    this.shelf = shelf;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("folder")
        .accessModes(
            AccessMode.READ_WRITE_ONCE, AccessMode.READ_WRITE_ONCE_POD, AccessMode.READ_ONLY_MANY)
        .cannotKeep(shelf.cannotKeep.toArray(FileFeature[]::new))
        .parameters(FIRST_ID)
        .build();
  }

  @Override
  public Optional<GroupIdRange> groupIds(Parameters parameters) {
    return Optional.of(parameters.get(FIRST_ID))
        .filter(id -> id > 0)
        .map(id -> GroupIdRange.of(id, id + 9));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    shelf.pass("provision");
    PrivateFiles.createDirectories(shelf.root.resolve(request.name()));
    return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes(Sizes.MIB, Sizes.MIB))
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    shelf.pass("delete");
    shelf.erase(request.name());
  }

  @Override
  public void delete(VolumeRequest request) {
    shelf.pass("delete");
    shelf.erase(nameOf(request.volume()));
  }

  @Override
  public Staged stage(StageRequest request) {
    shelf.pass("stage");
    return Staged.asDirectory(shelf.root.resolve(nameOf(request.volume())));
  }

  @Override
  public void unstage(UnstageRequest request) {
    shelf.pass("unstage");
  }

  @Override
  public String nodeIdentity() {
    return "one";
  }

  @Override
  public Map<String, String> attach(AttachRequest request) {
    return Map.of();
  }

  @Override
  public void detach(AttachRequest request) {}

  @Override
  public List<ListedVolume> list(ListRequest request) {
    return shelf.names().stream().map(name -> ListedVolume.of("v1:" + name, name)).toList();
  }

  @Override
  public boolean exists(VolumeRequest request) {
    shelf.pass("exists");
    return shelf.names().contains(nameOf(request.volume()));
  }

  private static String nameOf(Volume volume) {
    return volume.handle().substring("v1:".length());
  }
}
