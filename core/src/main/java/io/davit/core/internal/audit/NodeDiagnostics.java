package io.davit.core.internal.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.Problem;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.claims.Diagnostics;
import io.davit.core.claims.MountInfo;
import io.davit.core.internal.bundle.Bundle;
import io.davit.core.internal.catalog.CatalogMounts;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The checks of a home that has no catalog, such as that of a node's agent. */
public record NodeDiagnostics(Davit runtime) implements Diagnostics {
  private static final int LOG_BYTES = 256 << 10;
  private static final int MOST_LOGS = 20;

  @Override
  public AuditReport audit() {
    throw noCatalog();
  }

  @Override
  public ClaimExplanation explain(ObjectRef claim) {
    throw noCatalog();
  }

  private StorageException noCatalog() {
    return ErrorKind.UNSUPPORTED.error("%s has no catalog, and so knows no claim", runtime.home());
  }

  @Override
  public List<Problem> problems() {
    return runtime.problems();
  }

  @Override
  public List<MountInfo> mounts(boolean measure) {
    return CatalogMounts.list(runtime, measure, volume -> Optional.empty());
  }

  @Override
  public Set<String> pluginsInUse() {
    return idsOf(Stream.empty());
  }

  /** Returns the plugins that have one of these names, or a volume staged here. */
  Set<String> idsOf(Stream<String> names) {
    return Stream.concat(names, runtime.node().staged().stream().map(one -> one.volume().driver()))
        .flatMap(name -> runtime.findPlugin(name).stream())
        .map(PluginStatus::id)
        .collect(Collectors.toUnmodifiableSet());
  }

  @Override
  public Map<String, String> bundle(Map<String, String> more) {
    return startBundle(more).files();
  }

  Bundle startBundle(Map<String, String> more) {
    Bundle bundle = new Bundle(runtime);
    more.forEach(bundle::addText);
    bundle.addObjects(
        "staged",
        runtime.node().staged().stream()
            .map(one -> PersistentVolumes.write(one.volume()))
            .toList());
    for (Path plugin : PrivateFiles.list(runtime.home().resolve("plugins"))) {
      PrivateFiles.list(plugin.resolve("logs")).stream()
          .filter(
              file ->
                  PrivateFiles.name(file).endsWith(".log")
                      && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
          .sorted(Comparator.comparing((Path file) -> file.toFile().lastModified()).reversed())
          .limit(MOST_LOGS)
          .forEach(
              file ->
                  addEndOf(
                      file,
                      "logs/" + PrivateFiles.name(plugin) + "/" + PrivateFiles.name(file),
                      bundle));
    }
    return bundle;
  }

  private static void addEndOf(Path file, String name, Bundle bundle) {
    try (InputStream in = Files.newInputStream(file)) {
      long skipped = Math.max(0, Files.size(file) - LOG_BYTES);
      in.skipNBytes(skipped);
      String text = new String(in.readNBytes(LOG_BYTES), UTF_8);
      // A line that is cut may have lost the name that marks its secret.
      bundle.addText(name, skipped == 0 ? text : text.replaceFirst(".*\n?", ""));
    } catch (IOException e) {
      bundle.addMissing(name + ": " + e);
    }
  }
}
