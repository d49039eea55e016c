package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.ObjectStore;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.node.StagedOverrides;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.overrides.OverrideStore;
import io.davit.core.internal.overrides.OverrideStore.Source;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Writes overrides to a catalog, all in one transaction. */
public record CatalogOverrides(CatalogVolumes home) implements OverrideStore {
  @Override
  public List<VolumeObject> volumes() {
    return home.catalog().volumes();
  }

  @Override
  public List<Source> snapshots() {
    return home.catalog().snapshots().all().stream()
        .map(
            row ->
                new Source(
                    row.key(),
                    row.ref().toString(),
                    row.request().flatMap(VolumeSpec::className),
                    row.source()))
        .toList();
  }

  @Override
  public List<ClassObject> classes() {
    return home.catalog().classes();
  }

  @Override
  public ObjectStore objects() {
    return home.store();
  }

  @Override
  public boolean isCluster() {
    return false;
  }

  @Override
  public List<String> write(List<Volume> volumes, List<Source> snapshots) {
    // These come first: after a kill between the two steps, a repeat still finds work to do.
    List<Path> mounted = new ArrayList<>();
    HostServices host = RoutedVolumes.hostOf(home.runtime());
    volumes.forEach(one -> mounted.addAll(StagedOverrides.update(host, home.pluginId(one), one)));
    Catalog catalog = home.catalog();
    catalog.atomically(
        () -> {
          for (Volume volume : volumes) {
            catalog.editVolume(
                volume.name(),
                object -> Overrides.replace(annotations(object), Overrides.of(volume)));
          }
          snapshots.forEach(this::write);
        });
    return mounted.stream()
        .map(path -> "the mount at " + path + " keeps the old values until it is mounted anew")
        .toList();
  }

  private void write(Source snapshot) {
    Map<String, String> wanted = Overrides.in(snapshot.volume().annotations());
    home.catalog().snapshots().setSource(snapshot.id(), snapshot.volume());
    // The overrides on its object would win.
    home.catalog()
        .editSnapshot(
            ObjectRef.parse(snapshot.name()),
            object -> {
              Map<String, String> own = Overrides.in(new SnapshotObject(object).annotations());
              own.entrySet().removeAll(wanted.entrySet());
              own.keySet().forEach(name -> annotations(object).remove(name));
            });
  }

  private static ObjectNode annotations(ObjectNode object) {
    return object.withObjectProperty("metadata").withObjectProperty("annotations");
  }
}
