package io.davit.core.internal.lifecycle;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Keeps an abandon from deleting data that existed before the intent.
 *
 * <p>Plugins create and abandon by name, and a name can be reused while its old data is kept. So
 * before an intent's first call, the guard checks whether the name is taken, and stores the answer
 * in the intent. An intent of release 0.1.0 has no stored answer, so whatever a later check finds
 * is kept.
 *
 * <p>A name made from a new claim's UID needs no check, which on some back ends is costly.
 *
 * <p>The caller holds the lock on the name.
 */
public final class NameGuard {
  /** A {@link Finding}, its three fields separated by spaces. */
  private static final String CHOICE = "davit.io/name";

  /** What held the name before the intent's first try. */
  public enum Before {
    /** The back end said that nothing did. */
    FREE,
    TAKEN,
    /** The back end cannot tell, and nothing suggests that the name was taken. */
    UNKNOWN,
    /** The look failed, or the runtime refused the request, so no try was made. */
    UNTRIED,
    /** The look before abandoning failed, and nothing shows that there has been a try. */
    UNSEEN
  }

  private record Finding(Before before, String place, String intentId) {
    static Optional<Finding> of(Intent intent) {
      return Optional.ofNullable(intent.choices().get(CHOICE))
          .map(text -> text.split(" "))
          .map(fields -> new Finding(Before.valueOf(fields[0]), fields[1], fields[2]));
    }
  }

  private final Intent intent;
  private final String name;
  private final String place;
  private final HandedOutNames handedOut;
  private final Supplier<Before> backEnd;
  private Optional<Finding> stored;
  private boolean isFirstTry;

  /**
   * Guards one name.
   *
   * @param place a word that differs if the request points elsewhere, where the name may be taken
   * @param backEnd asks the back end, and answers free, taken or unknown
   */
  public NameGuard(
      Intent intent,
      String name,
      String place,
      HandedOutNames handedOut,
      Supplier<Before> backEnd) {
    this.intent = intent;
    this.name = name;
    this.place = place;
    this.handedOut = handedOut;
    this.backEnd = backEnd;
    stored = Finding.of(intent).filter(finding -> finding.place().equals(place));
  }

  /** Returns what the look has found, if there has been one. */
  public static Optional<Before> answerIn(Intent intent) {
    return Finding.of(intent).map(Finding::before);
  }

  /** Returns why abandoning this intent leaves the back end alone, if it does. */
  public static Optional<String> reasonToKeep(Intent intent) {
    return answerIn(intent)
        .flatMap(
            answer ->
                switch (answer) {
                  case TAKEN -> Optional.of("its name may hold data from before this request");
                  case UNSEEN ->
                      Optional.of("its back end could not be asked whether it holds anything");
                  case FREE, UNKNOWN, UNTRIED -> Optional.<String>empty();
                });
  }

  /**
   * Returns the initial choices that force the name check even for a name made from a claim's UID.
   * A claim restored from a backup may already have had a volume of that name.
   */
  public static Map<String, String> forOldClaim() {
    return Map.of(CHOICE, String.join(" ", Before.UNTRIED.name(), "-", "-"));
  }

  /** Returns whether an intent in a catalog or a cluster needs the guard. */
  public static boolean isNeeded(VolumeSpec spec, Intent intent) {
    return !HandedOutNames.isUnique(spec) || Finding.of(intent).isPresent();
  }

  /** Runs a try, and records its result as handed out. */
  public <R> R create(Supplier<R> work) {
    if (stored
        .filter(finding -> finding.before() != Before.UNTRIED && finding.before() != Before.UNSEEN)
        .isEmpty()) {
      isFirstTry = true;
      try {
        store(look());
      } catch (StorageException e) {
        store(Before.UNTRIED);
        throw e;
      }
    }
    noteRival();
    try {
      R result = work.get();
      handedOut.add(name, stored.orElseThrow().intentId());
      return result;
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.ALREADY_EXISTS) {
        learn(Before.TAKEN);
      }
      throw e;
    }
  }

  /** Records what a try has revealed about the name, if the first check was inconclusive. */
  public void learn(Before shown) {
    if (shown != Before.UNKNOWN && stored.orElseThrow().before() == Before.UNKNOWN) {
      store(shown);
    }
  }

  /** Returns whether this very try found the name free, so that nothing has used its volume. */
  public boolean foundFree() {
    return isFirstTry && stored.orElseThrow().before() == Before.FREE;
  }

  /** Records that this try has not reached the back end, which may hold older data by the name. */
  public void withdrawTry() {
    if (isFirstTry) {
      learn(Before.UNTRIED);
    }
  }

  /** Clears the back end, unless the name holds what this intent did not make. */
  public void abandon(Runnable clear) {
    if (answerIn(intent).equals(Optional.of(Before.UNTRIED))) {
      if (handedOut.contains(name)) {
        // What belongs to that volume, such as its key, must stay too.
        store(Before.TAKEN);
      }
      return;
    }
    if (stored.isEmpty()) {
      try {
        store(look());
      } catch (StorageException e) {
        // The name check failed. If the intent holds neither an earlier answer nor a plugin's
        // choice, there is no sign that a try was ever made, so there is nothing to clear.
        if (answerIn(intent).isEmpty()
            && intent.choices().keySet().stream().allMatch(key -> key.startsWith("davit.io/"))) {
          store(Before.UNSEEN);
          return;
        }
        throw e;
      }
    }
    noteRival();
    Before before = stored.orElseThrow().before();
    if (before == Before.FREE || before == Before.UNKNOWN) {
      clear.run();
      handedOut.remove(name);
    }
  }

  /** Marks the name as taken if another intent has handed out its volume since our check. */
  private void noteRival() {
    String own = stored.orElseThrow().intentId();
    if (handedOut.intentOf(name).filter(id -> !id.equals(own)).isPresent()) {
      store(Before.TAKEN);
    }
  }

  private Before look() {
    Before answer = backEnd.get();
    if (answer == Before.FREE) {
      handedOut.remove(name);
    }
    return handedOut.contains(name) ? Before.TAKEN : answer;
  }

  private void store(Before before) {

    String id = stored.map(Finding::intentId).orElseGet(() -> UUID.randomUUID().toString());
    Finding finding = new Finding(before, place, id);
    if (!stored.equals(Optional.of(finding))) {
      intent.remember(CHOICE, String.join(" ", before.name(), place, id));
      stored = Optional.of(finding);
    }
  }
}
