package io.davit.core.internal.volumes;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginRequest;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** A checked request for a volume, as its plugin sees it. */
class PluginProvisionRequest extends PluginRequest implements ProvisionRequest {
  private final VolumeSpec spec;
  private final PluginInfo plugin;
  private final StandardKeys standard;
  private final Parameters parameters;
  private final Choices choices;

  PluginProvisionRequest(PluginCall call, VolumeSpec spec, Parameters parameters, Intent intent) {
    super(call, () -> secretRef(spec, SecretUse.PROVISION));
    this.spec = spec;
    this.parameters = parameters;
    plugin = call.plugin().info();
    standard = StandardKeys.of(spec.parameters());
    choices = new Choices(intent);
  }

  static Optional<ObjectRef> secretRef(VolumeSpec spec, SecretUse use) {
    return spec.secretRef(use)
        .or(() -> StandardKeys.of(spec.parameters()).secret(use, spec, Map.of()));
  }

  static Optional<String> askedFsType(VolumeSpec spec) {
    return spec.fsType()
        .filter(type -> !type.isEmpty())
        .or(StandardKeys.of(spec.parameters())::fsType);
  }

  @Override
  public Optional<ObjectRef> secretRef(SecretUse use) {
    return secretRef(spec, use);
  }

  @Override
  public String name() {
    return spec.name();
  }

  @Override
  public long sizeBytes() {
    return spec.sizeBytes();
  }

  @Override
  public long sizeBytes(long unitBytes, long minimumBytes) {
    long size = Sizes.roundUp(Math.max(spec.sizeBytes(), minimumBytes), unitBytes);
    if (size > spec.limitBytes().orElse(size)) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "the minimum size that fits is %s, which is over the limit of %s",
          Sizes.format(size), Sizes.format(spec.limitBytes().getAsLong()));
    }
    return size;
  }

  @Override
  public Set<AccessMode> accessModes() {
    if (!spec.accessModes().isEmpty()) {
      return spec.accessModes();
    }
    // Kubernetes allows ReadWriteOncePod only on its own.
    Set<AccessMode> all = EnumSet.copyOf(plugin.accessModes());
    if (all.size() > 1) {
      all.remove(AccessMode.READ_WRITE_ONCE_POD);
    }
    return all;
  }

  @Override
  public VolumeMode volumeMode() {
    return spec.volumeMode();
  }

  @Override
  public Optional<String> fsType() {
    return askedFsType(spec).or(() -> VolumeCopy.originOf(spec).flatMap(Volume::fsType));
  }

  @Override
  public Parameters parameters() {
    return parameters;
  }

  @Override
  public String provisioner() {
    return spec.provisioner();
  }

  @Override
  public Optional<ObjectRef> claim() {
    return spec.claim().or(standard::claim);
  }

  @Override
  public Optional<String> claimUid() {
    return spec.claimUid();
  }

  @Override
  public OptionalInt groupId() {
    return spec.groupId();
  }

  @Override
  public Optional<String> selectedNode() {
    return spec.selectedNode();
  }

  @Override
  public List<Topology> requisiteTopologies() {
    return spec.requisiteTopologies();
  }

  @Override
  public List<Topology> preferredTopologies() {
    return spec.preferredTopologies();
  }

  @Override
  public void remember(String key, String value) {
    choices.remember(key, value);
  }

  @Override
  public Optional<String> recall(String key) {
    return choices.recall(key);
  }
}
