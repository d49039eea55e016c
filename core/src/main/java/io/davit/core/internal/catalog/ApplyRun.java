package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.catalog.Admission.Change;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** One run of {@code apply}: check, store, then bind, provision or grow each claim. */
public final class ApplyRun {
  /** Each class has workers of its own, so that a hung server delays no other class's claims. */
  private static final int WORKERS_PER_CLASS = 8;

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
  private final Map<String, ExecutorService> workers = new HashMap<>();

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
    InputChecks.run(input, volumes.runtime(), Optional.of(catalog));
    // Store each class's old inline keys before they are replaced. Rotation updates a Secret of
    // release 0.1.0 only if that Secret matches the old keys (InlineKeys.rotateFirstRelease).
    input.stream()
        .map(Manifest::key)
        .filter(key -> key.kind() == Kind.CLASS)
        .forEach(this::storeOldInlineKeys);
    Map<Key, Change> changes = new Admission(volumes).store(input);
    boolean moreOnOffer = false;
    for (Map.Entry<Key, Change> change : changes.entrySet()) {
      if (change.getKey().kind() != Kind.CLAIM) {
        listener.changed(change.getKey() + " " + change.getValue().name().toLowerCase(Locale.ROOT));
        moreOnOffer |= change.getValue() != Change.UNCHANGED;
      } else if (change.getValue() == Change.CREATED) {
        binder.noteCreated(ObjectRef.of(change.getKey().namespace(), change.getKey().name()));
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
    if (moreOnOffer) {
      catalog
          .pendingClaims()
          .forEach(claim -> sizes.putIfAbsent(claim.ref(), claim.requestBytes()));
    }
    List<ClaimResult> results = settleAll(sizes);
    noticeCounts.forEach(
        (text, count) -> {
          if (count > 1) {
            listener.notice("likewise for " + (count - 1) + " more: " + text);
          }
        });
    for (ClaimResult earlier : results.subList(given, results.size())) {
      earlier.problem().ifPresent(problem -> listener.notice(problem.getMessage()));
    }
    new CatalogProvisioner(volumes, volumes.runtime().withNotices(listener::notice))
        .takeSecondLooks(listener::notice);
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

  private List<ClaimResult> settleAll(Map<ObjectRef, Long> sizes) {
    binder.match(List.copyOf(sizes.keySet()));
    try {
      List<Future<ClaimResult>> work = new ArrayList<>();
      sizes.forEach(
          (ref, size) -> {
            Optional<ClaimObject> claim = catalog.claim(ref);
            claim.filter(each -> each.is(Phase.PENDING)).ifPresent(binder::reserveGroupId);
            work.add(
                workersOf(claim.map(ClaimObject::className).orElse(""))
                    .submit(() -> settle(ref, size)));
          });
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
      return results;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.OUTCOME_UNKNOWN.error("apply was interrupted; run it again to finish");
    } catch (ExecutionException e) {
      throw new IllegalStateException(e.getCause());
    } finally {
      workers.values().forEach(ExecutorService::shutdownNow);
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
        binder.settle(view, ref, notices);
      }
      if (resizer.isNeeded(binder.bound(ref), sizeBytes)) {
        resizer.expand(view, ref, sizeBytes, notices);
      }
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

  private ExecutorService workersOf(String className) {
    return workers.computeIfAbsent(
        className,
        unused ->
            Executors.newFixedThreadPool(
                WORKERS_PER_CLASS, work -> new Thread(work, "davit-apply")));
  }
}
