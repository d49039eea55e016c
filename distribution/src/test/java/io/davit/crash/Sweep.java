package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.DynamicTest;

/**
 * Disturbs one step of one mode in every possible place. An undisturbed rehearsal finds the places.
 * Each then gets two runs from scratch: one repeats the step, and one deletes the claim instead.
 */
record Sweep(Path folder, Setup setup, Step step, Site.Witness witness) {
  /** Each needs a copy of the plugin's classes, and many of Azure's fill the JVM's code cache. */
  private static final int LANES = 3;

  private static final int FAILURES_SHOWN = 8;

  private enum Recovery {
    RETRY,
    DELETE,
    /** Unmounts after a mount, or detaches after an attach. */
    UNDO
  }

  /** The number of runs, and a paragraph on each one that ended badly. */
  record Report(int runs, List<String> failures) {
    void requireClean() {
      assertThat(runs).as("runs").isPositive();
      if (!failures.isEmpty()) {
        throw new AssertionError(
            "%d of %d runs failed:\n%s"
                .formatted(
                    failures.size(),
                    runs,
                    failures.stream().limit(FAILURES_SHOWN).collect(Collectors.joining("\n"))));
      }
    }
  }

  private record Run(String name, BiConsumer<Site, Inspection> course) {}

  /**
   * Returns a test for each step of each mode. The modes run side by side from now on, so that one
   * uses the processors while another waits out a back end's pauses.
   */
  static List<DynamicTest> everywhere(Path folder, Function<Sweep, Report> kind) {
    List<DynamicTest> tests = new ArrayList<>();
    for (Setup setup : Setup.chosen().toList()) {
      ExecutorService thread = Executors.newSingleThreadExecutor();
      for (Step step : setup.steps()) {
        if (Setup.matchesChoice("crash.step", step.name())) {
          Future<Report> report =
              thread.submit(() -> kind.apply(new Sweep(folder, setup, step, Site.Witness.NOBODY)));
          tests.add(
              DynamicTest.dynamicTest(setup + ": " + step, () -> report.get().requireClean()));
        }
      }
      thread.shutdown();
    }
    return tests;
  }

  Report kills() {
    Map<Integer, String> points = rehearse(site -> new KillPoints(site.folder)).byNumber();
    List<Run> runs = new ArrayList<>();
    for (int point : points.keySet()) {
      for (Recovery recovery :
          EnumSet.range(
              Recovery.RETRY, step.undone().isPresent() ? Recovery.UNDO : Recovery.DELETE)) {
        runs.add(
            new Run(
                "killed at point %d, %s; then %s".formatted(point, points.get(point), recovery),
                (site, inspection) -> {
                  assertThat(site.kill(step, point)).as("the point was reached").isTrue();
                  recover(site, inspection, recovery);
                }));
      }
    }
    return execute("kills", runs);
  }

  Report faults(Set<Fault> faults) {
    return faults(faults, List.of(Recovery.RETRY, Recovery.DELETE));
  }

  Report faultsThenRetry(Set<Fault> faults) {
    return faults(faults, List.of(Recovery.RETRY));
  }

  private Report faults(Set<Fault> faults, List<Recovery> recoveries) {
    List<Effect<?>> effects = rehearse(site -> Mishap.never()).effects();
    List<Run> runs = new ArrayList<>();
    for (int i = 0; i < effects.size(); i++) {
      int victim = i;
      for (Fault fault :
          faults.stream().filter(effects.get(victim).failures()::containsKey).toList()) {
        for (Recovery recovery : recoveries) {
          runs.add(
              new Run(
                  "%s at effect %d, %s; then %s"
                      .formatted(fault, victim, effects.get(victim).label(), recovery),
                  (site, inspection) ->
                      survive(site, inspection, new Mishap(fault, victim), recovery)));
        }
      }
    }
    return execute("faults", runs);
  }

  /**
   * A retry stays in the runtime, as a controller's does, and so meets what the fault has cached.
   */
  private void survive(Site site, Inspection inspection, Mishap mishap, Recovery recovery) {
    Optional<StorageException> failure = site.attempt(step, mishap);
    assertThat(mishap.hasStruck()).as("the effect was reached").isTrue();
    if (site.told.stream().anyMatch(line -> line.contains("mounted, but could not be grown"))) {
      // The user has been told, and the next mount must make it good.
      site.perform(Step.UNMOUNT);
      site.perform(step);
    }
    failure.ifPresentOrElse(
        error ->
            assertThat(error.getMessage() + error.detail().orElse(""))
                .as("an error that the plugin has explained")
                .doesNotContainPattern("plugin \\S+ threw"),
        () -> inspection.expectDone(step));
    if (recovery == Recovery.DELETE) {
      site.restart();
    }
    recover(site, inspection, recovery);
  }

  private void recover(Site site, Inspection inspection, Recovery recovery) {
    if (recovery == Recovery.RETRY) {
      site.perform(step);
      inspection.expectDone(step);
    } else if (recovery == Recovery.UNDO) {
      letGo(site);
      inspection.expectDone(step.undone().orElseThrow());
    }
    deleteClaim(site);
    inspection.expectDone(Step.DELETE);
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
    }
    return inspection;
  }

  private Report execute(String kind, List<Run> runs) {
    long began = System.nanoTime();
    ExecutorService lanes = Executors.newFixedThreadPool(LANES);
    try {
      List<CompletableFuture<Optional<String>>> outcomes =
          runs.stream().map(run -> CompletableFuture.supplyAsync(() -> play(run), lanes)).toList();
      List<String> failures = outcomes.stream().flatMap(each -> each.join().stream()).toList();
      System.out.printf(
          "%s: %s: %d %s, %d failed, %d ms%n",
          setup, step, runs.size(), kind, failures.size(), (System.nanoTime() - began) / 1_000_000);
      return new Report(runs.size(), failures);
    } finally {
      lanes.shutdownNow();
    }
  }

  private Optional<String> play(Run run) {
    try (Site site = new Site(folder, setup, witness)) {
      run.course().accept(site, leadUp(site));
      return Optional.empty();
    } catch (AssertionError | RuntimeException e) {
      String detail = e instanceof StorageException error ? error.detail().orElse("") : "";
      return Optional.of((run.name() + ": " + e + " " + detail).replaceAll("\\s+", " "));
    }
  }
}
