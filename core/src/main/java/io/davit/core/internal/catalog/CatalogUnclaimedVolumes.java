package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Names;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.SecretData;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.Attachments;
import io.davit.core.claims.UnclaimedSnapshots;
import io.davit.core.claims.UnclaimedVolumes;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.VolumeSources;
import io.davit.core.internal.volumes.StandardKeys;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A catalog's volumes by name and handle, through one view of its runtime. */
record CatalogUnclaimedVolumes(CatalogVolumes volumes, Volumes view) implements UnclaimedVolumes {
  @Override
  public Volume provision(VolumeSpec spec) {
    StandardKeys standard = StandardKeys.of(spec.parameters());
    VolumeSpec.Builder complete = spec.toBuilder();
    if (spec.className().isEmpty()) {
      complete.className(className(standard.others(), info(spec.provisioner())));
    }
    spec.claim().or(standard::claim).ifPresent(complete::claim);
    return volumes.provision(view, complete.build());
  }

  @Override
  public Optional<Volume> find(String plugin, String handle) {
    return volumes.find(info(plugin).driverName(), handle);
  }

  @Override
  public Optional<Volume> findByName(String name) {
    return volumes.find(name);
  }

  @Override
  public Optional<String> restoredFrom(Volume volume) {
    return Copies.restoredFrom(volume);
  }

  @Override
  public Optional<String> clonedFrom(Volume volume) {
    return Copies.clonedFrom(volume);
  }

  @Override
  public Optional<Volume> recordOf(Volume described) {
    return find(described.driver(), described.handle())
        .map(record -> VolumeSources.checkedRecord(described, record));
  }

  @Override
  public List<Volume> list(String plugin, String afterName, int limit) {
    checkLimit(limit);
    return volumes.list(info(plugin).driverName(), afterName, limit);
  }

  @Override
  public Expansion expand(String name, long sizeBytes) {
    return volumes.expand(view, name, sizeBytes);
  }

  @Override
  public void delete(String name) {
    volumes.delete(view, name);
  }

  @Override
  public Attachments attachments() {
    return new CatalogAttachments(volumes, view);
  }

  @Override
  public UnclaimedVolumes withSecret(SecretData secret) {
    return new CatalogUnclaimedVolumes(volumes, view.withSecret(secret));
  }

  @Override
  public UnclaimedSnapshots snapshots() {
    return new CatalogUnclaimedSnapshots(volumes, view);
  }

  static void checkLimit(int limit) {
    if (limit < 1) {
      throw ErrorKind.INVALID.error("a page's limit must be 1 or more, not %d", limit);
    }
  }

  private PluginInfo info(String plugin) {
    return volumes.runtime().plugin(plugin).info();
  }

  /** CSI names no class, but group ids are kept per class: equal parameters stand for one. */
  private static String className(Map<String, String> parameters, PluginInfo plugin) {
    Map<String, String> open = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    open.putAll(parameters);
    plugin.parameters().stream()
        .filter(Parameter::isSecret)
        .map(Parameter::name)
        .forEach(open::remove);
    return "csi-" + plugin.id() + "-" + Names.digest(open.toString(), 12);
  }
}
