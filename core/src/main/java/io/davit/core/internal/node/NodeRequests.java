package io.davit.core.internal.node;

import io.davit.api.DevicePaths;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Mounter;
import io.davit.api.NodeExpandRequest;
import io.davit.api.PathKeeper;
import io.davit.api.PathsRequest;
import io.davit.api.Request;
import io.davit.api.RestorePathsRequest;
import io.davit.api.SecretUse;
import io.davit.api.StageRequest;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginRequest;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.calls.UserMountOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** The requests that a {@link Mounter} gets. */
final class NodeRequests {
  private NodeRequests() {}

  /** Returns a request for the runtime's own waits, which has only the call's deadline. */
  static Request plain(PluginCall call) {
    return new PluginRequest(call, Optional::empty) {};
  }

  static NodeExpandRequest expandOnNode(PluginCall call, Volume volume, Path device) {
    return new OnDevice(call, volume, device);
  }

  /** Asks a plugin for the paths of its devices. One that keeps none has no answer. */
  static Map<Path, DevicePaths> pathsOf(PluginCall call, Map<Path, Volume> devices) {
    class Paths extends PluginRequest implements PathsRequest {
      Paths() {
        super(call, Optional::empty);
      }

      @Override
      public Map<Path, Volume> devices() {
        return Map.copyOf(devices);
      }
    }
    return call.plugin()
        .find(PathKeeper.class)
        .map(keeper -> Map.copyOf(keeper.paths(new Paths())))
        .orElse(Map.of());
  }

  static RestorePathsRequest restorePaths(PluginCall call, Volume volume, Path device) {
    return new OnDevice(call, volume, device);
  }

  private static final class OnDevice extends PluginRequest.ForVolume
      implements NodeExpandRequest, RestorePathsRequest {
    private final Path device;

    OnDevice(PluginCall call, Volume volume, Path device) {
      super(call, volume, SecretUse.MOUNT);
      this.device = device;
    }

    @Override
    public Path device() {
      return device;
    }
  }

  static final class Stage extends PluginRequest.ForVolume implements StageRequest {
    private final NodeRecord record;
    private final boolean groupIsMountOption;

    Stage(PluginCall call, NodeRecord record) {
      super(call, record.volume, SecretUse.MOUNT);
      this.record = record;
      groupIsMountOption = call.plugin().info().fsGroupPolicy() == FsGroupPolicy.MOUNT_OPTION;
    }

    @Override
    public Path stagingPath() {
      return record.stagingPath;
    }

    @Override
    public boolean readOnly() {
      return ReadOnly.isReadOnly(record.volume);
    }

    @Override
    public List<String> mountOptions() {
      return UserMountOptions.split(record.volume.mountOptions());
    }

    @Override
    public OptionalInt fsGroup() {
      return groupIsMountOption ? record.fsGroup : OptionalInt.empty();
    }

    @Override
    public Map<String, String> attachment() {
      return record.attachment;
    }
  }

  static final class Unstage extends PluginRequest implements UnstageRequest {
    private final Optional<Volume> volume;
    private final Optional<Path> device;

    Unstage(PluginCall call, Optional<Volume> volume, Optional<Path> device) {
      super(call, () -> volume.flatMap(known -> known.secretRef(SecretUse.MOUNT)));
      this.volume = volume;
      this.device = device;
    }

    @Override
    public Optional<Volume> volume() {
      return volume;
    }

    @Override
    public Optional<Path> device() {
      return device;
    }
  }
}
