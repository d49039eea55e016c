package io.davit.crash;

import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class FaultIT {
  @TestFactory
  List<DynamicTest> aFaultInAnyEffectLosesAndLeaksNothing(
      @TempDir(factory = InMemory.class) Path folder) {
    // An echo is an error like any other, but for the secrets in it: see CanaryIT.
    Set<Fault> faults = EnumSet.complementOf(EnumSet.of(Fault.ECHO));
    return Sweep.everywhere(folder, Sample.FAULTS, sweep -> sweep.faults(faults));
  }
}
