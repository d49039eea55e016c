package io.davit.core.internal.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.core.Intent;
import io.davit.core.claims.Claims;
import io.davit.core.internal.lifecycle.FrontEnd.Store;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each failure leads to the same in the embedding API, the catalog and the controller. */
class FailureTableTest {
  @TempDir Path folder;

  /** Returns for each store what the story leaves: volumes, an intent, and calls to abandon. */
  private List<String> outcomes(BiConsumer<Disks, FrontEnd> story) {
    List<String> outcomes = new ArrayList<>();
    for (Store store : Store.values()) {
      Disks disks = new Disks();
      disks.tellsNames = true;
      try (FrontEnd frontEnd = store.open(disks, folder.resolve(store.name()))) {
        story.accept(disks, frontEnd);
        outcomes.add(
            (disks.sizes.isEmpty() ? "" : "volume ")
                + (frontEnd.hasIntent() ? "intent " : "")
                + disks.count("abandon"));
      }
    }
    return outcomes;
  }

  @ParameterizedTest
  @CsvSource({
    "INVALID,1",
    "UNSUPPORTED,1",
    "OUT_OF_RANGE,1",
    "NOT_FOUND,1",
    "ALREADY_EXISTS,1",
    "IN_USE,1",
    "NO_ROOM,1",
    "FAILED,1",
    "DENIED,volume intent 0",
    "BUSY,volume intent 0",
    "UNAVAILABLE,volume intent 0",
    "OUTCOME_UNKNOWN,volume intent 0"
  })
  void aFailedProvision(ErrorKind kind, String outcome) {
    assertThat(
            outcomes(
                (disks, frontEnd) -> {
                  disks.faults.put("provision", kind);
                  frontEnd.ask();
                }))
        .containsOnly(outcome);
  }

  @ParameterizedTest
  @CsvSource({"UNAVAILABLE,1", "OUTCOME_UNKNOWN,intent 1"})
  void aVolumeThatIsNoLongerWanted(ErrorKind kind, String outcome) {
    assertThat(
            outcomes(
                (disks, frontEnd) -> {
                  disks.faults.put("provision", kind);
                  frontEnd.ask();
                  frontEnd.withdraw();
                }))
        .containsOnly(outcome);
  }

  @Test
  void aCleanUpThatFailedIsCompletedBeforeAnotherTry() {
    assertThat(
            outcomes(
                (disks, frontEnd) -> {
                  disks.faults.put("provision", ErrorKind.FAILED);
                  disks.faults.put("abandon", ErrorKind.UNAVAILABLE);
                  frontEnd.ask();
                  disks.faults.remove("abandon");
                  disks.faults.put("provision", ErrorKind.UNAVAILABLE);
                  frontEnd.ask();
                  await().atMost(Duration.ofMinutes(1)).until(() -> disks.count("provision") == 2);
                }))
        .containsOnly("volume intent 2");
  }

  /** The controller's own second look is in its reconciler's test. */
  @ParameterizedTest
  @EnumSource(names = {"EMBEDDING", "CATALOG"})
  void aVolumeThatAppearsAfterTheFirstLookIsRemovedByALaterRun(Store store) {
    Disks disks = new Disks();
    try (FrontEnd frontEnd = store.open(disks, folder)) {
      disks.faults.put("provision", ErrorKind.OUTCOME_UNKNOWN);
      frontEnd.ask();
      Map<String, Long> late = Map.copyOf(disks.sizes);
      frontEnd.withdraw();
      disks.sizes.putAll(late);

      disks.pass(OpenIntent.DOUBT);
      frontEnd.withdraw();

      assertThat(disks.sizes).isEmpty();
      assertThat(frontEnd.hasIntent()).isFalse();
    }
  }

  @Test
  void anyLaterCommandOnTheCatalogTakesTheSecondLookOnce() {
    Disks disks = new Disks();
    try (FrontEnd.OnCatalog frontEnd = new FrontEnd.OnCatalog(Claims.open(disks.runtime(folder)))) {
      disks.faults.put("provision", ErrorKind.OUTCOME_UNKNOWN);
      frontEnd.ask();
      frontEnd.withdraw();
      frontEnd.claims().deleteClass("fast");
      assertThat(disks.count("abandon")).as("while in doubt").isOne();

      disks.pass(OpenIntent.DOUBT);
      disks.faults.put("abandon", ErrorKind.UNAVAILABLE);
      frontEnd.claims().deleteClass("fast");
      frontEnd.claims().deleteClass("fast");

      assertThat(disks.count("abandon")).isEqualTo(2);
      assertThat(frontEnd.hasIntent()).isTrue();
    }
  }

  @Test
  void aTryThatDiesLeavesItsIntentInDoubt() {
    Disks disks = new Disks();
    Map<String, String> stored = new HashMap<>();
    Creation<String> dying =
        new Creation<>() {
          @Override
          public String create(Intent intent) {
            throw new IllegalStateException("killed");
          }

          @Override
          public void abandon(Intent intent) {}
        };
    Supplier<IntentRunner<String>> newProcess =
        () -> new IntentRunner<>(new MapIntent(disks.clock(), stored), dying);

    assertThatThrownBy(() -> newProcess.get().finish()).hasMessage("killed");
    disks.pass(Duration.ofMinutes(3));

    assertThat(newProcess.get().abandon()).isEqualTo(new CleanUp.Repeat(OpenIntent.DOUBT));
    disks.pass(OpenIntent.DOUBT);
    assertThat(newProcess.get().abandon()).isEqualTo(new CleanUp.Removed());
    assertThat(stored).isEmpty();
  }

  private static final class MapIntent extends HomeIntent {
    private final Map<String, String> stored;

    MapIntent(Clock clock, Map<String, String> stored) {
      super(clock);
      this.stored = stored;
    }

    @Override
    public Map<String, String> choices() {
      return stored;
    }

    @Override
    public void remember(String key, String value) {
      stored.put(key, value);
    }

    @Override
    public boolean hasNewName() {
      return true;
    }

    @Override
    public Optional<String> reasonToKeep() {
      return Optional.empty();
    }

    @Override
    public void end() {
      stored.clear();
    }
  }
}
