package io.davit.crash;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class KillIT {
  @TestFactory
  List<DynamicTest> aKillAtAnyPointLosesAndLeaksNothing(
      @TempDir(factory = InMemory.class) Path folder) {
    return Sweep.everywhere(folder, Sample.KILLS, Sweep::kills);
  }
}
