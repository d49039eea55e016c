package io.davit.core.internal.routing;

import io.davit.api.ObjectRef;
import io.davit.api.Request;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** What every request to a plugin has. */
public class PluginRequest implements Request {
  private final Step step;
  private final Supplier<Optional<ObjectRef>> secretRef;

  protected PluginRequest(Step step, Supplier<Optional<ObjectRef>> secretRef) {
    this.step = step;
    this.secretRef = secretRef;
  }

  @Override
  public Optional<SecretData> secret() {
    return step.callersSecret()
        .or(() -> secretRef.get().map(ref -> step.host().secrets().get(ref)));
  }

  @Override
  public Optional<ObjectRef> secretOrigin() {
    return step.callersSecret().isPresent() ? Optional.empty() : secretRef.get();
  }

  @Override
  public Duration remaining() {
    return step.call().remaining();
  }

  @Override
  public void pause(Duration duration) {
    step.call().pause(duration);
  }

  @Override
  public void notice(String message) {
    step.call().notice(message);
  }

  /** A request about a volume that exists. */
  public static class ForVolume extends PluginRequest implements VolumeRequest {
    private final Volume volume;

    protected ForVolume(Step step, Volume volume, SecretUse use) {
      super(
          step,
          () ->
              use == SecretUse.EXPAND
                  ? volume.secretRef(use).or(() -> volume.secretRef(SecretUse.PROVISION))
                  : volume.secretRef(use));
      this.volume = volume;
    }

    @Override
    public Volume volume() {
      return volume;
    }
  }
}
