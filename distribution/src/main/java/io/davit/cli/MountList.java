package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Node;
import io.davit.core.StagedVolume;
import io.davit.core.Usage;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.CatalogVolumes;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** What {@code get mounts} prints: each target on this node, and whether it works. */
final class MountList {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private MountList() {}

  static void print(DavitCommand davit, Output output) {
    List<ObjectNode> mounts = new ArrayList<>();
    try (CatalogVolumes volumes = CatalogVolumes.open(davit.builder())) {
      Node node = volumes.runtime().withTimeout(PATIENCE).node();
      for (StagedVolume staged : node.staged()) {
        staged
            .targets()
            .forEach(target -> mounts.add(describe(volumes.catalog(), node, staged, target)));
      }
    }
    mounts.sort(Comparator.comparing(mount -> mount.path("target").asText()));
    if (output != Output.TABLE) {
      output.print(Json.array(mounts), davit.out());
    } else if (mounts.isEmpty()) {
      davit.err().println("none found");
    } else {
      Table table = new Table(List.of("TARGET", "CLAIM", "VOLUME", "MODE", "STATE"));
      for (ObjectNode mount : mounts) {
        table.add(
            List.of(
                mount.path("target").asText(),
                mount.path("claim").asText(),
                mount.path("volume").asText(),
                mount.path("readOnly").asBoolean() ? "ro" : "rw",
                mount.has("problem") ? "broken: " + mount.path("problem").asText() : "ok"));
      }
      table.print(davit.out());
    }
  }

  private static ObjectNode describe(Catalog catalog, Node node, StagedVolume staged, Path target) {
    Volume volume = staged.volume();
    ObjectNode mount = Json.object().put("target", target.toString());
    catalog
        .volume(volume.name())
        .flatMap(VolumeObject::claim)
        .ifPresent(claim -> mount.put("claim", claim.toString()));
    mount
        .put("volume", volume.name())
        .put("driver", volume.driver())
        .put("readOnly", staged.isReadOnly(target));
    try {
      Usage usage = node.usage(volume.driver(), volume.handle(), target);
      usage
          .problem()
          .ifPresentOrElse(
              problem -> mount.put("problem", problem),
              () ->
                  mount.put("totalBytes", usage.totalBytes()).put("usedBytes", usage.usedBytes()));
    } catch (StorageException failure) {
      mount.put("problem", failure.getMessage());
    }
    return mount;
  }
}
