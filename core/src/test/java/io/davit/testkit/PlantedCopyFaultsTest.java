package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.davit.core.DavitBuilder;
import io.davit.core.ShelfPlugin.Flaw;
import io.davit.core.ShelfPlugin.Shelf;
import io.davit.core.VolumeSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The contract finds wrong copies by their bytes alone: this plugin lists nothing. */
class PlantedCopyFaultsTest {
  abstract static class Contract extends PluginContract {
    final Shelf shelf;

    Contract(Flaw flaw) {
      shelf = new Shelf(flaw);
    }

    @Override
    protected void configure(DavitBuilder builder) {
      shelf.install(builder).privileged(false);
    }

    @Override
    protected VolumeSpec.Builder spec(String name) {
      return VolumeSpec.builder(name, "shelf").size("1Mi");
    }

    @Override
    protected Optional<FakeNode> fakeNode() {
      return Optional.empty();
    }
  }

  @Nested
  class SoundButSlow extends Contract {
    SoundButSlow() {
      super(Flaw.NONE);
      shelf.triesInProgress.set(1);
    }
  }

  static Stream<Arguments> aFlawFailsTheContract() {
    ThrowingConsumer<PluginContract> moment =
        PluginContract::aSnapshotKeepsItsMomentAndOutlivesItsSource;
    ThrowingConsumer<PluginContract> clone = PluginContract::aCloneIsWholeAndIndependent;
    ThrowingConsumer<PluginContract> delete = PluginContract::deletingASnapshotLeavesEverythingElse;
    ThrowingConsumer<PluginContract> lost = PluginContract::aLostSourceNeverGivesAnEmptyVolume;
    ThrowingConsumer<PluginContract> handle =
        PluginContract::aSnapshotIsFoundByItsHandleAndAVolumeIsNot;
    ThrowingConsumer<PluginContract> abandon =
        PluginContract::anUnfinishedSnapshotIsFoundAgainOrAbandoned;
    return Stream.of(
        arguments(Flaw.RESTORES_NOTHING, moment, "the data of a restored volume"),
        arguments(Flaw.RESTORES_THE_LIVE_SOURCE, delete, "does not hold"),
        arguments(Flaw.COPIES_LOSE_TIMES, moment, "a file's time"),
        arguments(Flaw.SNAPSHOTS_GO_WITH_THEIR_SOURCE, moment, "is gone"),
        arguments(Flaw.CLONE_SHARES_ITS_SOURCE, clone, "a clone whose source has changed"),
        arguments(Flaw.LOST_SOURCE_GIVES_AN_EMPTY_VOLUME, lost, "a copy of a deleted volume"),
        arguments(Flaw.DELETE_SNAPSHOT_DOES_NOTHING, delete, "a copy of a deleted snapshot"),
        arguments(Flaw.DELETE_SNAPSHOT_TAKES_ANY_HANDLE, handle, "deleted as a snapshot's"),
        arguments(Flaw.ABANDON_SNAPSHOT_DOES_NOTHING, abandon, "a copy of an abandoned snapshot"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource
  void aFlawFailsTheContract(
      Flaw flaw, ThrowingConsumer<PluginContract> test, String message, @TempDir Path folder)
      throws IOException {
    PluginContract contract = new Contract(flaw) {};
    contract.makeScratchFolder(folder);
    try {
      assertThatThrownBy(() -> test.accept(contract)).hasMessageContaining(message);
    } finally {
      contract.nothingIsLeftBehind();
    }
  }
}
