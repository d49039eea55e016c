package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import java.time.Instant;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** Keeps a claim's last failed mount in its status, for {@code explain}, until one succeeds. */
final class MountFailures {
  private static final String FIELD = "lastMountFailure";

  /** These refuse the request, and say nothing of the volume. */
  private static final Set<ErrorKind> REFUSALS =
      EnumSet.of(ErrorKind.INVALID, ErrorKind.ALREADY_EXISTS, ErrorKind.BUSY, ErrorKind.IN_USE);

  private MountFailures() {}

  static void record(Catalog catalog, ClaimObject claim, Runnable mount) {
    try {
      mount.run();
    } catch (StorageException e) {
      if (!REFUSALS.contains(e.kind())) {
        edit(
            catalog,
            claim,
            status ->
                status
                    .putObject(FIELD)
                    .put("message", e.getMessage())
                    .put("time", Statuses.time(Instant.now())));
      }
      throw e;
    }
    if (describe(claim).isPresent()) {
      edit(catalog, claim, status -> status.remove(FIELD));
    }
  }

  static Optional<String> describe(ClaimObject claim) {
    JsonNode failure = claim.json().path("status").path(FIELD);
    return Json.text(failure.path("message"))
        .map(
            why ->
                "its last mount failed, at %s: %s".formatted(failure.path("time").asText(), why));
  }

  /** A catalog that cannot be written, as on a full disk, must not change the mount's outcome. */
  private static void edit(Catalog catalog, ClaimObject claim, Consumer<ObjectNode> change) {
    try {
      catalog.editClaim(claim.ref(), json -> change.accept(json.withObjectProperty("status")));
    } catch (StorageException e) {
      LoggerFactory.getLogger(MountFailures.class)
          .debug("a mount's outcome is not on record: {}", e.getMessage());
    }
  }
}
