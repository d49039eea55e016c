package io.davit.core.internal.controller;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.controller.PolledRooms.Outcome;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.controller.PolledRooms.Site;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Mismatches;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Tells a delayed claim that it fits nowhere. The scheduler never hands such a claim over, and its
 * own event on the pod gives no figure. One thread uses it.
 */
final class UnplacedClaims {
  private final ReconcileContext context;

  /** For each class, the UIDs of the claims that still wait and have been told. */
  private final Map<String, Set<String>> told = new HashMap<>();

  UnplacedClaims(ReconcileContext context) {
    this.context = context;
  }

  void tell(ClassObject storageClass, List<RoomOffer> offers) {
    ClusterState state = context.state();
    Optional<RoomOffer> best =
        offers.stream().max(Comparator.comparingLong(RoomOffer::largestBytes));
    long largest = best.map(RoomOffer::largestBytes).orElse(0L);
    Set<String> before = told.getOrDefault(storageClass.name(), Set.of());
    Set<String> now = new HashSet<>();
    for (ClusterState.ClaimState summary : state.unboundOf(storageClass.name())) {
      ClaimObject claim = summary.unbound();
      if (claim == null) {
        continue;
      }
      if (before.contains(claim.uid())) {
        now.add(claim.uid());
      } else if (summary.requestBytes() > largest && needsRoom(claim)) {
        now.add(claim.uid());
        EventRecorder.Subject subject = EventRecorder.Subject.of(ApiResource.CLAIM, claim.json());
        if (context.events().isNews(subject, NoRoom.REASON)) {
          context
              .events()
              .warn(subject, NoRoom.REASON, NoRoom.message(claim, describe(storageClass, best)));
        }
      }
    }
    told.put(storageClass.name(), now);
    told.keySet().removeIf(name -> state.classes.find(name).isEmpty());
  }

  private boolean needsRoom(ClaimObject claim) {
    return claim.selectedNode().isEmpty()
        && context
            .state()
            .availableFor(claim)
            .noneMatch(volume -> Mismatches.of(claim, volume, Optional.empty()).isEmpty());
  }

  private String describe(ClassObject storageClass, Optional<RoomOffer> best) {
    if (best.isEmpty()) {
      return "no node that the class allows runs the driver " + storageClass.provisioner();
    }
    Site site = best.get().site();
    Reading reading =
        context
            .state()
            .rooms
            .at(storageClass.name(), site)
            .orElseGet(() -> Reading.of(site, Outcome.UNKNOWN));
    return NoRoom.largestOnOffer(best.get().largestBytes(), reading);
  }
}
