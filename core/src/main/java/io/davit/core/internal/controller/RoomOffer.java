package io.davit.core.internal.controller;

import io.davit.core.internal.controller.PolledRooms.Outcome;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.controller.PolledRooms.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;

/**
 * What the scheduler is told of a class at one site. It takes a missing figure for no room, so room
 * that is unknown has to be offered as unlimited.
 *
 * @param largestBytes the largest claim that the scheduler may place there
 * @param limitBytes the largest volume that would be granted there
 * @param availableBytes the room there, if it is known
 */
record RoomOffer(Site site, long largestBytes, long limitBytes, OptionalLong availableBytes) {
  /** Stands for no limit. */
  static final long ANY_SIZE = 1L << 60;

  RoomOffer {
    largestBytes = Math.min(largestBytes, ANY_SIZE);
  }

  /**
   * Returns an offer for each of a class's sites that has been heard.
   *
   * <p>A thin pool with no {@code overcommit} refuses nothing. Only the roomiest site says so, and
   * the others offer their free space. So a claim goes where it fits, and one that fits nowhere is
   * still placed.
   *
   * <p>A site that fails or is late offers nothing while another works. If none does, each takes
   * any claim, whose provision then tells the user what is wrong.
   *
   * @param takesAnyPod whether a site is neither down, cordoned nor tainted
   */
  static List<RoomOffer> of(List<Reading> readings, Predicate<Site> takesAnyPod) {
    boolean allHeard = readings.stream().noneMatch(one -> one.outcome() == Outcome.PENDING);
    boolean settled = readings.stream().allMatch(Reading::isSettled);
    List<Reading> working = readings.stream().filter(Reading::works).toList();
    List<Reading> open = working.stream().filter(one -> takesAnyPod.test(one.site())).toList();
    long most =
        (open.isEmpty() ? working : open).stream().mapToLong(Reading::fittingBytes).max().orElse(0);
    List<RoomOffer> offers = new ArrayList<>();
    for (Reading one : readings) {
      if (one.works()) {
        boolean roomiest = settled && one.fittingBytes() >= most;
        long largest = roomiest ? one.limitBytes() : one.fittingBytes();
        offers.add(new RoomOffer(one.site(), largest, one.limitBytes(), one.availableBytes()));
      } else if (one.outcome() != Outcome.PENDING && (allHeard || !working.isEmpty())) {
        long largest = working.isEmpty() ? ANY_SIZE : 0;
        offers.add(new RoomOffer(one.site(), largest, largest, OptionalLong.empty()));
      }
    }
    return offers;
  }

  /** Returns whether it keeps the scheduler from placing a claim that would be granted. */
  boolean holdsBack(long sizeBytes) {
    return largestBytes < sizeBytes && sizeBytes <= limitBytes;
  }

  /** Returns an offer that admits a claim, if that would be granted. */
  RoomOffer admitting(long sizeBytes) {
    return holdsBack(sizeBytes) ? new RoomOffer(site, sizeBytes, limitBytes, availableBytes) : this;
  }
}
