package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.CatalogDiagnostics;
import io.davit.testkit.FakeDisk;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Holds a site against what must be true once a step is done. */
final class Inspection {
  /** Folders with a fixed name, and the files that belong to the home rather than to a volume. */
  private static final Pattern FIXTURE =
      Pattern.compile(
          "home(/[a-z]+(-v\\d)?)*|home/remembered-mounts|home/names/[a-z]+\\.davit\\.io");

  /** The class and the Secrets that serve all its volumes. */
  private static final Pattern SHARED_ROW =
      Pattern.compile(
          "objects: (StorageClass|Secret\\|davit-system|Secret\\|team\\|azure-storage-account-).*",
          Pattern.DOTALL);

  private final Site site;
  private Set<String> filled = Set.of();

  Inspection(Site site) {
    this.site = site;
  }

  void expectDone(Step step) {
    assertThat(site.objections()).as("what the stand-ins refused").isEmpty();
    expectNode(step);
    if (step == Step.DELETE) {
      expectNothingLeft();
      return;
    }
    if (Step.COPYING.contains(step)) {
      new CopyInspection(site).expectDone(step);
    } else {
      expectVolume(step);
    }
    boolean mayWait = step == Step.DELETE_SOURCE || step == Step.ROLL_BACK;
    try (Catalog catalog = new Catalog(site.home)) {
      assertThat(CatalogDiagnostics.problems(catalog))
          .filteredOn(
              problem -> !(mayWait && problem.message().contains("waits for its snapshots")))
          .as("unfinished work")
          .isEmpty();
    }
  }

  private void expectVolume(Step step) {
    long size = site.sizeAfter(step);
    assertThat(site.backEnd.volumes()).as("doubled or lost volumes").hasSize(1);
    if (filled.isEmpty()) {
      site.backEnd.fill();
      filled = site.backEnd.volumes().keySet();
    }
    Map<String, Long> volumes = site.backEnd.volumes();
    assertThat(volumes.keySet()).as("the data").isEqualTo(filled);
    assertThat(volumes.values()).as("the size on the back end").containsExactly(size);
    Volume volume = site.claims().volume(Site.CLAIM);
    assertThat(volume.sizeBytes()).as("the recorded size").isEqualTo(size);
    site.backEnd
        .admitted(volume)
        .ifPresent(
            nodes ->
                assertThat(nodes)
                    .as("the nodes that are let in")
                    .hasSize(step.leavesMounted() || step == Step.ATTACH ? 1 : 0));
  }

  private void expectNode(Step step) {
    assertThat(site.freezer.frozen()).as("frozen file systems").isEmpty();
    FakeNode node = site.backEnd.node();
    List<Path> mounts = node.mounts().table().stream().map(MountEntry::target).toList();
    if (!step.leavesMounted()) {
      assertThat(mounts).as("leaked mounts").isEmpty();
      assertThat(node.devices().keySet()).as("leaked devices").isEmpty();
      assertThat(site.claims().runtime().node().staged()).as("leaked node records").isEmpty();
      return;
    }
    assertThat(mounts).as("the staged mount and its bind").hasSize(2).contains(site.target);
    if (Step.COPYING.contains(step)) {
      return;
    }
    boolean raw = site.volumeMode == VolumeMode.BLOCK;
    for (FakeDisk disk : node.devices().values()) {
      assertThat(disk.timesFormatted()).as("times formatted").isEqualTo(raw ? 0 : 1);
      assertThat(raw ? disk.sizeBytes() : disk.fileSystemBytes())
          .as("the size on the node")
          .isEqualTo(site.sizeAfter(step));
    }
  }

  private void expectNothingLeft() {
    assertThat(site.backEnd.leftovers()).as("leaked on the back end").isEmpty();
    assertThat(site.backEnd.snapshots()).as("leaked snapshots").isEmpty();
    assertThat(site.catalogRows().stream().filter(SHARED_ROW.asMatchPredicate().negate()))
        .as("leaked in the catalog")
        .isEmpty();
    assertThat(
            DiskImage.fingerprint(site.folder).keySet().stream()
                .map(Path::toString)
                .filter(path -> !path.isEmpty() && !FIXTURE.matcher(path).matches()))
        .as("leaked files")
        .isEmpty();
  }
}
