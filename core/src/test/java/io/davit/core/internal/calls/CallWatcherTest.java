package io.davit.core.internal.calls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CallWatcherTest {
  /** The controller takes a back end whose calls fail slowly for one that hangs. */
  @Test
  void aStepOfALongCopyCountsAsASuccess() {
    List<Boolean> outcomes = new ArrayList<>();
    CallWatcher watcher =
        new CallWatcher() {
          @Override
          protected void began(Call call) {}

          @Override
          protected void returned(boolean succeeded) {
            outcomes.add(succeeded);
          }
        };

    for (StorageException error :
        List.of(new CopyInProgressException(1, 2), ErrorKind.BUSY.error("not now"))) {
      assertThatThrownBy(() -> watcher.during(() -> CallWatcher.follow(null, () -> fail(error))))
          .isSameAs(error);
    }

    assertThat(outcomes).containsExactly(true, false);
  }

  private static String fail(StorageException error) {
    throw error;
  }
}
