package io.davit.core.internal.volumes;

import io.davit.api.AdoptRequest;
import io.davit.api.ExpandRequest;
import io.davit.api.ListRequest;
import io.davit.api.Parameters;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginRequest;
import java.util.Optional;

/** The requests that add one value to a volume or a call. */
final class BackEndRequests {
  private BackEndRequests() {}

  static ExpandRequest expand(PluginCall call, Volume volume, long sizeBytes) {
    class Expand extends PluginRequest.ForVolume implements ExpandRequest {
      Expand() {
        super(call, volume, SecretUse.EXPAND);
      }

      @Override
      public long sizeBytes() {
        return sizeBytes;
      }
    }
    return new Expand();
  }

  static AdoptRequest adopt(PluginCall call, Volume volume, Optional<Parameters> parameters) {
    class Adopt extends PluginRequest.ForVolume implements AdoptRequest {
      Adopt() {
        super(call, volume, SecretUse.PROVISION);
      }

      @Override
      public Optional<Parameters> parameters() {
        return parameters;
      }
    }
    return new Adopt();
  }

  static ListRequest list(PluginCall call, VolumeSpec spec) {
    Parameters parameters = ClassParameters.of(call, spec).parse();
    class Listing extends PluginRequest implements ListRequest {
      Listing() {
        super(call, () -> PluginProvisionRequest.secretRef(spec, SecretUse.PROVISION));
      }

      @Override
      public Parameters parameters() {
        return parameters;
      }
    }
    return new Listing();
  }
}
