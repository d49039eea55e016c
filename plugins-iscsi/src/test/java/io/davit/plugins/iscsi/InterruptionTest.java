package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.CommandResult;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeDisk;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Stops a volume's life after each command and each step on the target host, and goes on. */
class InterruptionTest extends SimulatedCase {
  private static final Set<String> READING =
      Set.of(
          "survey",
          "space",
          "copy_survey",
          "copy_lock",
          "lock",
          "expect",
          "show",
          "sessions",
          "cat",
          "blockdev",
          "blkid",
          "cmp",
          "stat",
          "tgt_use",
          "lio_load");

  private int effectsLeft;
  private boolean stopped;

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aRetryFinishesTheWorkAndNothingIsLeft(String target) {
    Davit davit = interruptible();
    VolumeSpec spec = specWithChap("data", target).build();
    int point = 0;
    do {
      effectsLeft = ++point;
      Volume volume = retried(() -> davit.provision(spec));
      FakeDisk disk = san.host().content(List.copyOf(san.host().imageSizes().keySet()).get(0));
      retry(() -> davit.expand(volume, 128 * Sizes.MIB));
      retry(() -> davit.mount(volume, at("data")));
      assertThat(disk.timesFormatted()).as("point %d", point).isOne();
      assertThat(disk.fileSystemBytes()).as("point %d", point).isEqualTo(128 * Sizes.MIB);
      retry(() -> davit.unmount(at("data")));
      retry(() -> davit.delete(volume));
      assertThat(san.leftovers()).as("point %d", point).isEmpty();
    } while (effectsLeft <= 0);
    assertThat(point).isGreaterThan(30);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void abandoningAnUnfinishedVolumeLeavesNothing(String target) {
    Davit davit = interruptible();
    VolumeSpec spec = specWithChap("data", target).build();
    abandonAtEachPoint(
        intent -> davit.provision(spec, intent), intent -> davit.abandon(spec, intent));
  }

  @ParameterizedTest
  @CsvSource({"lio,true", "tgt,false"})
  void aRetryFinishesACopyAndNothingIsLeft(String target, boolean reflinks) {
    Davit davit = interruptible();
    Volume source = sourceIn(davit, target, reflinks);
    Set<String> before = san.leftovers();
    int point = 0;
    do {
      effectsLeft = ++point;
      Snapshot snapshot = retried(() -> davit.snapshots().take(source, "monday"));
      for (VolumeSpec.Builder spec :
          List.of(
              spec("restored", target).fromSnapshot(snapshot),
              spec("cloned", target).fromVolume(source))) {
        Volume copy = retried(() -> davit.provision(spec.build()));
        assertThat(diskOf(copy).fileSystemBytes()).as("point %d", point).isEqualTo(64 * Sizes.MIB);
        retry(() -> davit.delete(copy));
      }
      retry(() -> davit.snapshots().delete(snapshot));
      assertThat(san.leftovers()).as("point %d", point).isEqualTo(before);
    } while (effectsLeft <= 0);
    assertThat(point).isGreaterThan(30);
  }

  @ParameterizedTest
  @CsvSource({"lio,true", "tgt,false"})
  void abandoningAnUnfinishedCopyLeavesNothing(String target, boolean reflinks) {
    Davit davit = interruptible();
    Volume source = sourceIn(davit, target, reflinks);
    Snapshot snapshot = davit.snapshots().take(source, "monday");

    abandonAtEachPoint(
        intent -> davit.snapshots().take(source, "snapshot-1", intent),
        intent -> davit.snapshots().abandon(source, "snapshot-1", intent));
    for (VolumeSpec spec :
        List.of(
            spec("restored", target).fromSnapshot(snapshot).build(),
            spec("cloned", target).fromVolume(source).build())) {
      abandonAtEachPoint(
          intent -> davit.provision(spec, intent), intent -> davit.abandon(spec, intent));
    }
  }

  private void abandonAtEachPoint(Consumer<Intent> create, Consumer<Intent> abandon) {
    Set<String> before = san.leftovers();
    int point = 0;
    do {
      effectsLeft = ++point;
      Intent intent = Intent.inMemory();
      try {
        create.accept(intent);
        return;
      } catch (StorageException e) {
        assertThat(stopped).as(e.getMessage()).isTrue();
        stopped = false;
      } finally {
        effectsLeft = 0;
        abandon.accept(intent);
        assertThat(san.leftovers()).as("point %d", point).isEqualTo(before);
      }
    } while (point < 100);
    throw new AssertionError("the work never ended");
  }

  private Volume sourceIn(Davit davit, String target, boolean reflinks) {
    san.host().copies().setReflinks(reflinks);
    san.host().copies().setLooksNeeded(1);
    return formatted(davit, spec("data", target));
  }

  private Davit interruptible() {
    san.host().afterStep(this::count);
    return runtime(
        node,
        "home",
        intercept(
            (command, real) -> {
              failIfStopped();
              CommandResult result = real.run(command);
              if (!command.arguments().contains("steps")) {
                count(command.arguments());
              }
              return result;
            }));
  }

  private void count(List<String> words) {
    if (Collections.disjoint(words, READING) && --effectsLeft == 0) {
      stopped = true;
    }
    failIfStopped();
  }

  /** Once stopped, not even the cleaning up gets through, as after a crash. */
  private void failIfStopped() {
    if (stopped) {
      throw ErrorKind.OUTCOME_UNKNOWN.error("stopped");
    }
  }

  private void retry(Runnable work) {
    retried(
        () -> {
          work.run();
          return true;
        });
  }

  private <T> T retried(Supplier<T> work) {
    try {
      T result = work.get();
      if (!stopped) {
        return result;
      }
    } catch (StorageException e) {
      assertThat(stopped).as(e.getMessage()).isTrue();
    }
    stopped = false;
    return work.get();
  }
}
