package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.DynamicTest;

/**
 * Disturbs one step of one mode. An undisturbed rehearsal finds every possible place, and each one
 * in the {@link Sample} then gets a run from scratch for each {@link Recovery}.
 */
record Sweep(Path folder, Setup setup, Step step, Site.Witness witness, Sample sample) {
  /** Each needs a copy of the plugin's classes, and many of Azure's fill the JVM's code cache. */
  private static final int LANES = 3;

  private static final int FAILURES_SHOWN = 8;

  private enum Recovery {
    /** Stays in the runtime, as a controller's retry does, and meets what the fault has cached. */
    RETRY_IN_PLACE,
    RETRY,
    DELETE,
    /** Unmounts after a mount, or detaches after an attach. */
    UNDO
  }

  /** The number of places, and a line on each run that ended badly. */
  record Report(int places, List<String> failures) {
    void requireClean() {
      assertThat(places).as("places").isPositive();
      if (!failures.isEmpty()) {
        throw new AssertionError(
            "%d runs failed, in %d places tried:\n%s"
                .formatted(
                    failures.size(),
                    places,
                    failures.stream().limit(FAILURES_SHOWN).collect(Collectors.joining("\n"))));
      }
    }
  }

  /** Disturbs the step, and returns whether it was left undone. */
  private interface Disturbance {
    boolean strike(Site site, Inspection inspection, Recovery next);
  }

  private record Place(String name, Disturbance disturbance) {}

  /**
   * Returns a test for each step of each mode. The modes run side by side from now on, so that one
   * uses the processors while another waits out a back end's pauses.
   */
  static List<DynamicTest> everywhere(Path folder, Sample sample, Function<Sweep, Report> kind) {
    List<DynamicTest> tests = new ArrayList<>();
    for (Setup setup : Setup.chosen().toList()) {
      ExecutorService thread = Executors.newSingleThreadExecutor();
      for (Step step : setup.steps()) {
        if (Setup.matchesChoice("crash.step", step.name())) {
          Sweep sweep = new Sweep(folder, setup, step, Site.Witness.NOBODY, sample);
          Future<Report> report = thread.submit(() -> kind.apply(sweep));
          tests.add(
              DynamicTest.dynamicTest(setup + ": " + step, () -> report.get().requireClean()));
        }
      }
      thread.shutdown();
    }
    return tests;
  }

  Report kills() {
    List<Place> places = new ArrayList<>();
    rehearse(site -> new KillPoints(site.folder))
        .byNumber()
        .forEach(
            (moment, label) ->
                places.add(
                    new Place(
                        "killed at moment %d, %s".formatted(moment, label),
                        (site, inspection, next) -> {
                          assertThat(site.kill(step, moment)).as("the moment came").isTrue();
                          return true;
                        })));
    return execute(
        "kills",
        places,
        EnumSet.range(Recovery.RETRY, step.undone().isPresent() ? Recovery.UNDO : Recovery.DELETE));
  }

  Report faults(Set<Fault> faults) {
    return execute("faults", placesFor(faults), EnumSet.of(Recovery.RETRY, Recovery.DELETE));
  }

  Report faultsThenRetryInPlace(Set<Fault> faults) {
    return execute("faults", placesFor(faults), EnumSet.of(Recovery.RETRY_IN_PLACE));
  }

  private List<Place> placesFor(Set<Fault> faults) {
    List<Effect<?>> effects = rehearse(site -> Mishap.never()).effects();
    List<Place> places = new ArrayList<>();
    for (int i = 0; i < effects.size(); i++) {
      int victim = i;
      for (Fault fault : faults) {
        if (effects.get(victim).failures().containsKey(fault)) {
          places.add(
              new Place(
                  "%s at effect %d, %s".formatted(fault, victim, effects.get(victim).label()),
                  (site, inspection, next) ->
                      suffer(site, inspection, new Mishap(fault, victim), next)));
        }
      }
    }
    return places;
  }

  private boolean suffer(Site site, Inspection inspection, Mishap mishap, Recovery next) {
    Optional<StorageException> failure = site.attempt(step, mishap);
    assertThat(mishap.hasStruck()).as("the effect was reached").isTrue();
    if (site.told.stream().anyMatch(line -> line.contains("mounted, but could not be grown"))) {
      // The user has been told, and the next mount must make it good.
      site.perform(Step.UNMOUNT);
      site.perform(step);
    }
    for (String line : List.copyOf(site.told)) {
      if (line.contains("has no snapshots left, but is not deleted yet")) {
        // The user has been told, and runs the command at the line's end.
        site.claims().deleteVolume(line.substring(line.lastIndexOf(' ') + 1));
      }
    }
    failure.ifPresentOrElse(
        error ->
            assertThat(error.getMessage() + error.detail().orElse(""))
                .as("an error that the plugin has explained")
                .doesNotContainPattern("plugin \\S+ threw"),
        () -> inspection.expectDone(step));
    if (failure.isPresent() && next != Recovery.RETRY_IN_PLACE) {
      site.restart();
    }
    return failure.isPresent();
  }

  private void recover(Site site, Inspection inspection, Recovery recovery) {
    site.clock.advanceOneMinute();
    if (recovery == Recovery.RETRY || recovery == Recovery.RETRY_IN_PLACE) {
      site.perform(step);
      inspection.expectDone(step);
    } else if (recovery == Recovery.UNDO) {
      letGo(site);
      inspection.expectDone(step.undone().orElseThrow());
    }
    if (Step.COPYING.contains(step)) {
      deleteCopies(site);
    }
    deleteClaim(site);
    if (step == Step.PROVISION) {
      // A provision whose outcome is unknown keeps its intent for a while: a later delete ends it.
      site.clock.advanceOneMinute();
      site.perform(Step.DELETE);
    }
    inspection.expectDone(Step.DELETE);
  }

  /** Deletes twice, since a copy whose outcome is unknown keeps its intent for a while. */
  private void deleteCopies(Site site) {
    if (step == Step.ROLL_BACK) {
      new CopyInspection(site).expectClaimOnBackEnd();
    }
    for (int round = 0; round < 2; round++) {
      site.perform(Step.DELETE_CLONE);
      if (step == Step.ROLL_BACK) {
        // An unfinished one still needs the snapshot, and ends with its claim.
        site.perform(Step.DELETE);
      }
      site.perform(Step.DELETE_SNAPSHOT);
      site.clock.advanceOneMinute();
    }
    new CopyInspection(site).expectOnlyTheSource(step);
  }

  /** Does as a user would: lets go of the volume only when told that it is in use. */
  private void deleteClaim(Site site) {
    Optional<StorageException> failure = site.attempt(Step.DELETE, Interference.NONE);
    if (failure.isPresent()) {
      if (failure.get().kind() != ErrorKind.IN_USE) {
        throw failure.get();
      }
      letGo(site);
      site.perform(Step.DELETE);
    }
  }

  private void letGo(Site site) {
    site.perform(step.concernsOtherNode() ? Step.DETACH : Step.UNMOUNT);
  }

  private <T extends Interference> T rehearse(Function<Site, T> observer) {
    try (Site site = new Site(folder, setup, witness)) {
      Inspection inspection = leadUp(site);
      T observed = observer.apply(site);
      assertThat(site.attempt(step, observed)).as("the undisturbed run").isEmpty();
      inspection.expectDone(step);
      return observed;
    }
  }

  private Inspection leadUp(Site site) {
    Inspection inspection = new Inspection(site);
    for (Step earlier : step.history()) {
      site.perform(earlier);
      if (earlier == Step.PROVISION) {
        inspection.expectDone(earlier);
      }
      if (Step.COPYING.contains(step) && (earlier == Step.PROVISION || earlier == Step.SNAPSHOT)) {
        // After the snapshot, only that has the data.
        site.backEnd.setData(site.claims().volume(Site.CLAIM), earlier == Step.PROVISION);
      }
    }
    return inspection;
  }

  private Report execute(String kind, List<Place> found, Set<Recovery> recoveries) {
    List<Place> places = sample.of(step, found);
    ExecutorService lanes = Executors.newFixedThreadPool(LANES);
    try {
      List<CompletableFuture<List<String>>> outcomes =
          places.stream()
              .map(place -> CompletableFuture.supplyAsync(() -> play(place, recoveries), lanes))
              .toList();
      List<String> failures = outcomes.stream().flatMap(each -> each.join().stream()).toList();
      System.out.printf(
          "%s: %s: %d of %d %s, %d failed%n",
          setup, step, places.size(), found.size(), kind, failures.size());
      return new Report(places.size(), failures);
    } finally {
      lanes.shutdownNow();
    }
  }

  /** A step that has ridden out its fault leaves nothing to recover from in another way. */
  private List<String> play(Place place, Set<Recovery> recoveries) {
    List<String> failures = new ArrayList<>();
    for (Recovery recovery : recoveries) {
      try (Site site = new Site(folder, setup, witness)) {
        Inspection inspection = leadUp(site);
        boolean undone = place.disturbance().strike(site, inspection, recovery);
        recover(site, inspection, recovery);
        if (!undone) {
          break;
        }
      } catch (AssertionError | RuntimeException e) {
        String detail = e instanceof StorageException error ? error.detail().orElse("") : "";
        failures.add(
            "%s; then %s: %s %s"
                .formatted(place.name(), recovery, e, detail)
                .replaceAll("\\s+", " "));
      }
    }
    return failures;
  }
}
