package io.davit.core.internal.calls;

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
  private final PluginCall call;
  private final Supplier<Optional<ObjectRef>> secretRef;

  protected PluginRequest(PluginCall call, Supplier<Optional<ObjectRef>> secretRef) {
    this.call = call;
    this.secretRef = secretRef;
  }

  @Override
  public Optional<SecretData> secret() {
    return call.callersSecret()
        .or(() -> secretRef.get().map(ref -> call.host().secrets().get(ref)));
  }

  @Override
  public Optional<ObjectRef> secretOrigin() {
    return call.callersSecret().isPresent() ? Optional.empty() : secretRef.get();
  }

  @Override
  public Duration remaining() {
    return call.scope().remaining();
  }

  @Override
  public void pause(Duration duration) {
    call.scope().pause(duration);
  }

  @Override
  public void notice(String message) {
    call.scope().notice(message);
  }

  @Override
  public void progress(String step) {
    call.scope().progress(step);
  }

  @Override
  public void progress(String step, long doneBytes, long totalBytes) {
    call.scope().progress(step, doneBytes, totalBytes);
  }

  /** A request about a volume that exists. */
  public static class ForVolume extends PluginRequest implements VolumeRequest {
    private final Volume volume;

    protected ForVolume(PluginCall call, Volume volume, SecretUse use) {
      super(
          call,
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
