package io.davit.core.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.MountOptions;
import io.davit.core.StagedVolume;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.node.RememberedMounts;
import io.davit.core.internal.node.RememberedMounts.Entry;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Mounts claims so that they can be brought back after a reboot, and brings them back. */
public final class Remounting {
  private static final int AT_ONCE = 8;

  private final CatalogVolumes volumes;
  private final ClaimsListener listener;
  private final RememberedMounts remembered;

  public Remounting(CatalogVolumes volumes, ClaimsListener listener) {
    this.volumes = volumes;
    this.listener = listener;
    remembered = new RememberedMounts(RoutedVolumes.hostOf(volumes.runtime()));
  }

  public void mount(ObjectRef ref, Path target, MountOptions options) {
    // A failed mount drops the volume's node record, and with it what is still to be adopted.
    remembering(target, this::adoptEarlierMounts);
    new CatalogArchives(volumes, listener::notice).mount(ref, target, options);
    volumes
        .catalog()
        .claim(ref)
        .ifPresent(
            claim ->
                remembering(target, () -> remembered.remember(target, ref, claim.uid(), options)));
  }

  /** Returns where a claim would be mounted again, and nothing is now. */
  public List<Path> targets(ObjectRef claim) {
    return remembered.all(unreadable -> {}).stream()
        .filter(entry -> entry.claim().equals(claim))
        .map(Entry::target)
        .filter(remembered::isVacant)
        .toList();
  }

  /** Mounts all that is remembered, and returns the failures. */
  public List<StorageException> mountAll() {
    adoptEarlierMounts();
    List<StorageException> failures = new ArrayList<>();
    List<Entry> wanted = remembered.all(failures::add).stream().filter(this::isWanted).toList();
    if (wanted.isEmpty() && failures.isEmpty()) {
      listener.notice("the home " + volumes.runtime().home() + " has no mount to bring back");
    }
    ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
    try {
      Map<Path, CompletableFuture<Optional<StorageException>>> tries = new LinkedHashMap<>();
      for (Entry entry : wanted) {
        // They come sorted by path, so the last one above this target is the nearest.
        Optional<Path> above =
            tries.keySet().stream().filter(entry.target()::startsWith).reduce((far, near) -> near);
        tries.put(
            entry.target(),
            above
                .map(tries::get)
                .orElseGet(() -> CompletableFuture.completedFuture(Optional.empty()))
                .thenApplyAsync(
                    failure -> bringBack(entry, above.filter(path -> failure.isPresent())),
                    threads));
      }
      tries.values().forEach(outcome -> outcome.join().ifPresent(failures::add));
    } finally {
      threads.shutdownNow();
    }
    return failures;
  }

  private Optional<StorageException> bringBack(Entry entry, Optional<Path> missingAbove) {
    try {
      if (missingAbove.isPresent()) {
        throw ErrorKind.UNAVAILABLE.error("%s must be mounted first", missingAbove.get());
      }
      // The mounts before it may have taken minutes.
      if (!remembered.has(entry.target()) || isDeleted(entry)) {
        return Optional.empty();
      }
      // Whoever writes to a volume above the target can make such a link.
      Optional<Path> elsewhere = remembered.diverted(entry.target());
      if (elsewhere.isPresent()) {
        remembered.forget(entry.target());
        throw ErrorKind.INVALID.error(
            "a link now leads that path to %s, so it is dropped; if that is right, mount it there",
            elsewhere.get());
      }
      if (remembered.wasUnmountedByHand(entry) && hasLostItsFolder(entry)) {
        throw ErrorKind.NOT_FOUND.error(
            "a folder on that path has been renamed or removed, and a rename takes the mount along: rename it back, or run davit unmount %s and mount it anew",
            entry.target());
      }
      // The files have their group from the first mount.
      mount(entry.claim(), entry.target(), entry.options().withFsGroupOnRootMismatch(true));
      listener.changed(Key.claim(entry.claim()) + " mounted at " + entry.target());
      return Optional.empty();
    } catch (StorageException failure) {
      return Optional.of(
          failure.in(Key.claim(entry.claim()) + " is not mounted at " + entry.target()));
    }
  }

  private boolean isWanted(Entry entry) {
    String why;
    if (isDeleted(entry)) {
      why = Key.claim(entry.claim()) + " has been deleted";
    } else if (remembered.wasUnmountedByHand(entry) && !hasLostItsFolder(entry)) {
      why = "it was unmounted by hand";
    } else {
      return true;
    }
    remembered.forget(entry.target());
    listener.notice(entry.target() + " is not mounted again: " + why);
    return false;
  }

  /** A mount point itself cannot be renamed, so one that has gone alone was unmounted first. */
  private static boolean hasLostItsFolder(Entry entry) {
    return !Files.exists(requireNonNull(entry.target().getParent()), LinkOption.NOFOLLOW_LINKS);
  }

  private boolean isDeleted(Entry entry) {
    return volumes
        .catalog()
        .claim(entry.claim())
        .filter(claim -> claim.uid().equals(entry.claimUid()))
        .isEmpty();
  }

  /** Takes over what release 0.1.0 has mounted, which only the node's records tell. */
  private void adoptEarlierMounts() {
    if (remembered.hasAdopted()) {
      return;
    }
    Path home = volumes.runtime().home();
    List<Entry> earlier = new ArrayList<>();
    for (StagedVolume staged : volumes.runtime().node().staged()) {
      // A CSI client's volume is Bound with no claim.
      Optional<VolumeObject> volume =
          volumes
              .catalog()
              .volume(staged.volume().name())
              .filter(found -> found.is(Phase.BOUND) && found.claim().isPresent());
      // A CSI client stages elsewhere, and brings its mounts back itself.
      if (volume.isPresent() && staged.stagingPath().startsWith(home.resolve("staging"))) {
        ObjectRef claim = volume.get().claim().orElseThrow();
        staged.targets().stream()
            .filter(target -> !target.startsWith(home.resolve("transfers")))
            .map(target -> RememberedMounts.earlier(staged, target, claim, volume.get().claimUid()))
            .forEach(earlier::add);
      }
    }
    remembered.adopt(earlier);
  }

  /** A full disk must not keep a volume from being mounted. */
  private void remembering(Path target, Runnable write) {
    try {
      write.run();
    } catch (StorageException e) {
      listener.notice("mount --all may not bring " + target + " back: " + e.getMessage());
    }
  }
}
