package io.davit.core.internal.volumes;

import io.davit.api.AdoptRequest;
import io.davit.api.ExpandRequest;
import io.davit.api.FindSnapshotRequest;
import io.davit.api.ListRequest;
import io.davit.api.Parameters;
import io.davit.api.PoolRequest;
import io.davit.api.SecretUse;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotRequest;
import io.davit.api.Topology;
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
    return new Listing(call, spec);
  }

  static PoolRequest pools(PluginCall call, VolumeSpec spec) {
    class ForPools extends Listing implements PoolRequest {
      ForPools() {
        super(call, spec);
      }

      @Override
      public Optional<Topology> topology() {
        return spec.preferredTopologies().stream().findFirst();
      }
    }
    return new ForPools();
  }

  static FindSnapshotRequest findSnapshot(PluginCall call, VolumeSpec spec, String handle) {
    class Find extends Listing implements FindSnapshotRequest {
      Find() {
        super(call, spec);
      }

      @Override
      public String handle() {
        return handle;
      }
    }
    return new Find();
  }

  static SnapshotRequest snapshot(PluginCall call, Snapshot snapshot) {
    class OnSnapshot extends PluginRequest implements SnapshotRequest {
      OnSnapshot() {
        super(call, () -> snapshot.source().secretRef(SecretUse.PROVISION));
      }

      @Override
      public Snapshot snapshot() {
        return snapshot;
      }
    }
    return new OnSnapshot();
  }

  private static class Listing extends PluginRequest implements ListRequest {
    private final Parameters parameters;

    Listing(PluginCall call, VolumeSpec spec) {
      super(call, () -> PluginProvisionRequest.secretRef(spec, SecretUse.PROVISION));
      parameters = ClassParameters.of(call, spec).parse();
    }

    @Override
    public Parameters parameters() {
      return parameters;
    }
  }
}
