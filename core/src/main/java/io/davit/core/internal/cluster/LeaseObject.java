package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.objects.KubeObject;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** A Lease. The methods that change it change its tree, which the caller then writes. */
public record LeaseObject(ObjectNode json) implements KubeObject {
  private static final DateTimeFormatter MICRO_TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  /** Returns empty text if it is free. */
  public String holder() {
    return spec().path("holderIdentity").asText("");
  }

  public Duration duration(Duration otherwise) {
    return Duration.ofSeconds(spec().path("leaseDurationSeconds").asLong(otherwise.toSeconds()));
  }

  public void acquire(String identity) {
    spec()
        .put("holderIdentity", identity)
        .put("acquireTime", MICRO_TIME.format(Instant.now()))
        .put("leaseTransitions", spec().path("leaseTransitions").asInt(-1) + 1);
  }

  public void renew(Duration duration) {
    spec()
        .put("renewTime", MICRO_TIME.format(Instant.now()))
        .put("leaseDurationSeconds", (duration.toMillis() + 999) / 1000);
  }

  public void release() {
    spec().put("holderIdentity", "");
  }

  private ObjectNode spec() {
    return json.withObjectProperty("spec");
  }
}
