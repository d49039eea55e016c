package io.davit.lab.careless;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.claims.AuditReport;
import io.davit.core.internal.audit.Audit;
import io.davit.core.internal.audit.CatalogInventory;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.lab.careless.Model.Disk;
import io.davit.lab.careless.Model.Pv;
import io.davit.lab.careless.Model.Staging;
import io.davit.lab.careless.Model.Target;
import io.davit.lab.support.Shell;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Compares the model with what is really there. */
record Checks(Model model, Site site) {
  private static final String SNAPSHOT_FOLDER = ".snapshot-";

  void afterEachStep() {
    everyTargetShowsItsOwnVolume();
    nothingKeptIsGone();
    onlyStagedDisksHaveDevices();
    theCatalogAgrees();
    theAuditReportsWhatIsWrong();
  }

  private void everyTargetShowsItsOwnVolume() {
    List<Kernel.Mount> mounts = Kernel.mountsBelow(site.targets());
    assertThat(mounts.stream().map(Kernel.Mount::path))
        .as("the mounted targets")
        .containsExactlyInAnyOrderElementsOf(model.targets.keySet());
    for (Kernel.Mount mount : mounts) {
      Target target = model.targets.get(mount.path());
      Disk disk = target.disk();
      String name = mount.path().getFileName().toString();
      assertThat(Signatures.read(disk.medium, mount.path()))
          .as("what %s shows", name)
          .isEqualTo(disk.signature);
      if (disk.medium == Medium.RAW) {
        assertThat(Signatures.sizeOf(mount.path())).as("the size of " + name).isEqualTo(disk.size);
      } else {
        List<String> flags = new ArrayList<>(target.volume().flags);
        flags.add(target.readOnly() ? "ro" : "rw");
        assertThat(mount.flags()).as("the flags of " + name).containsAll(flags);
      }
    }
  }

  /** A file system's signature is read at its targets, and by {@link #keptFileSystemsAreWhole}. */
  private void nothingKeptIsGone() {
    List<String> folders = Kernel.namesIn(site.volumeFolders());
    assertThat(folders.stream().filter(name -> name.startsWith(SNAPSHOT_FOLDER)))
        .as("the snapshots on disk")
        .hasSize(model.snapshots.size());
    assertThat(site.claims.objects().snapshots().list().map(one -> one.ref().name()))
        .as("the snapshot objects")
        .containsExactlyInAnyOrderElementsOf(model.snapshots.keySet());
    assertThat(
            folders.stream().filter(name -> !name.startsWith(SNAPSHOT_FOLDER)).map("v1:"::concat))
        .as("the volumes on disk")
        .containsExactlyInAnyOrderElementsOf(model.disks.keySet());
    for (Disk disk : model.disks.values()) {
      Path data = site.dataOf(disk);
      assertThat(Files.exists(data)).as("whether %s has data", disk).isEqualTo(!disk.lost);
      if (!disk.lost && disk.medium != Medium.DIRECTORY) {
        assertThat(Signatures.sizeOf(data)).as("the size of " + disk).isEqualTo(disk.size);
      }
      if (!disk.lost && !disk.medium.isFormatted()) {
        assertThat(Signatures.read(disk.medium, data))
            .as("what %s holds", disk)
            .isEqualTo(disk.signature);
      }
    }
  }

  /** Mounts each image by hand, so nothing may be staged. */
  void keptFileSystemsAreWhole() {
    Path place = site.folder.resolve("by-hand/image");
    for (Disk disk : model.disks.values()) {
      if (disk.medium.isFormatted() && !disk.lost && !disk.signature.isEmpty()) {
        Shell.bash("mount --mkdir -o loop,ro %s %s".formatted(site.dataOf(disk), place));
        String found = Signatures.read(disk.medium, place);
        Shell.bash("umount " + place);
        assertThat(found).as("what %s holds", disk).isEqualTo(disk.signature);
      }
    }
  }

  private void onlyStagedDisksHaveDevices() {
    Collection<String> files = new ArrayList<>(Kernel.loopsBelow(site.folder).values());
    // The device of a deleted volume's removed image goes only when its last holder does.
    model.holds.stream()
        .map(hold -> hold.disk)
        .distinct()
        .filter(disk -> !model.disks.containsValue(disk))
        .forEach(disk -> files.remove(site.dataOf(disk) + " (deleted)"));
    List<String> staged =
        model.disks.values().stream()
            .filter(disk -> disk.staging != Staging.NONE)
            .map(disk -> site.dataOf(disk).toString())
            .toList();
    assertThat(
            files.stream()
                .filter(file -> !file.startsWith("/dev/"))
                .map(file -> file.replace(" (deleted)", "")))
        .as("the images on loop devices")
        .doesNotHaveDuplicates()
        .isSubsetOf(staged);
  }

  private void theCatalogAgrees() {
    Catalog catalog = site.csi.catalog();
    assertThat(catalog.unfinished()).as("unfinished work").isEmpty();
    assertThat(catalog.volumes().stream().map(Checks::summary))
        .as("the volume objects")
        .containsExactlyInAnyOrderElementsOf(
            model.volumes.values().stream().map(Checks::summary).toList());
    assertThat(
            site.claims.list().stream()
                .map(ref -> ref.name() + " " + site.claims.volume(ref).name()))
        .as("the claims")
        .containsExactlyInAnyOrderElementsOf(
            model.claims.values().stream().map(one -> one.name() + " " + one.volume()).toList());
  }

  private static String summary(VolumeObject volume) {
    String claim = volume.claim().map(ref -> ref.name()).orElse("");
    return List.of(
            volume.name(), volume.handle(), volume.capacityBytes(), volume.reclaimPolicy(), claim)
        .toString();
  }

  private static String summary(Pv volume) {
    return List.of(
            volume.name,
            volume.handle,
            volume.size,
            CopyActions.policy(volume.retain),
            volume.claim)
        .toString();
  }

  private void theAuditReportsWhatIsWrong() {
    List<String> wrong = new ArrayList<>();
    for (Pv volume : model.volumes.values()) {
      // With no folder here, a volume that was applied may well be another home's.
      String finding =
          model.diskOf(volume).map(disk -> disk.lost ? "missing" : "").orElse("unchecked");
      if (!finding.isEmpty()) {
        wrong.add(finding + " " + volume.name + " " + volume.handle);
      }
      if (!model.twinsOf(volume).isEmpty()) {
        wrong.add("duplicate " + volume.name + " " + volume.handle);
      }
    }
    for (Disk disk : model.disks.values()) {
      if (model.volumesWith(disk.handle).isEmpty()) {
        wrong.add("unreferenced " + site.folderOf(disk).getFileName() + " " + disk.handle);
      }
    }
    AuditReport audit =
        Audit.run(site.csi.runtime(), new CatalogInventory(site.csi.catalog(), site.csi.runtime()));
    assertThat(
            audit.findings().stream()
                .map(one -> one.verdict() + " " + one.name() + " " + one.handle().orElse("")))
        .as("the audit's findings")
        .containsExactlyInAnyOrderElementsOf(wrong);
  }

  void nothingIsStaged() {
    assertThat(Kernel.mountsBelow(site.folder)).as("mounts that are left").isEmpty();
    assertThat(Kernel.loopsBelow(site.folder)).as("loop devices that are left").isEmpty();
    assertThat(site.csi.runtime().node().staged()).as("node records that are left").isEmpty();
  }
}
