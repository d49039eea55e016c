package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.volumes.RoomOnOffer;

/** Says that a claim fits nowhere, and what would. */
final class NoRoom extends StorageException {
  static final String REASON = WellKnownNames.NO_ROOM;

  private static final long serialVersionUID = 1L;

  NoRoom(ClaimObject claim, Reading best) {
    super(ErrorKind.NO_ROOM, message(claim, largestOnOffer(best.limitBytes(), best)));
  }

  static String message(ClaimObject claim, String why) {
    return "class \"%s\" has no room for %s: %s".formatted(claim.className(), claim.request(), why);
  }

  static String largestOnOffer(long bytes, Reading reading) {
    return RoomOnOffer.describe(bytes)
        + reading.site().where()
        + RoomOnOffer.overcommitIn(reading.rooms()).map("; "::concat).orElse("");
  }
}
