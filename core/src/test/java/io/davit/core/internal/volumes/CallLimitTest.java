package io.davit.core.internal.volumes;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import io.davit.api.ErrorKind;
import io.davit.api.ProvisionResult;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.internal.loading.TestJar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CallLimitTest extends EmbeddingFixture {
  private void limit(int calls) {
    restart(builder().maxCallsPerPlugin(calls));
  }

  private CompletableFuture<Volume> hang(String name) {
    hangOn(name);
    CompletableFuture<Volume> call = davit.async().provision(scripted(name));
    await(() -> entered.contains(name));
    return call;
  }

  private void assertHasNoPlace(String plugin) {
    assertFails(ErrorKind.BUSY, () -> davit.withTimeout(BRIEFLY).provision(spec("late", plugin)))
        .hasMessageContaining("never began");
  }

  @Test
  void manyCallsOnFewVolumesAllEndAndNeverPassTheLimit() {
    limit(2);
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    script.provision =
        request -> {
          most.accumulateAndGet(running.incrementAndGet(), Math::max);
          await(() -> most.get() >= 2);
          running.decrementAndGet();
          return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes()).build();
        };

    IntStream.range(0, 60)
        .mapToObj(
            i ->
                davit
                    .async()
                    .provision(scripted("v" + i % 5))
                    .thenCompose(volume -> davit.async().delete(volume)))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(most).hasValue(2);
    assertThat(davit.provisioned().list()).isEmpty();
  }

  @Test
  void aHungCallKeepsItsPlaceAndDelaysNoOtherPlugin() {
    limit(1);
    davit.mount(davit.provision(scripted("mounted")), target);
    hang("hung").cancel(true);

    assertHasNoPlace("scripted");
    davit.provision(spec("other", "growing"));
    davit.validate(scripted("checked"));
    assertThat(davit.node().usage("scripted", "v1:mounted", target).problem()).isEmpty();

    release.countDown();
    davit.provision(scripted("next"));
    assertThat(entered).containsExactly("hung", "next");
  }

  @Test
  void callsThatWaitForOneVolumesLockLeaveThePlacesToOthers() {
    limit(2);
    CompletableFuture<Volume> hung = hang("hung");
    List<CompletableFuture<Volume>> waiting =
        IntStream.range(0, 4)
            .mapToObj(
                i ->
                    davit
                        .async()
                        .submit(
                            "scripted",
                            view -> view.provision(scripted("hung"), Intent.inMemory())))
            .toList();
    await(() -> started.size() == 5);

    davit.provision(scripted("free"));

    assertThat(hung).isNotDone();
    assertThat(waiting).noneMatch(CompletableFuture::isDone);
    release.countDown();
    waiting.forEach(CompletableFuture::join);
  }

  @Test
  void aNestedCallPassesACallerThatWaitsForTheSameVolume() {
    limit(1);
    script.provision =
        request -> {
          entered.add(request.name());
          if (request.name().equals("outer")) {
            Uninterruptibles.awaitUninterruptibly(release);
            davit.provision(scripted("inner"), Intent.inMemory());
          }
          return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes()).build();
        };
    CompletableFuture<Volume> outer = davit.async().provision(scripted("outer"));
    await(() -> !entered.isEmpty());
    CompletableFuture<Volume> rival = davit.async().provision(scripted("inner"));
    await(() -> started.size() == 2);

    release.countDown();

    await(() -> outer.isDone() && rival.isDone());
    assertThat(List.of(outer.join(), rival.join()))
        .map(Volume::name)
        .containsExactly("outer", "inner");
  }

  @Test
  void aCallerThatStopsWaitingForItsPlaceIsToldThatNothingHappened() {
    limit(1);
    CompletableFuture<Volume> hung = hang("hung");
    CompletableFuture<Volume> waiting = davit.async().provision(scripted("waiting"));
    await(() -> started.size() == 2);

    waiting.cancel(true);

    await(() -> !ended.isEmpty());
    assertThat(ended.get(0).error().orElseThrow().kind()).isEqualTo(ErrorKind.BUSY);
    assertThat(hung).isNotDone();
  }

  @Test
  void twoVersionsOfAPluginShareItsPlaces() throws IOException {
    Path plugins = Files.createDirectory(folder.resolve("plugins"));
    TestJar jar =
        new TestJar("live")
            .members(
                """
                @jakarta.inject.Inject io.davit.api.host.Host host;
                public boolean isNameTaken(ProvisionRequest request) {
                  host.writeFile(java.nio.file.Path.of(request.name()), new byte[0]);
                  while (!host.directory().resolve("go").toFile().exists()) {
                    request.pause(java.time.Duration.ofMillis(10));
                  }
                  return false;
                }
                """);
    jar.writeTo(plugins.resolve("a.jar"));
    restart(builder().plugins(plugins).maxCallsPerPlugin(1));
    Path state = davit.home().resolve("plugins/live");
    CompletableFuture<Volume> old = davit.async().provision(spec("old", "live"));
    await(() -> Files.exists(state.resolve("old")));

    jar.version("2.0.0").writeTo(plugins.resolve("b.jar"));
    davit.reloadPlugins();

    assertThat(davit.plugin("live").version()).isEqualTo("2.0.0");
    assertHasNoPlace("live");
    Files.createFile(state.resolve("go"));
    assertThat(old.join().attribute("answer")).contains("1.0.0");
    assertThat(davit.provision(spec("new", "live")).attribute("answer")).contains("2.0.0");
  }

  @Test
  void aLimitBelowOneIsRefused() {
    assertThatThrownBy(() -> builder().maxCallsPerPlugin(0)).hasMessageContaining("at least 1");
  }
}
