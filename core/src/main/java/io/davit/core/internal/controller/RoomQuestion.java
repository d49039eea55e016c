package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.controller.BackEndHealth.BackEnd;
import io.davit.core.internal.controller.PolledRooms.Outcome;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.controller.PolledRooms.Site;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.volumes.Ping;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Asks a class's back end, from one site, for its room and whether it answers at all.
 *
 * @param reportsRoom false if the plugin can only list its volumes
 */
record RoomQuestion(
    ClassObject storageClass, String plugin, String driver, Site site, boolean reportsRoom) {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** What a question gave. Even a known room may come with a failure to reach the back end. */
  record Answer(Reading reading, Optional<StorageException> failure) {
    boolean hasFailed() {
      return reading.outcome() == Outcome.FAILED
          || failure.filter(BackEndHealth::isOutage).isPresent();
    }

    /** Returns whether the plugin may still be at it. */
    boolean timedOut() {
      return failure.filter(error -> error.kind() == ErrorKind.OUTCOME_UNKNOWN).isPresent();
    }
  }

  BackEnd backEnd() {
    return new BackEnd(storageClass, plugin, site);
  }

  Answer ask(ReconcileContext context) {
    Reading reading = Reading.of(site, Outcome.FAILED);
    try {
      VolumeSpec.Builder builder = storageClass.specBuilder("room");
      builder.preferredTopologies(site.place().stream().toList());
      site.node().ifPresent(builder::selectedNode);
      VolumeSpec spec = builder.build();
      if (site.node().isEmpty()
          && RoomSites.areNodes(context.runtime().plugin(plugin), context.settings())) {
        return new Answer(
            Reading.of(site, Outcome.UNKNOWN),
            Optional.of(ErrorKind.UNSUPPORTED.error("the controller may not watch the nodes")));
      }
      Volumes volumes = context.volumes().withTimeout(TIMEOUT);
      reading = read(volumes, spec);
      Ping.sendUnlessAnswered(reading.rooms(), volumes, spec);
      return new Answer(reading, Optional.empty());
    } catch (StorageException e) {
      return new Answer(reading, Optional.of(e));
    } catch (RuntimeException e) {
      return new Answer(reading, Optional.of(ErrorKind.FAILED.error("%s", e).withCause(e)));
    }
  }

  private Reading read(Volumes volumes, VolumeSpec spec) {
    Optional<List<Room>> told = reportsRoom ? Ping.roomsIfTold(volumes, spec) : Optional.empty();
    return told.map(
            rooms -> new Reading(site, rooms.isEmpty() ? Outcome.FAILED : Outcome.ANSWERED, rooms))
        .orElseGet(() -> Reading.of(site, Outcome.UNKNOWN));
  }
}
