package io.davit.core.internal.volumes;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.davit.api.ErrorKind;
import io.davit.api.ProvisionResult;
import io.davit.api.SecretData;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AsyncTest extends EmbeddingFixture {
  private static final int THREADS = 32;

  /** Takes all of the scripted plugin's threads with work that ends at an interrupt. */
  private List<CompletableFuture<Volume>> fillThreads() {
    script.provision =
        request -> {
          entered.add(request.name());
          while (release.getCount() > 0) {
            request.pause(Duration.ofMillis(20));
          }
          return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes()).build();
        };
    List<CompletableFuture<Volume>> running = provision("running", THREADS);
    await(() -> entered.size() == THREADS);
    return running;
  }

  private List<CompletableFuture<Volume>> provision(String prefix, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> davit.async().provision(scripted(prefix + i)))
        .toList();
  }

  private static long newThreads(Set<Thread> before) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !before.contains(thread) && thread.getName().startsWith("davit-async"))
        .count();
  }

  @Test
  void aVolumesWholeLifeRunsInTheBackground() {
    Volume volume = davit.async().provision(spec("a", "growing")).join();
    davit.async().mount(volume, target).join();
    assertThat(davit.async().grow(volume, 2 * Sizes.GIB).join().sizeBytes())
        .isEqualTo(backEnd.disk.fileSystemBytes())
        .isEqualTo(2 * Sizes.GIB);
    davit.async().abandon(spec("a", "growing")).join();
    assertFailsLater(ErrorKind.IN_USE, davit.async().delete(volume));
    assertThat(davit.async().unmount(target).join().wasMounted()).isTrue();
    davit.async().delete(volume).join();

    assertThat(backEnd.size).hasValue(0);
    assertFailsLater(ErrorKind.UNAVAILABLE, davit.async().provision(spec("a", "missing")));
  }

  @Test
  void aViewsSettingsReachTheCall() {
    script.provision =
        request -> {
          request.notice(
              request.secret().isPresent() + " " + (request.remaining().toMinutes() > 30));
          return ProvisionResult.builder("v1:a", request.sizeBytes()).build();
        };
    List<String> notices = new CopyOnWriteArrayList<>();

    davit
        .withTimeout(Duration.ofHours(1))
        .withSecret(SecretData.ofText(Map.of("key", "hunter2")))
        .withNotices(notices::add)
        .async()
        .submit("scripted", view -> view.provision(scripted("a")))
        .join();

    assertThat(notices).containsExactly("true true");
  }

  @Test
  void cancellingInterruptsTheWorkWhichKeepsItsLockUntilItEnds() {
    AtomicBoolean interrupted = new AtomicBoolean();
    script.provision =
        request -> {
          entered.add(request.name());
          try {
            release.await();
          } catch (InterruptedException e) {
            interrupted.set(true);
            Uninterruptibles.awaitUninterruptibly(release);
          }
          return ProvisionResult.builder("v1:a", request.sizeBytes()).build();
        };
    CompletableFuture<Volume> first = davit.async().provision(scripted("a"));
    await(() -> !entered.isEmpty());

    assertThat(first.cancel(true)).isTrue();

    await(() -> interrupted.get() && !ended.isEmpty());
    assertThat(first).isCancelled();
    assertThat(ended.get(0).error().orElseThrow().kind()).isEqualTo(ErrorKind.OUTCOME_UNKNOWN);
    assertFailsLater(ErrorKind.BUSY, davit.withTimeout(BRIEFLY).async().provision(scripted("a")));
    assertThat(entered).hasSize(1);

    release.countDown();
    assertThat(davit.provision(scripted("a")))
        .isEqualTo(davit.provisioned().find("a").orElseThrow().volume());
  }

  @Test
  void queuedCallsTakeNoThreadKeepTheirDeadlineAndDelayNoOtherPlugin() {
    fillThreads();
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    List<CompletableFuture<Volume>> queued = provision("queued", 20);
    davit.async().provision(scripted("cancelled")).cancel(true);

    assertFailsLater(ErrorKind.BUSY, davit.withTimeout(BRIEFLY).async().provision(scripted("late")))
        .hasMessageContaining("never began");
    assertThat(newThreads(before)).as("the timer").isEqualTo(1);
    assertThat(davit.async().provision(spec("other", "growing")).join().name()).isEqualTo("other");

    release.countDown();
    queued.forEach(CompletableFuture::join);
    assertThat(entered).hasSize(THREADS + 20).doesNotContain("cancelled", "late");
  }

  @Test
  void closingCompletesEveryFutureAndEndsTheThreads() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    List<CompletableFuture<Volume>> running = fillThreads();
    CompletableFuture<Volume> queued = davit.async().provision(scripted("queued"));

    davit.close();

    running.forEach(future -> assertFailsLater(ErrorKind.OUTCOME_UNKNOWN, future));
    assertFailsLater(ErrorKind.UNAVAILABLE, queued).hasMessageContaining("closed");
    assertFailsLater(ErrorKind.UNAVAILABLE, davit.async().unmount(target));
    await(() -> newThreads(before) == 0);
  }
}
