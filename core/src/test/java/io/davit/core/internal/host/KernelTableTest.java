package io.davit.core.internal.host;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountEntry;
import java.io.ByteArrayInputStream;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelTableTest {
  @Property(seed = "19", tries = 200)
  void aReadingOwesNothingToTheOnesBefore(
      @ForAll @Size(max = 4) List<@Size(max = 400) List<@IntRange(max = 120) Integer>> tables) {
    KernelTable kernel = reading("6.1", tables.stream().map(KernelTableTest::text));

    for (List<Integer> mounts : tables) {
      assertThat(kernel.read()).isEqualTo(MountTable.parse(text(mounts)));
    }
  }

  @Test
  void onlyALineThatHasChangedIsParsedAgain() {
    KernelTable kernel =
        reading("6.1", Stream.of(text(List.of(1, 2, 3, 4)), text(List.of(1, 30, 4, 5))));

    List<MountEntry> before = kernel.read();
    List<MountEntry> after = kernel.read();

    assertThat(after.get(0)).isSameAs(before.get(0));
    assertThat(after.get(1).options()).endsWith("size=30");
    assertThat(after.get(2)).isSameAs(before.get(3));
  }

  @Test
  void aLineMayBeLongerThanTheBuffer() {
    String overlay =
        "8 1 0:6 / /root rw - overlay overlay lowerdir=" + "/layer".repeat(5000) + "\n";
    String text = text(List.of(1)) + overlay + text(List.of(2));
    KernelTable kernel = reading("6.1", Stream.of(text, text));

    assertThat(kernel.read()).hasSize(3).isEqualTo(MountTable.parse(text)).isEqualTo(kernel.read());
  }

  @ParameterizedTest
  @CsvSource({
    "3.10.0-1160.el7, 2",
    "4.18.0, 2",
    "5.7.19, 2",
    "odd, 2",
    "5.8.0, 1",
    "5.10.0-9, 1",
    "6.1, 1"
  })
  void aKernelThatMaySkipALineIsReadUntilTwoReadsAgree(String release, int mounts) {
    Stream<List<Integer>> reads = Stream.of(List.of(1), List.of(1, 2), List.of(1, 2));

    assertThat(reading(release, reads.map(KernelTableTest::text)).read()).hasSize(mounts);
  }

  @Test
  void anOldKernelsTableThatKeepsChangingIsBusy() {
    AtomicInteger next = new AtomicInteger();
    KernelTable kernel =
        reading("5.4.0", Stream.generate(() -> text(List.of(next.incrementAndGet()))));

    assertFails(ErrorKind.BUSY, kernel::read);
  }

  private static KernelTable reading(String release, Stream<String> texts) {
    Iterator<String> next = texts.iterator();
    return new KernelTable(() -> new ByteArrayInputStream(next.next().getBytes(UTF_8)), release);
  }

  /** The line of 3 is the start of that of 30, as when a mount gains an option. */
  private static String text(List<Integer> mounts) {
    return mounts.stream()
        .map(number -> "7 1 0:5 / /mnt/é rw - tmpfs none rw,size=" + number + "\n")
        .collect(Collectors.joining());
  }
}
