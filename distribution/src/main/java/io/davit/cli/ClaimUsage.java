package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.Claims;
import io.davit.core.claims.ObjectInfo;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What some claims hold, as tables and JSON show it. */
record ClaimUsage(Map<ObjectRef, Long> bytes) {
  static final ClaimUsage UNKNOWN = new ClaimUsage(Map.of());

  static ClaimUsage of(DavitCommand davit, Stream<ClaimInfo> claims) {
    return new ClaimUsage(Claims.usedBytes(davit.builder(), claims));
  }

  /** Returns one claim as {@code get} prints it. */
  static ObjectNode measured(DavitCommand davit, ClaimInfo claim) {
    return of(davit, Stream.of(claim)).manifest(claim);
  }

  String cell(ClaimInfo claim) {
    return Optional.ofNullable(bytes.get(claim.ref())).map(Amounts::bytes).orElse("");
  }

  ObjectNode manifest(ObjectInfo object) {
    ObjectNode json = Json.parse(object.manifest());
    if (object instanceof ClaimInfo claim) {
      json.withObjectProperty("status").put("usedBytes", bytes.get(claim.ref()));
    }
    return json;
  }
}
