package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.ProvisionedVolume;
import io.davit.core.ProvisionedVolume.State;
import io.davit.core.ProvisionedVolumes;
import io.davit.core.internal.host.HostServices;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Looks up volumes that were provisioned with no catalog, in their {@link FileIntent}s. */
final class DirectVolumes implements ProvisionedVolumes {
  private final HostServices host;

  DirectVolumes(HostServices host) {
    this.host = host;
  }

  @Override
  public Optional<ProvisionedVolume> find(String name) {
    List<DirectVolume> found = named(name);
    List<DirectVolume> finished =
        found.stream().filter(each -> each.state() != State.UNFINISHED).toList();
    if (finished.size() > 1) {
      throw ErrorKind.INVALID.error(
          "the plugins %s each have a volume named %s: choose it from the list",
          String.join(" and ", finished.stream().map(DirectVolume::pluginId).toList()), name);
    }
    return (finished.isEmpty() ? found : finished).stream().findFirst().map(each -> each);
  }

  @Override
  public List<ProvisionedVolume> list() {
    return FileIntent.pluginIds(host).stream()
        .flatMap(pluginId -> FileIntent.all(host, pluginId).stream())
        .<ProvisionedVolume>flatMap(intent -> intent.describe().stream())
        .sorted(
            Comparator.comparing(ProvisionedVolume::name)
                .thenComparing(ProvisionedVolume::pluginId))
        .toList();
  }

  /** Corrects the size of a volume that its caller has held on to since before it grew. */
  Volume withLatestSize(Volume volume) {
    return named(volume.name()).stream()
        .flatMap(each -> each.recorded().stream())
        .filter(known -> known.handle().equals(volume.handle()))
        .filter(known -> known.sizeBytes() > volume.sizeBytes())
        .findFirst()
        .map(known -> volume.toBuilder().sizeBytes(known.sizeBytes()).build())
        .orElse(volume);
  }

  private List<DirectVolume> named(String name) {
    return FileIntent.pluginIds(host).stream()
        .flatMap(pluginId -> new FileIntent(host, pluginId, name).describe().stream())
        // Two names can map to one file.
        .filter(each -> each.name().equals(name))
        .toList();
  }
}
