package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.controller.PolledRooms.Site;
import io.davit.core.internal.objects.ClaimObject;

/** Says that a claim fits nowhere, and what would. */
final class NoRoom extends StorageException {
  static final String REASON = WellKnownNames.NO_ROOM;

  private static final long serialVersionUID = 1L;

  NoRoom(ClaimObject claim, long largestBytes, Site site) {
    super(ErrorKind.NO_ROOM, message(claim, largestOnOffer(largestBytes, site)));
  }

  static String message(ClaimObject claim, String why) {
    return "class \"%s\" has no room for %s: %s".formatted(claim.className(), claim.request(), why);
  }

  static String largestOnOffer(long bytes, Site site) {
    return "the largest room on offer is "
        + Sizes.format(bytes < Sizes.MIB ? bytes : bytes - bytes % Sizes.MIB)
        + site.where();
  }
}
