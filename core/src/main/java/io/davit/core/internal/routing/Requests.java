package io.davit.core.internal.routing;

import io.davit.api.AdoptRequest;
import io.davit.api.ExpandRequest;
import io.davit.api.ListRequest;
import io.davit.api.NodeExpandRequest;
import io.davit.api.Parameters;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import java.nio.file.Path;
import java.util.Optional;

/** The requests that add one value to a volume or a call. */
public final class Requests {
  private Requests() {}

  static ExpandRequest expand(Step step, Volume volume, long sizeBytes) {
    class Expand extends PluginRequest.ForVolume implements ExpandRequest {
      Expand() {
        super(step, volume, SecretUse.EXPAND);
      }

      @Override
      public long sizeBytes() {
        return sizeBytes;
      }
    }
    return new Expand();
  }

  public static NodeExpandRequest expandOnNode(Step step, Volume volume, Path device) {
    class ExpandOnNode extends PluginRequest.ForVolume implements NodeExpandRequest {
      ExpandOnNode() {
        super(step, volume, SecretUse.MOUNT);
      }

      @Override
      public Path device() {
        return device;
      }
    }
    return new ExpandOnNode();
  }

  static AdoptRequest adopt(Step step, Volume volume, Optional<Parameters> parameters) {
    class Adopt extends PluginRequest.ForVolume implements AdoptRequest {
      Adopt() {
        super(step, volume, SecretUse.PROVISION);
      }

      @Override
      public Optional<Parameters> parameters() {
        return parameters;
      }
    }
    return new Adopt();
  }

  static ListRequest list(Step step, VolumeSpec spec) {
    Parameters parameters = ClassParameters.of(step, spec).parse();
    class Listing extends PluginRequest implements ListRequest {
      Listing() {
        super(step, () -> NewVolume.secretRef(spec, SecretUse.PROVISION));
      }

      @Override
      public Parameters parameters() {
        return parameters;
      }
    }
    return new Listing();
  }
}
