package io.davit.core.internal.controller;

import static io.davit.core.internal.controller.ControllerFixture.eventually;
import static io.davit.core.internal.controller.ControllerFixture.remains;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkQueueTest {
  private static final Duration LONG = Duration.ofHours(1);

  private final WorkQueue queue =
      new WorkQueue(2, new Timing(LONG, LONG, LONG, LONG, LONG, LONG), new SimpleMeterRegistry());
  private final List<String> runs = new CopyOnWriteArrayList<>();
  private final Semaphore gate = new Semaphore(0);

  /** A key's first word says how its run goes. */
  private final Reconciler reconciler =
      new Reconciler() {
        @Override
        public String name() {
          return "test";
        }

        @Override
        public Requeue reconcile(String key) {
          runs.add(key);
          if (key.startsWith("hang")) {
            gate.acquireUninterruptibly();
          }
          if (key.startsWith("throw")) {
            throw new IllegalStateException("a bug");
          }
          return key.startsWith("fail") ? Requeue.BACK_OFF : Requeue.DONE;
        }
      };

  @AfterEach
  void stop() {
    gate.release(100);
    queue.close();
  }

  @Test
  void aDeadBackEndTakesOnlyItsOwnWorkers() {
    List.of("hang1", "hang2", "hang3").forEach(key -> queue.add(reconciler, key, "dead"));
    queue.add(reconciler, "fine", "alive");
    remains(() -> assertThat(runs).isEmpty());
    queue.start();
    eventually(() -> assertThat(runs).hasSize(3));
    remains(() -> assertThat(runs).containsExactlyInAnyOrder("hang1", "hang2", "fine"));
    gate.release();
    eventually(() -> assertThat(runs).contains("hang3"));
  }

  @Test
  void aKeyRunsOnceAtATimeAndOnceMoreForAllThatCameMeanwhile() {
    queue.start();
    queue.add(reconciler, "hang", "class");
    eventually(() -> assertThat(runs).hasSize(1));
    IntStream.range(0, 50).forEach(i -> queue.add(reconciler, "hang", "class"));
    remains(() -> assertThat(runs).hasSize(1));
    gate.release(100);
    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(runs).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"fail", "throw"})
  void onlyAFreshStartCutsABackOffShort(String key) {
    queue.start();
    queue.add(reconciler, key, "class");
    eventually(() -> assertThat(runs).hasSize(1));
    queue.add(reconciler, key, "class");
    remains(() -> assertThat(runs).hasSize(1));
    queue.addWithoutBackOff(reconciler, key, "class");
    eventually(() -> assertThat(runs).hasSize(2));
  }
}
