package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedCommitsTest {
  @TempDir Path home;
  private Catalog catalog;
  private SharedCommits commits;
  private final Map<String, Thread> ranOn = new ConcurrentHashMap<>();

  @BeforeEach
  void open() {
    catalog = new Catalog(home);
    commits = new SharedCommits(catalog);
  }

  @AfterEach
  void close() {
    catalog.close();
  }

  @Test
  void workThatWaitsSharesACommitAndIsStoredWhenItsCallReturns() throws Exception {
    List<Future<Boolean>> stored = behindACommit("a", "b", "c");

    for (Future<Boolean> each : stored) {
      assertThat(each.get()).isTrue();
    }
    assertThat(ranOn.get("a")).isSameAs(ranOn.get("b")).isSameAs(ranOn.get("c"));
  }

  @Test
  void workThatFailsStoresNothingAndFailsNoOther() throws Exception {
    List<Future<Boolean>> stored = behindACommit("a", "bad", "c");

    assertThat(stored.get(0).get()).isTrue();
    assertThatThrownBy(stored.get(1)::get).hasMessageContaining("refused");
    assertThat(stored.get(2).get()).isTrue();
    assertThat(isStored("bad")).isFalse();
  }

  @Test
  void workThatFailsAloneIsNotRepeated() {
    AtomicInteger runs = new AtomicInteger();

    assertThatThrownBy(
            () ->
                commits.transaction(
                    () -> {
                      runs.incrementAndGet();
                      return store("bad");
                    }))
        .hasMessage("refused");
    assertThat(runs).hasValue(1);
  }

  /** Queues work while a commit is under way. Each future says if its object was stored in time. */
  private List<Future<Boolean>> behindACommit(String... names) throws Exception {
    CompletableFuture<Boolean> gate = new CompletableFuture<>();
    Future<Boolean> first = startAndAwaitWaiting(() -> commits.transaction(gate::join));
    List<Future<Boolean>> stored = new ArrayList<>();
    for (String name : names) {
      stored.add(startAndAwaitWaiting(() -> isStored(commits.transaction(() -> store(name)))));
    }
    gate.complete(true);
    first.get();
    return stored;
  }

  private static Future<Boolean> startAndAwaitWaiting(Supplier<Boolean> work) {
    FutureTask<Boolean> task = new FutureTask<>(work::get);
    Thread thread = new Thread(task);
    thread.start();
    await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(() -> thread.getState() == Thread.State.WAITING);
    return task;
  }

  private String store(String name) {
    ranOn.put(name, Thread.currentThread());
    catalog.put(Key.storageClass(name), Key.storageClass(name).newObject(), Json.object());
    if (name.equals("bad")) {
      throw ErrorKind.INVALID.error("refused");
    }
    return name;
  }

  /** Looks as another process would, which sees only what is committed. */
  private boolean isStored(String name) {
    try (Catalog other = new Catalog(home)) {
      return other.find(Key.storageClass(name)).isPresent();
    }
  }
}
