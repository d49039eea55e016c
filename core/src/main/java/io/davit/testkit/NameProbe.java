package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Learns what a back end holds by asking for a name again, which works with any plugin.
 *
 * @param provision makes a volume that is deleted after the test
 * @param abandonLater clears up after the test what a failed request has left
 */
record NameProbe(Function<VolumeSpec, Volume> provision, Consumer<VolumeSpec> abandonLater) {
  /**
   * Shows that a removed volume is gone, by asking for a larger one of its name. Returns the name's
   * new volume, or none if the back end holds the name back for a while.
   */
  Optional<Volume> provisionAfter(String removal, VolumeSpec spec, Volume removed) {
    VolumeSpec larger = twiceAsLarge(spec, removed);
    try {
      Optional<Volume> successor = provisionLargerOrSame(larger, spec);
      assertThat(successor)
          .withFailMessage(
              "%s left volume %s on the back end: a larger one of its name is refused."
                  + " If the back end only holds the name back for a while, throw BUSY",
              removal, spec.name())
          .isPresent();
      return successor;
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.BUSY && e.kind() != ErrorKind.UNAVAILABLE) {
        throw e;
      }
      abandonLater.accept(larger);
      return Optional.empty();
    }
  }

  /** A taken name is refused as taken whatever the size, so a refused size shows a free name. */
  private Optional<Volume> provisionLargerOrSame(VolumeSpec larger, VolumeSpec same) {
    try {
      return provisionUnlessTaken(larger);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.OUT_OF_RANGE && e.kind() != ErrorKind.NO_ROOM) {
        throw e;
      }
      return provisionUnlessTaken(same);
    }
  }

  void assertStillThere(String event, VolumeSpec spec, Volume volume) {
    assertThat(provisionUnlessTaken(twiceAsLarge(spec, volume)))
        .withFailMessage("%s removed volume %s: its name is free again", event, spec.name())
        .isEmpty();
  }

  Optional<Volume> provisionUnlessTaken(VolumeSpec spec) {
    try {
      return Optional.of(provision.apply(spec));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.ALREADY_EXISTS) {
        throw e;
      }
      return Optional.empty();
    }
  }

  static VolumeSpec twiceAsLarge(VolumeSpec spec, Volume volume) {
    return spec.toBuilder().sizeBytes(2 * volume.sizeBytes()).build();
  }
}
