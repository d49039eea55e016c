package io.davit.core.internal.volumes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.util.concurrent.Uninterruptibles;
import io.davit.api.ErrorKind;
import io.davit.api.ProvisionResult;
import io.davit.api.SecretData;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.DavitListener;
import io.davit.core.MountOptions;
import io.davit.core.Operation;
import io.davit.core.OperationEvent;
import io.davit.core.ProgressEvent;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class EventsTest extends EmbeddingFixture {
  @Test
  void eachCallHasItsOwnIdFromStartToEndAndNamesItsVolume() {
    Volume volume = davit.provision(spec("a", "growing"));
    davit.mount(volume, target);
    davit.grow(volume, 2 * Sizes.GIB);
    davit.unmount(target);
    Path staging = folder.resolve("staging");
    davit.node().stage(volume, staging, MountOptions.defaults());
    davit.node().publish(volume, staging, target, MountOptions.defaults());
    davit.node().usage("growing", volume.handle(), target);
    davit.node().unpublish("growing", volume.handle(), target);
    davit.node().unstage("growing", volume.handle(), staging);
    davit.delete(volume);

    List<String> ids = started.stream().map(OperationEvent::id).toList();
    assertThat(ids).hasSize(11).doesNotHaveDuplicates();
    assertThat(ended).map(OperationEvent::id).isEqualTo(ids);
    for (List<? extends OperationEvent> events : List.of(started, progress, ended)) {
      assertThat(events).allSatisfy(event -> assertThat(event.volumeName()).contains("a"));
    }
    assertThat(progress)
        .extracting(event -> started.get(ids.indexOf(event.id())).operation(), ProgressEvent::step)
        .containsSubsequence(
            tuple(Operation.PROVISION, "creating"),
            tuple(Operation.MOUNT, "formatting"),
            tuple(Operation.EXPAND, "growing on the back end"),
            tuple(Operation.EXPAND_ON_NODE, "fitting the file system to its device"),
            tuple(Operation.UNMOUNT, "unstaging"),
            tuple(Operation.STAGE, "checking the file system"),
            tuple(Operation.DELETE, "deleting"));
  }

  @Test
  void aPluginReportsBytesAndItsSecretsAreMasked() {
    script.provision =
        request -> {
          request.progress("logging in with hunter2");
          request.progress("copying", 3, 10);
          request.progress("copying", -1, 0);
          return ProvisionResult.builder("v1:a", request.sizeBytes()).build();
        };

    davit.withSecret(SecretData.ofText(Map.of("key", "hunter2"))).provision(scripted("a"));

    assertThat(progress.get(1).step()).startsWith("logging in").doesNotContain("hunter2");
    assertThat(progress.subList(1, 4))
        .extracting(ProgressEvent::doneBytes, ProgressEvent::totalBytes)
        .containsExactly(
            tuple(OptionalLong.empty(), OptionalLong.empty()),
            tuple(OptionalLong.of(3), OptionalLong.of(10)),
            tuple(OptionalLong.of(0), OptionalLong.empty()));
  }

  @Test
  void aCallThatOutlivesItsCallerIsHeardNoMore() {
    AtomicBoolean reported = new AtomicBoolean();
    script.provision =
        request -> {
          entered.add(request.name());
          Uninterruptibles.awaitUninterruptibly(release);
          request.progress("too late");
          reported.set(true);
          throw ErrorKind.FAILED.error("no");
        };
    CompletableFuture<Volume> call = davit.async().provision(scripted("a"));
    await(() -> !entered.isEmpty());
    call.cancel(true);
    await(() -> !ended.isEmpty());

    release.countDown();
    await(reported::get);

    assertThat(progress).map(ProgressEvent::step).doesNotContain("too late");
    assertThat(ended).hasSize(1);
  }

  @Test
  void aListenerThatThrowsFailsNoCall() {
    DavitListener faulty =
        new DavitListener() {
          @Override
          public void operationStarted(OperationEvent event) {
            throw new IllegalStateException("at the start");
          }

          @Override
          public void operationProgressed(ProgressEvent event) {
            throw new IllegalStateException("on the way");
          }
        };
    restart(builder().listener(faulty));

    assertThat(davit.provision(scripted("a")).name()).isEqualTo("a");
  }

  @Test
  void aListenerThatIsStuckInAStepHoldsUpNoCallerAndHearsTheEndAfterwards() {
    List<String> heard = new CopyOnWriteArrayList<>();
    DavitListener stuck =
        new DavitListener() {
          @Override
          public void operationProgressed(ProgressEvent event) {
            Uninterruptibles.awaitUninterruptibly(release);
            heard.add("step");
          }

          @Override
          public void operationEnded(OperationEvent event) {
            heard.add("end");
          }
        };
    restart(builder().listener(stuck));
    Thread caller =
        new Thread(
            () -> {
              if (catchThrowable(() -> davit.provision(scripted("a"))) != null) {
                heard.add("caller");
              }
            });
    caller.start();
    await(() -> !progress.isEmpty());

    caller.interrupt();
    await(() -> !caller.isAlive());
    release.countDown();

    await(() -> heard.size() == 3);
    assertThat(heard).containsExactly("caller", "step", "end");
  }
}
