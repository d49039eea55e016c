package io.davit.core.internal.mirror;

import static io.davit.core.internal.mirror.Pass.Purpose.LAST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.VolumeMode;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Files stand in for devices. */
class BlockPassTest extends PassCase {
  @BeforeEach
  void makeDevices() {
    mode = VolumeMode.BLOCK;
    sh("rmdir source target; truncate -s 65M source; echo end >>source; truncate -s 80M target");
  }

  @Test
  void copiesEveryByteAndKeepsTheTargetThin() {
    sh("echo junk | dd of=target bs=1M seek=20 conv=notrunc");

    assertThat(run(LAST).copiedBytes()).isEqualTo((65 << 20) + 4);

    assertThat(sh("cmp -n $(stat -c %s source) source target; stat -c %s target").strip())
        .asInt()
        .isEqualTo(80 << 20);
    assertThat(sh("du -m target | cut -f 1").strip()).asInt().isLessThan(16);
  }

  @Test
  void aSmallerTargetIsRefused() {
    sh("truncate -s 65M target");

    assertThatThrownBy(() -> run(LAST)).hasMessageContainingAll("needs 66Mi", "room for 65Mi");
  }

  @Test
  void verifyingNoticesAWriteThatWasLost() {
    replace("dd", "[[ $* == *seek_bytes* ]] || exec $real \"$@\"; exec $real \"$@\" of=/dev/null");

    assertThatThrownBy(() -> run(LAST)).hasMessageContaining("checksums of the two volumes differ");
  }
}
