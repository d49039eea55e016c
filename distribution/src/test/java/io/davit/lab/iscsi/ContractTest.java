package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.davit.lab.support.GuestJvm;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** The contract suite mounts where it runs, so JUnit is started again inside the guest. */
class ContractTest extends LabCase {
  @Test
  void theBuiltJarKeepsTheContractWithRawVolumesOnTgt() {
    runInGuest(GuestContract.RawOnTgt.class);
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "LAB_FULL", matches = "1")
  void theBuiltJarKeepsTheContractWithFilesOnLio() {
    runInGuest(GuestContract.FilesOnLio.class);
  }

  private static void runInGuest(Class<?> contract) {
    boolean withCopies = FULL;
    GuestJvm.run(() -> requirePass(contract, withCopies));
  }

  private static void requirePass(Class<?> contract, boolean withCopies) {
    // The tests of copies mount dozens of times, which is slow in the guest.
    PostDiscoveryFilter chosen =
        test ->
            FilterResult.includedIf(
                withCopies
                    || !test.getDisplayName().matches(".*(Snapshot|Clone|Copy|LostSource).*"));
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create(
            LauncherConfig.builder()
                .enableTestEngineAutoRegistration(false)
                .enableTestExecutionListenerAutoRegistration(false)
                .addTestEngines(new JupiterTestEngine())
                .build())
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(contract))
                .filters(chosen)
                .build(),
            listener);

    TestExecutionSummary summary = listener.getSummary();
    StringWriter failures = new StringWriter();
    summary.printFailuresTo(new PrintWriter(failures), 40);
    assertThat(summary.getTotalFailureCount()).as("failures%s", failures).isZero();
    assertThat(summary.getTestsSucceededCount())
        .isPositive()
        .isEqualTo(summary.getTestsFoundCount());
  }
}
