package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Shows that the sweeps find what they are there to find. */
class HarnessIT {
  @TempDir(factory = InMemory.class)
  Path folder;

  @ParameterizedTest
  @CsvSource({
    "UNDOES_ONLY_IN_A_CATCH_BLOCK, PROVISION, after raise .*DELETE.*leaked on the back end",
    "REMOVES_A_FILE_ONLY_IN_A_FINALLY_BLOCK, PROVISION, before raise .*leaked files",
    "PICKS_A_NEW_NAME_EACH_TRY, PROVISION, after raise .*RETRY.*doubled",
    "ADDS_TO_THE_RECORDED_SIZE, EXPAND_UNMOUNTED, after add .*RETRY.*the size on the back end"
  })
  void aKillExposesAPlantedFlaw(FlawedPlugin.Flaw flaw, Step step, String finding) {
    assertThat(sweep(flaw, step).kills().failures())
        .anyMatch(Pattern.compile(finding).asPredicate());
  }

  @ParameterizedTest
  @CsvSource({
    "PICKS_A_NEW_NAME_EACH_TRY, PROVISION, DELETE.*leaked on the back end",
    "ADDS_TO_THE_RECORDED_SIZE, EXPAND_UNMOUNTED, RETRY.*the size on the back end",
    "STARTS_AFRESH_AFTER_AN_ERROR, EXPAND_UNMOUNTED, RETRY.*the data"
  })
  void aLostAnswerExposesAPlantedFlaw(FlawedPlugin.Flaw flaw, Step step, String finding) {
    assertThat(sweep(flaw, step).faults(Set.of(Fault.LOST_ANSWER)).failures())
        .anyMatch(Pattern.compile(finding).asPredicate());
  }

  @ParameterizedTest
  @EnumSource(names = {"PROVISION", "EXPAND_UNMOUNTED"})
  void theSamePluginWithNoFlawPasses(Step step) {
    sweep(FlawedPlugin.Flaw.NONE, step).kills().requireClean();
    sweep(FlawedPlugin.Flaw.NONE, step).faults(Set.of(Fault.LOST_ANSWER)).requireClean();
  }

  private Sweep sweep(FlawedPlugin.Flaw flaw, Step step) {
    Setup setup = new Setup(flaw.name(), home -> new FlawedBackEnd(flaw), Set.of(step));
    return new Sweep(folder, setup, step, Site.Witness.NOBODY, Sample.ALL);
  }
}
