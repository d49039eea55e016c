package io.davit.core.internal.objects;

import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import io.davit.core.claims.ClaimInfo;
import java.util.Optional;
import java.util.Set;

/** Shows a claim to a host. */
public final class ClaimView extends ObjectView implements ClaimInfo {
  private final ClaimObject claim;
  private final String className;

  public ClaimView(ClaimObject claim) {
    this(claim, claim.className());
  }

  /** Shows a claim that may have moved to another class than the one it names. */
  public ClaimView(ClaimObject claim, String className) {
    super(claim.json());
    this.className = className;
    this.claim = claim;
  }

  @Override
  public ObjectRef ref() {
    return claim.ref();
  }

  @Override
  public ClaimInfo.Phase phase() {
    return constant(ClaimInfo.Phase.class, claim.phase());
  }

  @Override
  public boolean isBeingDeleted() {
    return claim.isBeingDeleted();
  }

  @Override
  public Optional<String> className() {
    return Optional.of(className).filter(name -> !name.isEmpty());
  }

  @Override
  public Optional<String> volumeName() {
    return claim.volumeName();
  }

  @Override
  public long requestedBytes() {
    return claim.requestBytes();
  }

  @Override
  public long sizeBytes() {
    return size().map(Sizes::parse).orElse(0L);
  }

  @Override
  public Optional<String> size() {
    return claim.capacity().isEmpty() ? Optional.empty() : Optional.of(claim.capacity());
  }

  @Override
  public Set<AccessMode> accessModes() {
    return claim.accessModes();
  }

  @Override
  public VolumeMode volumeMode() {
    return claim.volumeMode();
  }
}
