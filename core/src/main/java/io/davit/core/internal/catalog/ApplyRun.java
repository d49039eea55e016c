package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.catalog.Admission.Change;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/**
 * One run of {@code apply}: check, store, then bind, provision or grow each claim, and take each
 * snapshot.
 */
public final class ApplyRun {
  private record Result(
      ObjectRef claim,
      Optional<String> volumeName,
      long sizeBytes,
      Optional<StorageException> problem)
      implements ClaimResult {}

  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final ClaimsListener listener;
  private final ClaimBinder binder;
  private final CatalogResizer resizer;

  private final Map<String, Integer> noticeCounts = new ConcurrentHashMap<>();

  public ApplyRun(CatalogVolumes volumes, ClaimsListener listener) {
    this.volumes = volumes;
    this.listener = listener;
    catalog = volumes.catalog();
    binder = new ClaimBinder(volumes);
    resizer = new CatalogResizer(volumes);
  }

  /** Returns the outcome for each claim of the input, in its order. */
  public List<ClaimResult> run(List<Manifest> input) {
    InputChecks.run(input, volumes.runtime(), Optional.of(catalog), listener::notice);
    // Store each class's old inline keys before they are replaced. Rotation updates a Secret of
    // release 0.1.0 only if that Secret matches the old keys (InlineKeys.rotateFirstRelease).
    input.stream()
        .map(Manifest::key)
        .filter(key -> key.kind() == Kind.CLASS)
        .forEach(this::storeOldInlineKeys);
    Map<Key, Change> changes = new Admission(volumes).store(input);
    boolean moreOnOffer = false;
    List<Key> snapshots = new ArrayList<>();
    for (Map.Entry<Key, Change> change : changes.entrySet()) {
      if (change.getKey().kind() == Kind.SNAPSHOT) {
        snapshots.add(change.getKey());
      } else if (change.getKey().kind() != Kind.CLAIM) {
        listener.changed(change.getKey() + " " + change.getValue().name().toLowerCase(Locale.ROOT));
        moreOnOffer |= change.getValue() != Change.UNCHANGED;
      } else if (change.getValue() == Change.CREATED) {
        binder.noteCreated(change.getKey().ref());
      }
      if (change.getKey().kind() == Kind.CLASS) {
        refreshInlineKeys(change.getKey());
      }
    }
    Map<ObjectRef, Long> sizes = new LinkedHashMap<>();
    input.stream()
        .filter(manifest -> manifest.key().kind() == Kind.CLAIM)
        .map(manifest -> new ClaimObject(manifest.json()))
        .forEach(claim -> sizes.put(claim.ref(), claim.requestBytes()));
    int given = sizes.size();
    for (ClaimObject claim : catalog.pendingClaims()) {
      // A copy may take hours, so input that has nothing to do with it does not begin one.
      boolean concerned =
          claim
              .dataSource()
              .map(
                  source ->
                      changes.containsKey(source)
                          || changes.containsKey(Key.storageClass(claim.className())))
              .orElse(moreOnOffer);
      if (concerned) {
        sizes.putIfAbsent(claim.ref(), claim.requestBytes());
      }
    }
    List<ClaimResult> results = settleAll(sizes, snapshots);
    noticeCounts.forEach(
        (text, count) -> {
          if (count > 1) {
            listener.notice("likewise for " + (count - 1) + " more: " + text);
          }
        });
    for (ClaimResult earlier : results.subList(given, results.size())) {
      earlier.problem().ifPresent(problem -> listener.notice(problem.getMessage()));
    }
    new CatalogReclaimer(volumes, listener).takeSecondLooks();
    return List.copyOf(results.subList(0, given));
  }

  /** Volumes read a class's inline key from a Secret, which must follow when the key is rotated. */
  private void refreshInlineKeys(Key key) {
    if (!catalog.hidden(key).isEmpty()) {
      catalog
          .storageClass(key.name())
          .ifPresent(
              stored ->
                  volumes.runtime().withoutInlineSecrets(stored.specBuilder(key.name()).build()));
    }
  }

  private void storeOldInlineKeys(Key key) {
    try {
      refreshInlineKeys(key);
    } catch (StorageException e) {
      // The stored class no longer passes its plugin's checks, which is why it is being replaced.
    }
  }

  private List<ClaimResult> settleAll(Map<ObjectRef, Long> sizes, List<Key> snapshots) {
    binder.match(List.copyOf(sizes.keySet()));
    try (Workers workers = new Workers()) {
      sizes.keySet().forEach(ref -> workers.expect(Key.claim(ref)));
      snapshots.forEach(workers::expect);
      List<Future<ClaimResult>> work = new ArrayList<>();
      sizes.forEach(
          (ref, size) -> {
            Optional<ClaimObject> claim = catalog.claim(ref);
            Optional<ClaimObject> pending = claim.filter(each -> each.is(Phase.PENDING));
            pending.ifPresent(binder::reserveGroupId);
            work.add(
                workers.submit(
                    Key.claim(ref),
                    pending.flatMap(ClaimObject::dataSource),
                    claim.map(ClaimObject::className).orElse(""),
                    () -> settle(ref, size)));
          });
      List<Future<Runnable>> reports = new ArrayList<>();
      for (Key key : snapshots) {
        Optional<SnapshotObject> waiting =
            catalog.snapshot(key.ref()).filter(each -> !each.isReady());
        Optional<ObjectRef> claim = waiting.flatMap(SnapshotObject::claim);
        reports.add(
            workers.submit(
                key,
                claim.map(Key::claim),
                claim.flatMap(catalog::claim).map(ClaimObject::className).orElse(""),
                () -> take(key.ref(), waiting.isEmpty())));
      }
      List<ClaimResult> results = new ArrayList<>();
      for (Future<ClaimResult> each : work) {
        ClaimResult result = each.get();
        results.add(result);
        listener.changed(
            Key.claim(result.claim())
                + result
                    .volumeName()
                    .map(
                        name -> " bound to " + name + " (" + Sizes.format(result.sizeBytes()) + ")")
                    .orElse(" is Pending"));
      }
      for (Future<Runnable> report : reports) {
        report.get().run();
      }
      return results;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.OUTCOME_UNKNOWN.error("apply was interrupted; run it again to finish");
    } catch (ExecutionException e) {
      throw new IllegalStateException(e.getCause());
    }
  }

  /**
   * Takes a snapshot, and returns what tells the listener, so that lines keep the input's order.
   */
  private Runnable take(ObjectRef ref, boolean wasTaken) {
    try {
      Snapshot taken =
          new SnapshotTaker(volumes, volumes.runtime().withNotices(listener::notice), listener)
              .toTheEnd(ref);
      return () -> listener.changed(SnapshotTaker.outcome(ref, taken, wasTaken));
    } catch (StorageException failure) {
      return () -> listener.snapshotFailed(ref, failure.in(Key.snapshot(ref) + " is not taken"));
    }
  }

  private ClaimResult settle(ObjectRef ref, long sizeBytes) {
    Consumer<String> notices =
        text -> {
          if (noticeCounts.merge(text, 1, Integer::sum) == 1) {
            listener.notice(Key.claim(ref) + ": " + text);
          }
        };
    Volumes view = volumes.runtime().withNotices(notices);
    StorageException problem = null;
    try {
      if (binder.live(ref).is(Phase.PENDING)) {
        Polling.toTheEnd(
            () -> {
              binder.settle(view, ref, notices);
              return true;
            });
      }
      ClaimObject claim = binder.bound(ref);
      VolumeObject volume = binder.volumeOf(claim);
      if (!CatalogResizer.isNeeded(claim, volume, sizeBytes)) {
        return new Result(
            ref, Optional.of(volume.name()), volume.capacityBytes(), Optional.empty());
      }
      resizer.expand(view, ref, sizeBytes, notices);
    } catch (StorageException failure) {
      problem = failure;
    }
    Optional<VolumeObject> volume =
        catalog
            .claim(ref)
            .filter(claim -> claim.is(Phase.BOUND))
            .flatMap(ClaimObject::volumeName)
            .flatMap(catalog::volume);
    String what = Key.claim(ref) + (volume.isPresent() ? " has not grown" : " is Pending");
    return new Result(
        ref,
        volume.map(VolumeObject::name),
        volume.map(VolumeObject::capacityBytes).orElse(0L),
        Optional.ofNullable(problem).map(failure -> failure.in(what)));
  }
}
