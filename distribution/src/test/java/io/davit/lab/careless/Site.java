package io.davit.lab.careless;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.Davit;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.core.internal.catalog.CatalogVolumes;
import io.davit.core.internal.objects.Kind;
import io.davit.lab.careless.Model.Disk;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The real home, with one runtime for the command line's work and one for a CSI server's. */
final class Site implements AutoCloseable {
  final Path folder;
  final Path home;
  Claims claims;
  CatalogVolumes csi;

  Site(Path folder) {
    this.folder = folder;
    home = folder.resolve("home");
    open();
  }

  void restart() {
    close();
    open();
  }

  List<ClaimResult> apply(String manifest) {
    List<ClaimResult> results = claims.apply(Manifests.parse(manifest));
    for (ClaimResult result : results) {
      if (result.problem().isPresent()) {
        throw result.problem().get();
      }
    }
    return results;
  }

  ObjectNode export(String volume) {
    return csi.catalog().volume(volume).orElseThrow().json().deepCopy();
  }

  List<String> objects() {
    return Stream.of(Kind.CLASS, Kind.CLAIM, Kind.VOLUME)
        .flatMap(kind -> csi.catalog().list(kind).stream())
        .map(String::valueOf)
        // A mount that fails for lost data is meant to leave this note, for explain.
        .map(json -> json.replaceAll(",\"lastMountFailure\":\\{.*?Z\"}", ""))
        .toList();
  }

  Path target(String name) {
    return targets().resolve(name);
  }

  Path targets() {
    return folder.resolve("targets");
  }

  Path volumeFolders() {
    return home.resolve("plugins/local/volumes");
  }

  Path folderOf(Disk disk) {
    return volumeFolders().resolve(disk.handle.substring("v1:".length()));
  }

  /** Returns a disk's image or data directory. */
  Path dataOf(Disk disk) {
    return folderOf(disk).resolve(disk.medium == Medium.DIRECTORY ? "data" : "disk.img");
  }

  @Override
  public void close() {
    claims.close();
    csi.close();
  }

  private void open() {
    claims = Claims.open(Davit.builder().home(home));
    csi = CatalogVolumes.open(Davit.builder().home(home));
  }
}
