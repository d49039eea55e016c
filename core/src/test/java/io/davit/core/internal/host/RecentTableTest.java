package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.davit.api.host.CommandResult;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.testkit.FakeNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecentTableTest {
  private static final List<MountEntry> KEPT =
      MountTable.parse("7 1 0:5 / /no/such/mount rw - tmpfs none rw");

  private final CallScope call = new CallScope(Duration.ofMinutes(2), notice -> {});
  private HostServices host;

  @BeforeEach
  void start(@TempDir Path home) {
    Settings settings = new Settings();
    settings.home = home;
    host = new HostServices(settings);
  }

  @AfterEach
  void stop() {
    host.locks().close();
  }

  @Test
  void itServesOnlyItsOwnCall() {
    assertThat(after(() -> {})).isEqualTo(KEPT);
    assertThat(host.calls().during(call, host::recentMounts)).isNotEqualTo(KEPT);
  }

  @Test
  void theServiceThatPluginsAndUnmountsUseAlwaysAsksTheKernel() {
    assertThat(after(() -> assertThat(host.mounts().at(KEPT.get(0).target())).isEmpty()))
        .isNotEqualTo(KEPT);
  }

  @Test
  void aProgramEndsItUnlessItOnlyLooks() {
    assertThat(after(() -> host.commands().check("stat", "/"))).isEqualTo(KEPT);
    assertThat(after(() -> host.commands().check("true"))).isNotEqualTo(KEPT);
  }

  @Test
  void aLockEndsIt() {
    assertThat(after(() -> host.locks().run("any", () -> {}))).isNotEqualTo(KEPT);
  }

  @Test
  void itLastsOnlyAMoment() {
    RecentTable recent = new RecentTable();
    recent.keep(new KernelTable.Reading(KEPT, InputStream.nullInputStream()), 0);

    assertThat(recent.at(Duration.ofMillis(999).toNanos())).contains(KEPT);
    assertThat(recent.at(Duration.ofSeconds(1).toNanos())).isEmpty();
  }

  /** The mount program always succeeds. */
  @ParameterizedTest
  @CsvSource({"/new, /other, 1, true", "/other, /new, 2, true", "/other, /other, 2, false"})
  void onlyTheKernelsLineProvesAMount(String readOn, String readAnew, int reads, boolean mounted) {
    AtomicInteger opened = new AtomicInteger();
    KernelTable kernel =
        new KernelTable(
            () -> opened.incrementAndGet() == 1 ? growing("/old", readOn) : growing(readAnew),
            "6.8");
    FakeNode node =
        new FakeNode().program("mount", command -> CommandResult.of(command, 0, "", ""));
    SystemMounts mounts = new SystemMounts(node.commands(), host.calls(), kernel);

    Throwable failure =
        host.calls()
            .during(
                call,
                () ->
                    catchThrowable(
                        () -> mounts.mount(MountCall.of("tmpfs", "none", Path.of("/new")))));

    assertThat(failure == null).as("%s", failure).isEqualTo(mounted);
    assertThat(opened).hasValue(reads);
  }

  /** Returns the recent mounts after a step, in a call that has read {@link #KEPT}. */
  private List<MountEntry> after(Runnable step) {
    // From the future, so that it does not age however slow this machine is.
    long readAt = System.nanoTime() + Duration.ofDays(1).toNanos();
    call.recentTable().keep(new KernelTable.Reading(KEPT, InputStream.nullInputStream()), readAt);
    return host.calls()
        .during(
            call,
            () -> {
              step.run();
              return host.recentMounts();
            });
  }

  /** Returns a file that has one more line each time it is read to its end. */
  private static InputStream growing(String... targets) {
    Iterator<String> next = List.of(targets).iterator();
    return new InputStream() {
      private InputStream in = lineOf(next.next());

      @Override
      public int read() {
        throw new UnsupportedOperationException();
      }

      @Override
      public int read(byte[] bytes, int from, int length) throws IOException {
        int count = length == 0 ? 0 : in.read(bytes, from, length);
        if (count < 0 && next.hasNext()) {
          in = lineOf(next.next());
        }
        return count;
      }
    };
  }

  private static InputStream lineOf(String target) {
    return new ByteArrayInputStream(
        ("7 1 0:5 / " + target + " rw - tmpfs none rw\n").getBytes(UTF_8));
  }
}
