package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.calls.CallWatcher;
import io.davit.core.internal.controller.BackEndQueue.Run;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The scheduler in simulated time, where each run is one call and a failed one is queued again. */
class FairSchedulerTest {
  private static final int DEADLINE = 300;
  private static final int HANGS = Integer.MAX_VALUE;

  private final Map<String, Integer> secondsPerCall = new HashMap<>();
  private final List<SimulatedCall> calls = new ArrayList<>();
  private final List<Work> done = new ArrayList<>();
  private int now;
  private FairScheduler<Work> scheduler = scheduler(16);
  private int secondsToHeedAnInterrupt;
  private int cuts;
  private long mostRunning;
  private long mostThreads;

  private record Work(String backEnd, boolean urgent) {}

  private final class SimulatedCall implements CallWatcher.Call {
    final Run<Work> run;
    final int began = now;
    final int seconds;
    boolean cut;
    int returnedAt = -1;
    boolean failed;

    SimulatedCall(Run<Work> run) {
      this.run = run;
      seconds = run.work().urgent() ? 1 : secondsPerCall.get(run.work().backEnd());
    }

    @Override
    public boolean asksBackEnd() {
      return true;
    }

    @Override
    public void cutShort() {
      cut = true;
      cuts++;
    }

    @Override
    public boolean lingers() {
      return failed && now - returnedAt < secondsToHeedAnInterrupt;
    }

    boolean isRunning() {
      return returnedAt < 0;
    }

    boolean endIfDue() {
      Work work = run.work();
      boolean answered = now - began >= seconds;
      if (!isRunning() || !(answered || cut || now - began >= DEADLINE)) {
        return false;
      }
      returnedAt = now;
      failed = !answered;
      run.callReturned(answered);
      run.end();
      if (answered) {
        done.add(work);
      } else {
        scheduler.add(work.backEnd(), work, work.urgent());
      }
      return true;
    }
  }

  @AfterEach
  void theBoundsHeldThroughout() {
    assertThat(mostThreads).isLessThanOrEqualTo(Math.max(120, 2 * mostRunning));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 16, 100})
  void aBackEndAloneGetsAllItsWorkersAtOnceHoweverSlowItIs(int workers) {
    scheduler = scheduler(workers);
    queue("slow", 3 * workers, 60);
    pass(1);
    assertThat(mostRunning).isEqualTo(workers);
    pass(180);
    assertThat(done).hasSize(3 * workers);
    assertThat(mostRunning).isEqualTo(workers);
    assertThat(cuts).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "20, 1, 0",
    "20, 100, 0",
    "20, 1, 30",
    "100, 1, 0",
    "100, 20, 30",
    "100, 400, 30",
    "300, 1, 0",
    "300, 40, 0",
    "20, 3600, 100000"
  })
  void aNewHealthyBackEndGetsThroughACrowdThatHungFirst(int crowd, int headStart, int lingering) {
    secondsToHeedAnInterrupt = lingering;
    queueHanging(crowd, HANGS);
    pass(headStart);
    queue("healthy", 20, 1);
    pass(lingering == 0 ? 15 : 30);
    assertThat(done).hasSize(20);
    assertThat(mostRunning).isLessThanOrEqualTo(48);
  }

  @Test
  void backEndsThatAnsweredUntilJustNowGiveWayToo() {
    queueHanging(100, 1);
    pass(10);
    secondsPerCall.replaceAll((name, seconds) -> HANGS);
    pass(1);
    queue("healthy", 20, 1);
    pass(40);
    assertThat(doneFor("healthy")).isEqualTo(20);
    assertThat(mostRunning).isEqualTo(48);
  }

  @Test
  void busyBackEndsShareEvenlyAndNoCallIsCutShort() {
    for (int i = 0; i < 6; i++) {
      queue("busy" + i, 1000, 2);
      pass(1);
    }
    pass(4);
    done.clear();
    pass(100);
    assertThat(secondsPerCall.keySet())
        .allSatisfy(name -> assertThat(doneFor(name)).isBetween(390L, 410L));
    assertThat(cuts).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {20, 60})
  void aSlowBackEndFinishesAmongHangingOnes(int crowd) {
    queueHanging(crowd, HANGS);
    pass(10);
    queue("slow", 3, 120);
    passUntilDone(3);
  }

  @ParameterizedTest
  @CsvSource({"3, 60", "40, 120", "100, 60"})
  void manySlowBackEndsDoNotCutEachOtherShortForEver(int backEnds, int seconds) {
    for (int i = 0; i < backEnds; i++) {
      queue("slow" + i, 4, seconds);
    }
    passUntilDone(4 * backEnds);
  }

  @Test
  void aBackEndThatRecoversIsNoticedWhileTheOthersStillHang() {
    queueHanging(20, HANGS);
    pass(100);
    secondsPerCall.put("hanging7", 1);
    pass(60);
    assertThat(doneFor("hanging7")).as("all but the calls that hung before").isGreaterThan(12);
  }

  @Test
  void urgentWorkIsTriedAtOnceEvenOnAStalledBackEnd() {
    queue("mostly healthy", 1, HANGS);
    queueHanging(20, HANGS);
    pass(10);
    scheduler.add("mostly healthy", new Work("mostly healthy", true), true);
    pass(3);
    assertThat(done).containsExactly(new Work("mostly healthy", true));
  }

  @Test
  void urgentWorkGoesAheadOfItsOwnAndOtherBackEndsWork() {
    for (int i = 0; i < 100; i++) {
      queue("busy" + i, 100, 1);
    }
    pass(10);
    scheduler.add("busy50", new Work("busy50", true), true);
    pass(2);
    assertThat(done).contains(new Work("busy50", true));
  }

  private FairScheduler<Work> scheduler(int workers) {
    return new FairScheduler<>(
        workers, Timing.standard(Duration.ofSeconds(15)), () -> now * 1_000_000_000L);
  }

  private void queueHanging(int backEnds, int seconds) {
    for (int i = 0; i < backEnds; i++) {
      queue("hanging" + i, 16, seconds);
      settle();
    }
  }

  private void queue(String backEnd, int count, int seconds) {
    secondsPerCall.put(backEnd, seconds);
    for (int i = 0; i < count; i++) {
      scheduler.add(backEnd, new Work(backEnd, false), false);
    }
  }

  private long doneFor(String backEnd) {
    return done.stream().filter(work -> work.backEnd().equals(backEnd)).count();
  }

  private void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      settle();
      now++;
    }
    settle();
  }

  private void passUntilDone(int count) {
    while (done.size() < count && now < 4 * 3600) {
      pass(60);
    }
    assertThat(done.size()).as("done after %d s and %d cuts", now, cuts).isEqualTo(count);
  }

  private void settle() {
    do {
      for (Optional<Run<Work>> run = scheduler.next(); run.isPresent(); run = scheduler.next()) {
        SimulatedCall call = new SimulatedCall(run.get());
        calls.add(call);
        run.get().callBegan(call);
      }
      calls.removeIf(call -> !call.isRunning() && !call.lingers());
      long running = calls.stream().filter(SimulatedCall::isRunning).count();
      mostRunning = Math.max(mostRunning, running);
      mostThreads = Math.max(mostThreads, running + calls.size());
      scheduler.makeRoom();
    } while (calls.stream().anyMatch(SimulatedCall::endIfDue));
  }
}
