package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.clustermoves.KubernetesMoveApi;
import io.davit.core.internal.clustermoves.LatestEvent;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Ends a wait for a claim whose request has been refused, which no further try will change. */
record ClaimRefusal(ClaimContext context, ClaimObject claim) {
  /** How Kubernetes' own provisioner quotes a CSI driver's refusal. */
  private static final Pattern OF_A_DRIVER =
      Pattern.compile("rpc error: code = (InvalidArgument|OutOfRange|Unimplemented) ");

  void check() {
    Optional<String> why = claim.wantsVolume() ? ofProvisioning() : ofGrowth();
    if (why.isPresent()) {
      throw ErrorKind.FAILED.error(
          "the %s is refused: %s", claim.wantsVolume() ? "new volume" : "new size", why.get());
    }
  }

  /** One that came before a later try, or before the class was replaced, no longer counts. */
  private Optional<String> ofProvisioning() {
    List<ObjectNode> tries =
        LatestEvent.all(new KubernetesMoveApi(context.api()), claim.json(), "").stream()
            .filter(
                event -> event.path("reason").asText().matches("Provisioning(Failed|Succeeded)?"))
            .toList();
    Optional<ObjectNode> refusal =
        tries.stream()
            .filter(ClaimRefusal::isRefusal)
            .max(Comparator.comparing(LatestEvent::timeOf));
    return refusal
        .filter(
            event -> tries.stream().noneMatch(other -> isBefore(event, LatestEvent.timeOf(other))))
        .filter(
            event ->
                context
                    .lookup()
                    .findClass(claim.className())
                    .flatMap(ClassObject::createdAt)
                    .filter(made -> isBefore(event, made))
                    .isEmpty())
        .map(
            event ->
                "%s (as of %s)".formatted(LatestEvent.firstLine(event), LatestEvent.timeOf(event)));
  }

  private Optional<String> ofGrowth() {
    JsonNode status = claim.json().path("status");
    // The verdict may be left from an earlier size.
    boolean refused =
        status
                .at("/allocatedResourceStatuses/storage")
                .asText()
                .equals("ControllerResizeInfeasible")
            && Json.text(status.at("/allocatedResources/storage"))
                .filter(size -> Sizes.parse(size) == claim.requestBytes())
                .isPresent();
    return refused ? Optional.of(context.latestEvent(claim.json())) : Optional.empty();
  }

  private static boolean isRefusal(JsonNode event) {
    return !Meta.annotation(event, WellKnownNames.REFUSED).isEmpty()
        || OF_A_DRIVER.matcher(event.path("message").asText()).find();
  }

  private static boolean isBefore(JsonNode event, Instant time) {
    return LatestEvent.timeOf(event).isBefore(time);
  }
}
