package io.davit.lab.careless;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.StorageException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** What the actions of one seed share: the dice, the model, the real home and the steps so far. */
final class Play {
  final Model model = new Model();
  final List<String> history = new ArrayList<>();
  final Site site;
  final Coverage coverage;
  private final Random random;
  private boolean done;

  Play(long seed, Site site, Coverage coverage) {
    this.site = site;
    this.coverage = coverage;
    random = new Random(seed);
  }

  /** Runs an action, and returns whether it took a step that was not refused. */
  boolean take(Step step) {
    done = false;
    step.takeIn(this);
    return done;
  }

  /** Gives Davit a command, holds it to the prediction, and returns whether it was done. */
  boolean attempt(String what, Prediction prediction, Runnable command) {
    history.add(what);
    List<String> before = site.objects();
    try {
      command.run();
    } catch (StorageException error) {
      Obstacle obstacle =
          prediction
              .explain(error)
              .orElseThrow(
                  () ->
                      new AssertionError(
                          "expected %s, but got %s: %s"
                              .formatted(prediction, error.kind(), error.getMessage()),
                          error));
      history.set(history.size() - 1, what + ": refused, " + obstacle);
      coverage.add(obstacle);
      // The checks that follow every step see to the data and the targets.
      assertThat(site.objects()).as("the catalog after a refusal").hasSameElementsAs(before);
      return false;
    }
    if (!prediction.allowsSuccess()) {
      throw new AssertionError("expected " + prediction + ", but it was done");
    }
    done = true;
    return true;
  }

  /** Takes a step that nothing may refuse. */
  void byHand(String what, Runnable work) {
    attempt(what, new Prediction(), work);
  }

  int roll(int sides) {
    return random.nextInt(sides);
  }

  boolean oneIn(int sides) {
    return roll(sides) == 0;
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(roll(choices.size()));
  }

  <T> Optional<T> anyOf(Collection<T> choices) {
    return choices.isEmpty() ? Optional.empty() : Optional.of(oneOf(List.copyOf(choices)));
  }

  /** Chooses among the favourites half of the time, so that rare states get their share. */
  <T> Optional<T> anyOf(Collection<T> favourites, Collection<T> all) {
    return anyOf(!favourites.isEmpty() && oneIn(2) ? favourites : all);
  }
}
