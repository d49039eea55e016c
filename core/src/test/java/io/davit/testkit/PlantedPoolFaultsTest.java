package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.volumes.ThinPool;
import io.davit.core.internal.volumes.ThinPool.Flaw;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The contract finds a plugin whose figures would let a pool pass its limit, or waste its room. */
class PlantedPoolFaultsTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "NONE,",
    "PROMISES_NOTHING, the promised bytes after a provision",
    "NAMES_NO_POOL_FOR_A_NEW_VOLUME, Expecting code to raise a throwable",
    "NAMES_NO_POOL_FOR_GROWTH, Expecting code to raise a throwable",
    "COUNTS_THE_GROWING_VOLUME, has no room"
  })
  void onlyAFaultFailsTheContract(Flaw flaw, String message, @TempDir Path folder)
      throws IOException {
    ThinPool.BackEnd backEnd = new ThinPool.BackEnd();
    backEnd.flaw = flaw;
    PluginContract contract =
        new PluginContract() {
          @Override
          protected void configure(DavitBuilder builder) {
            backEnd.install(builder);
          }

          @Override
          protected VolumeSpec.Builder spec(String name) {
            return VolumeSpec.builder(name, "thin").size("1Mi");
          }
        };
    contract.makeScratchFolder(folder);
    try {
      var outcome =
          assertThatCode(
              () -> {
                contract.aPoolCountsWhatItHasPromised();
                contract.overcommitIsNeverPassed();
              });
      if (flaw == Flaw.NONE) {
        outcome.doesNotThrowAnyException();
      } else {
        outcome.hasMessageContaining(message);
      }
    } finally {
      contract.nothingIsLeftBehind();
    }
  }
}
