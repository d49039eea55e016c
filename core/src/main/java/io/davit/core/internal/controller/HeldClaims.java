package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.controller.ClusterState.ClaimState;
import io.davit.core.internal.objects.ClaimObject;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/**
 * Raises a class's offers for a claim that they keep waiting, though it would be granted.
 *
 * <p>A thin pool offers its free space so that pods prefer another node, but a pod may have no
 * other. It counts as held once the scheduler has blamed storage at two looks in a row. One thread
 * uses this.
 */
final class HeldClaims {
  /** From the scheduler's plugin VolumeBinding. */
  private static final String NO_STORAGE = "did not have enough free storage";

  private final ReconcileContext context;

  /** The keys of the claims that an offer has been too small for since the last look. */
  private final Set<String> suspects = new HashSet<>();

  private Set<String> seenOnce = Set.of();
  private Set<String> held = Set.of();
  private long nextLook = System.nanoTime();

  HeldClaims(ReconcileContext context) {
    this.context = context;
  }

  List<RoomOffer> admit(String className, List<RoomOffer> offers) {
    List<RoomOffer> raised = offers;
    for (ClaimState claim : context.state().unboundOf(className)) {
      ClaimObject unbound = claim.unbound();
      if (unbound != null
          && unbound.selectedNode().isEmpty()
          && offers.stream().anyMatch(offer -> offer.holdsBack(claim.requestBytes()))) {
        suspects.add(claim.key());
        if (held.contains(claim.key())) {
          raised = raised.stream().map(offer -> offer.admitting(claim.requestBytes())).toList();
        }
      }
    }
    return raised;
  }

  /** Looks at the pods if that is due, and returns whether the offers have to be made again. */
  boolean look() {
    if (System.nanoTime() - nextLook < 0) {
      return false;
    }
    nextLook = System.nanoTime() + context.settings().timing().scheduling().toNanos();
    boolean needed = !suspects.isEmpty();
    Set<String> blocked = needed ? blocked() : Set.of();
    held = blocked.stream().filter(seenOnce::contains).collect(Collectors.toSet());
    seenOnce = blocked;
    suspects.clear();
    return needed;
  }

  private Set<String> blocked() {
    try {
      return context.api().list(ApiResource.POD, "", "", "status.phase=Pending").stream()
          .filter(HeldClaims::lacksStorage)
          .flatMap(pod -> new PodObject(pod).claimKeys().stream())
          .filter(suspects::contains)
          .collect(Collectors.toSet());
    } catch (StorageException e) {
      LoggerFactory.getLogger(HeldClaims.class).debug("cannot list the pods", e);
      // Without the right to pods, any of the claims may have one.
      return e.kind() == ErrorKind.DENIED ? Set.copyOf(suspects) : seenOnce;
    }
  }

  private static boolean lacksStorage(JsonNode pod) {
    return pod.at("/status/conditions")
        .valueStream()
        .filter(condition -> condition.path("type").asText().equals("PodScheduled"))
        .anyMatch(condition -> condition.path("message").asText().contains(NO_STORAGE));
  }
}
