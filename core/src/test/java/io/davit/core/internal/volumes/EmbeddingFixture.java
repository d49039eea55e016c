package io.davit.core.internal.volumes;

import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.util.concurrent.Uninterruptibles;
import io.davit.api.ErrorKind;
import io.davit.api.ProvisionResult;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.DavitListener;
import io.davit.core.Failures;
import io.davit.core.OperationEvent;
import io.davit.core.ProgressEvent;
import io.davit.core.PuppetPlugin;
import io.davit.core.VolumeSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.assertj.core.api.AbstractThrowableAssert;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A runtime on a fake node, with the plugins {@code scripted}, {@code growing} and local. */
abstract class EmbeddingFixture {
  /** The deadline of a call that is meant to miss it. */
  static final Duration BRIEFLY = Duration.ofMillis(200);

  final PuppetPlugin.Script script = new PuppetPlugin.Script();
  final GrowingDisks.BackEnd backEnd = new GrowingDisks.BackEnd();
  final List<OperationEvent> started = new CopyOnWriteArrayList<>();
  final List<ProgressEvent> progress = new CopyOnWriteArrayList<>();
  final List<OperationEvent> ended = new CopyOnWriteArrayList<>();

  /** The names whose provision has reached the scripted plugin, after {@link #hangOn}. */
  final List<String> entered = new CopyOnWriteArrayList<>();

  final CountDownLatch release = new CountDownLatch(1);
  Path folder;
  Path target;
  Davit davit;

  @BeforeEach
  final void start(@TempDir Path temporary) throws IOException {
    folder = temporary.toRealPath();
    target = folder.resolve("mnt");
    davit = builder().build();
  }

  @AfterEach
  final void stop() {
    release.countDown();
    davit.close();
  }

  DavitBuilder builder() {
    return script
        .install(backEnd.install(Davit.builder().home(folder.resolve("home"))))
        .listener(
            new DavitListener() {
              @Override
              public void operationStarted(OperationEvent event) {
                started.add(event);
              }

              @Override
              public void operationProgressed(ProgressEvent event) {
                progress.add(event);
              }

              @Override
              public void operationEnded(OperationEvent event) {
                ended.add(event);
              }
            });
  }

  final void restart(DavitBuilder builder) {
    davit.close();
    davit = builder.build();
  }

  /** Makes provisions of names with this prefix ignore interrupts until {@link #release}. */
  final void hangOn(String prefix) {
    script.provision =
        request -> {
          entered.add(request.name());
          if (request.name().startsWith(prefix)) {
            Uninterruptibles.awaitUninterruptibly(release);
          }
          return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes()).build();
        };
  }

  static VolumeSpec spec(String name, String plugin) {
    return VolumeSpec.builder(name, plugin).build();
  }

  static VolumeSpec scripted(String name) {
    return spec(name, "scripted");
  }

  static void await(Callable<Boolean> condition) {
    Awaitility.await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(40))
        .until(condition);
  }

  static AbstractThrowableAssert<?, ?> assertFailsLater(
      ErrorKind kind, CompletableFuture<?> future) {
    await(future::isDone);
    return Failures.assertFails(
        kind,
        () -> {
          throw catchThrowable(future::get).getCause();
        });
  }
}
