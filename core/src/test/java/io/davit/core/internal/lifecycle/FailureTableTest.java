package io.davit.core.internal.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.core.internal.lifecycle.FrontEnd.Store;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each failure leads to, in the embedding API, the catalog and the controller. */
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
    "INVALID,volume 0,1,1",
    "UNSUPPORTED,volume 0,1,1",
    "OUT_OF_RANGE,volume 0,1,1",
    "NOT_FOUND,volume 0,1,1",
    "ALREADY_EXISTS,volume 0,volume 0,1",
    "IN_USE,volume 0,1,1",
    "NO_ROOM,volume 0,1,1",
    "FAILED,volume 0,1,1",
    "DENIED,volume 0,1,volume intent 0",
    "BUSY,volume 0,volume intent 0,volume intent 0",
    "UNAVAILABLE,volume 0,volume intent 0,volume intent 0",
    "OUTCOME_UNKNOWN,volume 0,volume intent 0,volume intent 0"
  })
  void aFailedProvision(ErrorKind kind, String embedding, String catalog, String controller) {
    assertThat(
            outcomes(
                (disks, frontEnd) -> {
                  disks.faults.put("provision", kind);
                  frontEnd.ask();
                }))
        .containsExactly(embedding, catalog, controller);
  }

  @ParameterizedTest
  @CsvSource({"UNAVAILABLE,1,1,1", "OUTCOME_UNKNOWN,1,1,intent 1"})
  void aVolumeThatIsNoLongerWanted(
      ErrorKind kind, String embedding, String catalog, String controller) {
    assertThat(
            outcomes(
                (disks, frontEnd) -> {
                  disks.faults.put("provision", kind);
                  frontEnd.ask();
                  frontEnd.withdraw();
                }))
        .containsExactly(embedding, catalog, controller);
  }

  @Test
  void anotherTryAfterACleanUpThatFailed() {
    assertThat(
            outcomes(
                (disks, frontEnd) -> {
                  disks.faults.put("provision", ErrorKind.FAILED);
                  disks.faults.put("abandon", ErrorKind.UNAVAILABLE);
                  frontEnd.ask();
                  disks.faults.remove("abandon");
                  disks.faults.put("provision", ErrorKind.UNAVAILABLE);
                  frontEnd.ask();
                  org.awaitility.Awaitility.await().until(() -> disks.count("provision") == 2);
                }))
        .containsExactly("volume 0", "volume intent 1", "volume intent 2");
  }
}
