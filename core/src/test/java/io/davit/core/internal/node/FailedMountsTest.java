package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What an unmount does at the target of a mount that failed and could not be undone. */
class FailedMountsTest extends NodeFixture {
  private void failToMount(ErrorKind kind) {
    script.unstage =
        () -> {
          throw kind.error("no");
        };
    script.stage =
        (request, mounts) -> {
          throw kind.error("no");
        };
    assertFails(kind, () -> davit.mount(volume, first));
  }

  @Test
  void itFinishesTheUndoing() {
    failToMount(ErrorKind.UNAVAILABLE);
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.unmount(first));
    script.unstage = () -> {};
    script.log.clear();

    davit.unmount(first);

    assertThat(script.log).containsExactly("unstage a", "detach");
  }

  @Test
  void itSaysSoAndSucceedsWhileOthersHoldTheVolume() {
    failToMount(ErrorKind.IN_USE);
    List<String> notices = new ArrayList<>();

    davit.withNotices(notices::add).unmount(first);

    assertThat(notices).anyMatch(notice -> notice.contains("could not clean up"));
    assertThat(script.log).doesNotContain("detach");
    script.unstage = () -> {};
    davit.unmount(first);
    assertThat(script.log).endsWith("unstage a", "detach");
  }
}
