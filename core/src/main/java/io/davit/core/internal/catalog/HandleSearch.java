package io.davit.core.internal.catalog;

import io.davit.core.Davit;
import io.davit.core.internal.objects.PluginNames;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.stream.Stream;

/** Finds the catalog's volumes by what their handles point at. */
record HandleSearch(Catalog catalog, Davit runtime) {
  /** Returns the other volumes with this one's handle, however they spell its plugin. */
  List<VolumeObject> twinsOf(VolumeObject volume) {
    return volume.driver().stream()
        .flatMap(driver -> PluginNames.of(runtime, driver).stream())
        .flatMap(driver -> where("driver = ? AND handle = ?", driver, volume.handle()))
        .filter(other -> !other.name().equals(volume.name()))
        .toList();
  }

  /** Returns the volumes that were not provisioned here, and have this text in their handle. */
  List<VolumeObject> mentioning(String text) {
    return where("provisioner IS NULL AND instr(handle, ?)", text).toList();
  }

  private Stream<VolumeObject> where(String condition, Object... values) {
    return catalog
        .database
        .query(row -> row.getString(1), "SELECT name FROM volumes WHERE " + condition, values)
        .stream()
        .flatMap(name -> catalog.volume(name).stream());
  }
}
