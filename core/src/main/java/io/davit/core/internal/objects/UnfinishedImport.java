package io.davit.core.internal.objects;

import io.davit.api.Names;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/**
 * The mark on a cluster's claim whose last import did not finish.
 *
 * <p>Its first word stands for the volume's data, so that it counts for no later volume and for no
 * copy of the claim's object. Its second is the time until which a restart may erase the volume:
 * Kubernetes does not record that a pod has used a claim, so an old mark may lie on live data.
 */
public record UnfinishedImport(ClaimObject claim, VolumeObject volume) {
  public static final String ANNOTATION = "davit.io/import-unfinished";

  private static final Duration ERASABLE_FOR = Duration.ofDays(1);

  public boolean isMarked() {
    return claim.annotation(ANNOTATION).filter(mark -> mark.startsWith(keeping())).isPresent();
  }

  public boolean mayErase(Instant now) {
    Optional<String> until =
        claim
            .annotation(ANNOTATION)
            .filter(mark -> mark.startsWith(keeping() + " "))
            .map(mark -> mark.substring(keeping().length() + 1));
    try {
      return until.map(Instant::parse).filter(now::isBefore).isPresent();
    } catch (DateTimeParseException edited) {
      return false;
    }
  }

  /** Returns the mark of an import that begins to write. */
  public String beginning(Instant now) {
    return keeping() + " " + now.plus(ERASABLE_FOR).truncatedTo(ChronoUnit.SECONDS);
  }

  /** Returns the mark that lets nothing be erased. */
  public String keeping() {
    return Names.digest(volume.uid(), 12);
  }

  /** Returns how to declare that what the claim holds is wanted. */
  public String howToAccept() {
    return "to keep it as it is, run: kubectl annotate pvc %s -n %s %s-"
        .formatted(claim.name(), claim.ref().namespace(), ANNOTATION);
  }
}
