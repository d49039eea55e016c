package io.davit.core.internal.node;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.StagedVolume;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * The mounts of claims that have been asked for and not ended, a file each. A node record cannot
 * tell this: it goes when a mount fails, as while a server is still down after a power cut.
 */
public final class RememberedMounts {
  private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

  /**
   * One mount.
   *
   * @param boot the kernel's id of the boot in which it was last made; empty text if unknown
   */
  public record Entry(
      Path target, ObjectRef claim, String claimUid, MountOptions options, String boot) {}

  private final HostServices host;
  private final Path folder;

  /** Exists while the mounts of release 0.1.0 are written, so that a kill loses none. */
  private final Path adopting;

  public RememberedMounts(HostServices host) {
    this.host = host;
    folder = host.home().resolve("remembered-mounts");
    adopting = host.home().resolve("remembered-mounts.adopting");
  }

  /** Returns false for a home that may have mounts of release 0.1.0 with no file here. */
  public boolean hasAdopted() {
    return Files.isDirectory(folder) && !Files.exists(adopting);
  }

  /** Returns them by target. A file that cannot be read is reported, and hides no other. */
  public List<Entry> all(Consumer<StorageException> unreadable) {
    List<Entry> entries = new ArrayList<>();
    for (Path file : PrivateFiles.list(folder)) {
      try {
        JsonFiles.read(file).map(RememberedMounts::read).ifPresent(entries::add);
      } catch (StorageException e) {
        unreadable.accept(e);
      }
    }
    entries.sort(Comparator.comparing(Entry::target));
    return entries;
  }

  /** Notes a mount that has just been made. A repeat that names no group keeps the earlier one. */
  public void remember(Path target, ObjectRef claim, String claimUid, MountOptions options) {
    Path path = MountPoints.canonical(target);
    OptionalInt group =
        options.fsGroup().isPresent() ? options.fsGroup() : earlierGroup(path, claimUid);
    write(path, claim, claimUid, options.readOnly(), group, thisBoot());
  }

  /** Returns the entry for a target that was mounted before there were these files. */
  public static Entry earlier(StagedVolume staged, Path target, ObjectRef claim, String claimUid) {
    MountOptions options = MountOptions.defaults().withReadOnly(staged.isReadOnly(target));
    if (staged instanceof NodeRecord record && record.fsGroup.isPresent()) {
      options = options.withFsGroup(record.fsGroup.getAsInt());
    }
    return new Entry(target, claim, claimUid, options, "");
  }

  /** Notes all such targets, but for those that have a file by now. */
  public void adopt(List<Entry> earlier) {
    if (!earlier.isEmpty()) {
      PrivateFiles.write(adopting, new byte[0]);
    }
    for (Entry entry : earlier) {
      if (!has(entry.target())) {
        MountOptions options = entry.options();
        write(
            entry.target(),
            entry.claim(),
            entry.claimUid(),
            options.readOnly(),
            options.fsGroup(),
            entry.boot());
      }
    }
    PrivateFiles.delete(adopting);
  }

  public boolean isVacant(Path target) {
    return host.mounts().at(target).isEmpty()
        && new NodeRecords(host.home()).holding(target).isEmpty();
  }

  /** Returns where a target's path leads now, if a link above it makes that another place. */
  public Optional<Path> diverted(Path target) {
    return Optional.of(MountPoints.canonical(target)).filter(path -> !path.equals(target));
  }

  public boolean has(Path target) {
    return Files.exists(file(target));
  }

  /** Takes a path as the mount table spells it. */
  public void forget(Path target) {
    if (has(target)) {
      PrivateFiles.delete(file(target));
    }
  }

  /**
   * Returns whether someone has unmounted a target behind Davit's back in this boot. That leaves
   * the volume staged, which a reboot does not.
   */
  public boolean wasUnmountedByHand(Entry entry) {
    List<MountEntry> table = host.mounts().table();
    NodeRecords records = new NodeRecords(host.home());
    Path target = entry.target();
    return entry.boot().equals(thisBoot())
        && records
            .holding(target)
            .filter(record -> Staging.isStaged(record, table))
            .filter(record -> !record.awaitingRebind.contains(target))
            .filter(record -> !BindMounts.isBound(record, target, table))
            .isPresent();
  }

  private OptionalInt earlierGroup(Path target, String claimUid) {
    try {
      return JsonFiles.read(file(target))
          .map(RememberedMounts::read)
          .filter(earlier -> earlier.claimUid().equals(claimUid))
          .map(earlier -> earlier.options().fsGroup())
          .orElseGet(OptionalInt::empty);
    } catch (StorageException damaged) {
      return OptionalInt.empty();
    }
  }

  private void write(
      Path target, ObjectRef claim, String uid, boolean readOnly, OptionalInt group, String boot) {
    ObjectNode json =
        JsonFiles.create()
            .put("target", target.toString())
            .put("claim", claim.toString())
            .put("claimUid", uid)
            .put("readOnly", readOnly)
            .put("boot", boot);
    group.ifPresent(id -> json.put("fsGroup", id));
    JsonFiles.write(file(target), json);
  }

  private static Entry read(JsonNode json) {
    MountOptions options = MountOptions.defaults().withReadOnly(json.path("readOnly").asBoolean());
    return new Entry(
        Path.of(json.path("target").asText()),
        ObjectRef.parse(json.path("claim").asText()),
        json.path("claimUid").asText(),
        json.has("fsGroup") ? options.withFsGroup(json.path("fsGroup").asInt()) : options,
        json.path("boot").asText());
  }

  private Path file(Path target) {
    return folder.resolve(Names.digest(target.toString(), 32) + ".json");
  }

  private static String thisBoot() {
    return PrivateFiles.readText(BOOT_ID).orElse("unknown").strip();
  }
}
