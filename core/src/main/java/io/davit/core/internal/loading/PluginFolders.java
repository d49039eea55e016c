package io.davit.core.internal.loading;

import io.davit.api.StorageException;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.pf4j.PluginRepository;

/**
 * Lists what looks like a plugin in the plugins folders. It only reads them, whereas PF4J's default
 * repository unpacks zips there.
 */
final class PluginFolders implements PluginRepository {
  /** Archives that cannot be loaded are listed so that their owner learns why. */
  private static final Pattern OTHER_ARCHIVE = Pattern.compile("(?i).*\\.(tar|tar\\.gz|tgz|war)");

  private final List<Path> folders;

  /** The folders at one moment. Two looks are equal if nothing has changed between them. */
  record Look(List<PackageStamp> packages, Map<Path, StatusFiles> statusFiles) {
    static final Look NONE = new Look(List.of(), Map.of());

    StatusFiles statusFilesBeside(Path plugin) {
      return statusFiles.getOrDefault(plugin.getParent(), StatusFiles.NONE);
    }
  }

  PluginFolders(List<Path> folders) {
    this.folders = List.copyOf(folders);
  }

  List<Path> roots() {
    return folders;
  }

  Look look() {
    Map<Path, StatusFiles> statusFiles = new HashMap<>();
    folders.forEach(folder -> statusFiles.put(folder, StatusFiles.in(folder)));
    return new Look(getPluginPaths().stream().map(PackageStamp::of).toList(), statusFiles);
  }

  @Override
  public List<Path> getPluginPaths() {
    return folders.stream()
        .flatMap(folder -> PrivateFiles.list(folder).stream())
        // One plugins folder may lie inside another.
        .filter(path -> !folders.contains(path) && looksLikePlugin(path))
        .toList();
  }

  @Override
  public boolean deletePluginPath(Path path) {
    return false;
  }

  static boolean looksLikePlugin(Path path) {
    if (!Files.isDirectory(path)) {
      return Packaging.of(path).isPresent()
          || OTHER_ARCHIVE.matcher(PrivateFiles.name(path)).matches();
    }
    try {
      return Stream.of(
                  DescriptorFinder.PROPERTIES,
                  DescriptorFinder.MANIFEST,
                  Packaging.CLASSES,
                  Packaging.LIB)
              .anyMatch(part -> Files.exists(path.resolve(part)))
          || PrivateFiles.list(path).stream().anyMatch(Packaging::isJar);
    } catch (StorageException unreadable) {
      // It may be a plugin, unless it is the folder that an ext4 volume begins with.
      return !PrivateFiles.name(path).equals("lost+found");
    }
  }
}
