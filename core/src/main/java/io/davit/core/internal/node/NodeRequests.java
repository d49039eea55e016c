package io.davit.core.internal.node;

import io.davit.api.FsGroupPolicy;
import io.davit.api.Mounter;
import io.davit.api.SecretUse;
import io.davit.api.StageRequest;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.core.internal.routing.PluginRequest;
import io.davit.core.internal.routing.Step;
import io.davit.core.internal.routing.UserMountOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** The requests that a {@link Mounter} gets. */
final class NodeRequests {
  private NodeRequests() {}

  static final class Stage extends PluginRequest.ForVolume implements StageRequest {
    private final NodeRecord record;
    private final boolean groupIsMountOption;

    Stage(Step step, NodeRecord record) {
      super(step, record.volume, SecretUse.MOUNT);
      this.record = record;
      groupIsMountOption = step.plugin().info().fsGroupPolicy() == FsGroupPolicy.MOUNT_OPTION;
    }

    @Override
    public Path stagingPath() {
      return record.stagingPath;
    }

    @Override
    public boolean readOnly() {
      return Staging.isReadOnly(record.volume);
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

    Unstage(Step step, Optional<Volume> volume, Optional<Path> device) {
      super(step, () -> volume.flatMap(known -> known.secretRef(SecretUse.MOUNT)));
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
