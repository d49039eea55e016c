package io.davit.core.internal.loading;

import static io.davit.core.internal.loading.LoadFailures.refused;

import io.davit.api.StorageException;
import io.davit.core.internal.support.Machine;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One state of one jar, zip or folder. Until it is opened, only its descriptor has been read. */
final class PluginPackage implements PluginSource {
  private static final Logger LOG = LoggerFactory.getLogger(PluginPackage.class);

  private final PackageStamp stamp;
  private final PrivateCopies copies;
  private final Supplier<StatusFiles> statusFiles;
  private final @Nullable PackageDescriptor descriptor;
  private final String unreadable;
  private final String fileName;

  PluginPackage(PackageStamp stamp, PrivateCopies copies, Supplier<StatusFiles> statusFiles) {
    this.stamp = stamp;
    this.copies = copies;
    this.statusFiles = statusFiles;
    PackageDescriptor found = null;
    String problem = "";
    try {
      found = new DescriptorFinder().find(stamp.path());
    } catch (StorageException e) {
      problem = e.getMessage();
    }
    descriptor = found;
    unreadable = problem;
    // The slash keeps a folder's name apart from the id of a real plugin.
    fileName = PrivateFiles.name(stamp.path()) + (Files.isDirectory(stamp.path()) ? "/" : "");
    if (found != null
        && !fileName.equals(found.getPluginId() + "/")
        && statusFiles.get().names(PrivateFiles.name(stamp.path()))) {
      LOG.warn(
          "enabled.txt and disabled.txt take ids: write {} for {}", found.getPluginId(), fileName);
    }
  }

  @Override
  public String id() {
    return descriptor == null ? fileName : descriptor.getPluginId();
  }

  @Override
  public String version() {
    return descriptor == null ? "" : descriptor.getVersion();
  }

  @Override
  public Optional<Path> path() {
    return Optional.of(stamp.path());
  }

  @Override
  public Optional<String> whyDisabled() {
    // An unreadable one may be a plugin that the lists want, so its own reason must show.
    return descriptor == null ? Optional.empty() : statusFiles.get().whyDisabled(id());
  }

  @Override
  public boolean isRemoved() {
    if (!Files.exists(stamp.path()) || !PluginFolders.looksLikePlugin(stamp.path())) {
      return true;
    }
    try {
      return !new DescriptorFinder().find(stamp.path()).getPluginId().equals(id());
    } catch (StorageException perhapsHalfWritten) {
      return false;
    }
  }

  @Override
  public Code open(boolean live, Injectors injectors) {
    if (descriptor == null) {
      throw refused("%s", unreadable);
    }
    if (stamp.openToAll() && Machine.isRoot()) {
      throw refused("anyone may write to it or its folder, and Davit runs as root: chmod -R o-w");
    }
    Optional<String> lists = statusFiles.get().unreadable();
    if (lists.isPresent()) {
      throw refused("it may be disabled: %s", lists.get());
    }
    descriptor.check();
    Packaging packaging = Packaging.of(stamp.path()).orElseThrow(PluginPackage::changed);
    try {
      PrivateCopies.Copy copy = copies.make(stamp.path(), packaging);
      try {
        verify(copy.path(), live);
        return SinglePluginManager.load(copy, injectors);
      } catch (IOException | RuntimeException | Error e) {
        copy.deletePluginPath(copy.path());
        throw e;
      }
    } catch (IOException e) {
      throw LoadFailures.unreadable(packaging, e);
    }
  }

  private void verify(Path copy, boolean live) throws IOException {
    if (!PackageStamp.of(stamp.path()).equals(stamp)) {
      throw changed();
    }
    List<Path> classPath = PackageFiles.classPath(copy);
    if (classPath.isEmpty()) {
      throw refused("it has no folder classes/, and no jar in lib/");
    }
    // Reading every entry would slow each start, so a jar that has long been at rest is trusted.
    if (live || stamp.isRecent()) {
      for (Path jar : classPath.stream().filter(Packaging::isJar).toList()) {
        try {
          PackageFiles.verifyChecksums(jar);
        } catch (IOException e) {
          throw jar.equals(copy)
              ? e
              : new IOException(copy.relativize(jar) + ": " + e.getMessage());
        }
      }
    }
  }

  private static StorageException changed() {
    return refused("it changed while it was read");
  }
}
