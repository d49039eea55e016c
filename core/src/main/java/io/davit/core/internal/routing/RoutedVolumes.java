package io.davit.core.internal.routing;

import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Provisioner;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.MountOptions;
import io.davit.core.Node;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.node.NodeOperations;
import io.davit.core.internal.node.WholeMounts;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** Sends each operation to its plugin, under the right lock. */
public class RoutedVolumes implements Volumes {
  private final Calls calls;
  private final NodeOperations node;
  private final WholeMounts mounts;

  public RoutedVolumes(Calls calls) {
    this.calls = calls;
    node = new NodeOperations(calls);
    mounts = new WholeMounts(calls);
  }

  @Override
  public void validate(String provisioner, Map<String, String> parameters) {
    calls.call(
        provisioner,
        Operation.VALIDATE,
        provisioner,
        step -> new ClassParameters(step, parameters, Optional.empty()).parse());
  }

  @Override
  public void validate(VolumeSpec spec) {
    check(spec, step -> Provisioning.check(step, spec));
  }

  @Override
  public void validate(Volume volume) {
    calls.call(
        volume.driver(),
        Operation.VALIDATE,
        volume.name(),
        Calls.done(step -> Checks.volume(step, volume)));
  }

  @Override
  public Optional<GroupIdRange> groupIds(VolumeSpec spec) {
    return check(
        spec,
        step ->
            step.plugin()
                .require(Provisioner.class, "provision")
                .groupIds(ClassParameters.of(step, spec).parse()));
  }

  @Override
  public VolumeSpec withoutInlineSecrets(VolumeSpec spec) {
    return check(
        spec,
        step -> {
          ClassParameters parameters = ClassParameters.of(step, spec);
          // A misspelt key would otherwise be stored in the clear.
          parameters.parse();
          return spec.toBuilder().parameters(parameters.storeInlineKeys()).build();
        });
  }

  @Override
  public Volume provision(VolumeSpec spec) {
    return byName(
        spec,
        Operation.PROVISION,
        step -> {
          FileIntent intent = FileIntent.of(step, spec.name());
          Volume volume = Provisioning.provision(step, spec, intent, this::driverName);
          intent.finish();
          return volume;
        });
  }

  @Override
  public Volume provision(VolumeSpec spec, Intent intent) {
    return byName(
        spec,
        Operation.PROVISION,
        step -> Provisioning.provision(step, spec, intent, this::driverName));
  }

  @Override
  public void abandon(VolumeSpec spec) {
    byName(
        spec,
        Operation.ABANDON,
        Calls.done(
            step -> {
              FileIntent intent = FileIntent.of(step, spec.name());
              if (intent.isFinished()) {
                step.call()
                    .notice(
                        "volume " + spec.name() + " was finished and is kept; delete removes it");
                return;
              }
              Provisioning.abandon(step, spec, intent);
              intent.forget();
            }));
  }

  @Override
  public void abandon(VolumeSpec spec, Intent intent) {
    byName(spec, Operation.ABANDON, Calls.done(step -> Provisioning.abandon(step, spec, intent)));
  }

  @Override
  public Expansion expand(Volume volume, long sizeBytes) {
    return onBackEnd(
        volume, Operation.EXPAND, step -> Provisioning.expand(step, volume, sizeBytes));
  }

  @Override
  public void delete(Volume volume) {
    mounts.releaseLeftovers(volume);
    onBackEnd(volume, Operation.DELETE, Calls.done(step -> deleteByName(step, volume)));
  }

  @Override
  public Map<String, String> attach(Volume volume, NodeId id, boolean readOnly) {
    return calls.callLocked(
        volume.driver(),
        volume.handle(),
        Operation.ATTACH,
        volume.name(),
        step -> NodeAccess.attach(step, volume, id, readOnly));
  }

  @Override
  public void detach(Volume volume, NodeId id) {
    calls.runLocked(
        volume.driver(),
        volume.handle(),
        Operation.DETACH,
        volume.name(),
        step -> NodeAccess.detach(step, volume, id));
  }

  @Override
  public void fence(Volume volume, NodeId id) {
    calls.runLocked(
        volume.driver(),
        volume.handle(),
        Operation.DETACH,
        volume.name(),
        step -> NodeAccess.fence(step, volume, id));
  }

  @Override
  public void mount(Volume volume, Path target, MountOptions options) {
    mounts.mount(volume, target, options);
  }

  @Override
  public void unmount(Path target) {
    mounts.unmount(target);
  }

  @Override
  public Node node() {
    return node;
  }

  @Override
  public Volume readSource(
      String field, Map<String, ?> source, String volumeName, String namespace) {
    return calls.call(
        calls.plugins().reading(field).id(),
        Operation.VALIDATE,
        volumeName,
        new SourceFields(field, source, volumeName, namespace)::readWith);
  }

  @Override
  public Volume adopt(Volume volume, Optional<VolumeSpec> origin, boolean dryRun) {
    return calls.call(
        volume.driver(),
        Operation.INSPECT,
        volume.name(),
        step -> Provisioning.adopt(step, volume, origin, dryRun));
  }

  @Override
  public List<ListedVolume> list(VolumeSpec spec) {
    return calls.call(
        spec.provisioner(),
        Operation.LIST,
        spec.className().orElse(spec.provisioner()),
        step ->
            List.copyOf(
                step.plugin().require(Lister.class, "list").list(Requests.list(step, spec))));
  }

  @Override
  public boolean exists(Volume volume) {
    return calls.call(
        Provisioning.provisionerOf(volume),
        Operation.INSPECT,
        volume.name(),
        step ->
            step.plugin()
                .require(Lister.class, "list")
                .exists(step.request(volume, SecretUse.PROVISION)));
  }

  @Override
  public Volumes withSecret(SecretData secret) {
    CallOptions old = calls.options();
    return with(new CallOptions(old.timeout(), Optional.of(secret), old.notices()));
  }

  @Override
  public Volumes withNotices(Consumer<String> notices) {
    CallOptions old = calls.options();
    return with(new CallOptions(old.timeout(), old.secret(), notices));
  }

  @Override
  public Volumes withTimeout(Duration timeout) {
    CallOptions old = calls.options();
    return with(new CallOptions(timeout, old.secret(), old.notices()));
  }

  private Volumes with(CallOptions options) {
    return new RoutedVolumes(calls.with(options));
  }

  private <T> T check(VolumeSpec spec, Function<Step, T> work) {
    return calls.call(spec.provisioner(), Operation.VALIDATE, spec.name(), work);
  }

  private <T> T byName(VolumeSpec spec, Operation operation, Function<Step, T> work) {
    String lock = nameLock(calls.plugins().get(spec.provisioner()).id(), spec.name());
    return calls.call(spec.provisioner(), operation, spec.name(), Optional.of(lock), work);
  }

  // The lock is the mounting plugin's, so that a delete and a mount exclude each other.
  private <T> T onBackEnd(Volume volume, Operation operation, Function<Step, T> work) {
    String lock = Step.volumeLock(calls.plugins().get(volume.driver()).id(), volume.handle());
    return calls.call(
        Provisioning.provisionerOf(volume), operation, volume.name(), Optional.of(lock), work);
  }

  // Under the name's lock too, or a provision could return the volume that is going.
  private void deleteByName(Step step, Volume volume) {
    step.host()
        .locks()
        .run(
            nameLock(step.plugin().id(), volume.name()),
            () -> mounts.whileUnused(volume, () -> Provisioning.delete(step, volume)));
  }

  private static String nameLock(String pluginId, String volumeName) {
    return pluginId + " volume named " + volumeName;
  }

  private String driverName(String plugin) {
    return calls.plugins().get(plugin).info().driverName();
  }
}
