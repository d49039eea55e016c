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
 * copy of the claim's object. Its second tells one import from the next.
 *
 * <p>Kubernetes does not record that a pod has used a claim, so the mark may lie on live data, and
 * erasing takes the user's consent as well. That is for one mark and a short time, so that a line
 * from a shell's history or a script erases nothing.
 */
public record UnfinishedImport(ClaimObject claim, VolumeObject volume) {
  public static final String ANNOTATION = "davit.io/import-unfinished";
  public static final String CONSENT = "davit.io/import-may-erase";

  private static final Duration CONSENT_LASTS = Duration.ofMinutes(10);

  public boolean isMarked() {
    return claim.annotation(ANNOTATION).filter(mark -> mark.startsWith(ofVolume())).isPresent();
  }

  public boolean mayErase(Instant now) {
    String start = consentStart();
    Optional<String> until =
        claim
            .annotation(CONSENT)
            .filter(consent -> isMarked() && consent.startsWith(start))
            .map(consent -> consent.substring(start.length()));
    try {
      return until.map(Instant::parse).filter(now::isBefore).isPresent();
    } catch (DateTimeParseException edited) {
      return false;
    }
  }

  /** Returns the mark of an import that begins to write. */
  public String beginning(Instant now) {
    return ofVolume() + " " + now;
  }

  /** Returns the command that lets a restart erase the volume. */
  public String howToConsent(Instant now) {
    return "kubectl annotate --overwrite pvc %s -n %s %s=%s%s"
        .formatted(
            claim.name(),
            claim.ref().namespace(),
            CONSENT,
            consentStart(),
            now.plus(CONSENT_LASTS).truncatedTo(ChronoUnit.SECONDS));
  }

  private String ofVolume() {
    return Names.digest(volume.uid(), 12);
  }

  private String consentStart() {
    return Names.digest(claim.annotation(ANNOTATION).orElse(""), 8) + "-until-";
  }

  /** Returns how to declare that what the claim holds is wanted. */
  public String howToAccept() {
    return "to keep it as it is, run: kubectl annotate pvc %s -n %s %s-"
        .formatted(claim.name(), claim.ref().namespace(), ANNOTATION);
  }
}
