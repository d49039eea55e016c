package io.davit.core.internal.volumes;

import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.Provisioner;
import io.davit.api.SecretData;
import io.davit.api.Volume;
import io.davit.core.AsyncVolumes;
import io.davit.core.Intent;
import io.davit.core.MountOptions;
import io.davit.core.Node;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.ProvisionedVolumes;
import io.davit.core.Room;
import io.davit.core.Snapshots;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.CallOptions;
import io.davit.core.internal.calls.Checks;
import io.davit.core.internal.calls.PluginAttachRequest;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.calls.Subject;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.node.MountOperations;
import io.davit.core.internal.node.NodeOperations;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;

/** Sends each operation to its plugin, under the right lock. */
public class RoutedVolumes implements Volumes {
  private final PluginInvoker invoker;
  private final NodeOperations node;
  private final MountOperations mounts;

  public RoutedVolumes(PluginInvoker invoker) {
    this.invoker = invoker;
    node = new NodeOperations(invoker);
    mounts = new MountOperations(invoker);
  }

  /** Returns the services of a runtime that Davit has built. */
  public static HostServices hostOf(Volumes runtime) {
    return invokerOf(runtime).host();
  }

  /** Returns what the plugin of such a runtime says of where a volume's data is. */
  public static Optional<String> locationOf(Volumes runtime, Volume volume) {
    return invokerOf(runtime)
        .call(
            volume.driver(),
            Operation.VALIDATE,
            Subject.volume(volume.name()),
            call -> call.plugin().find(Mounter.class).flatMap(mounter -> mounter.location(volume)));
  }

  protected static PluginInvoker invokerOf(Volumes runtime) {
    return ((RoutedVolumes) runtime).invoker;
  }

  /** Returns a view of such a runtime whose calls take at most this long, or its own time-out. */
  public static Volumes within(Volumes runtime, Duration limit) {
    return runtime.withTimeout(invokerOf(runtime).options().timeoutWithin(limit));
  }

  @Override
  public void validate(String provisioner, Map<String, String> parameters) {
    invoker.call(
        provisioner,
        Operation.VALIDATE,
        Subject.other(provisioner),
        call -> ClassParameters.of(call, parameters).parse());
  }

  @Override
  public void validate(VolumeSpec spec) {
    check(
        spec,
        PluginInvoker.done(
            call -> {
              BackEndOperations.check(call, spec);
              VolumeCopy.check(call, invoker.plugins(), spec);
            }));
  }

  @Override
  public void validate(Volume volume) {
    invoker.call(
        volume.driver(),
        Operation.VALIDATE,
        Subject.volume(volume.name()),
        PluginInvoker.done(call -> Checks.volume(call, volume)));
  }

  @Override
  public Optional<GroupIdRange> groupIds(VolumeSpec spec) {
    return check(
        spec,
        call ->
            call.plugin()
                .require(Provisioner.class, "provision")
                .groupIds(ClassParameters.of(call, spec).parse()));
  }

  @Override
  public VolumeSpec withoutInlineSecrets(VolumeSpec spec) {
    return check(
        spec,
        call -> {
          ClassParameters parameters = ClassParameters.toStore(call, spec);
          // A misspelt key would otherwise be stored in the clear.
          parameters.parse();
          parameters.keys().store();
          return spec.toBuilder().parameters(parameters.keys().references()).build();
        });
  }

  @Override
  public Volume provision(VolumeSpec spec) {
    return new DirectProvisioner(this, invoker).provision(spec);
  }

  @Override
  public Volume provision(VolumeSpec spec, Intent intent) {
    Operation operation =
        spec.sourceSnapshot()
            .map(source -> Operation.RESTORE)
            .orElse(spec.sourceVolume().isPresent() ? Operation.CLONE : Operation.PROVISION);
    PromiseWarning warning = new PromiseWarning(invoker, spec.provisioner());
    Volume volume =
        byName(
            spec, operation, call -> new BackEndCreation(call, invoker, spec, intent).provision());
    warning.made(spec, volume);
    return volume;
  }

  @Override
  public void abandon(VolumeSpec spec) {
    new DirectProvisioner(this, invoker).abandon(spec);
  }

  @Override
  public void abandon(VolumeSpec spec, Intent intent) {
    byName(
        spec,
        Operation.ABANDON,
        PluginInvoker.done(call -> new BackEndCreation(call, invoker, spec, intent).abandon()));
  }

  @Override
  public Expansion expand(Volume volume, long sizeBytes) {
    return new BackEndGrowth(invoker, volume, sizeBytes).run();
  }

  @Override
  public Volume grow(Volume volume, long sizeBytes) {
    Expansion expansion = expand(volume, sizeBytes);
    Volume grown = volume.toBuilder().sizeBytes(expansion.sizeBytes()).build();
    if (expansion.nodeStepNeeded()) {
      NodeGrowth.growIfMounted(this, grown, invoker.options().notices());
    }
    return grown;
  }

  @Override
  public void delete(Volume volume) {
    new Deletion(invoker, volume).run();
  }

  @Override
  public Map<String, String> attach(Volume volume, NodeId id, boolean readOnly) {
    return invoker.callLocked(
        volume.driver(),
        volume.handle(),
        Operation.ATTACH,
        Subject.volume(volume.name()),
        call -> {
          new CopyHolds(call.host().home()).admitNode(volume, readOnly);
          return PluginAttachRequest.attach(call, volume, id, readOnly);
        });
  }

  @Override
  public void detach(Volume volume, NodeId id) {
    shutOut(volume, id, call -> PluginAttachRequest.detach(call, volume, id));
  }

  @Override
  public void fence(Volume volume, NodeId id) {
    shutOut(volume, id, call -> PluginAttachRequest.fence(call, volume, id));
  }

  @Override
  public void mount(Volume volume, Path target, MountOptions options) {
    mounts.mount(new DirectVolumes(invoker.host()).withLatestSize(volume), target, options);
  }

  @Override
  public void unmount(Path target) {
    if (!mounts.unmount(target).wasMounted()) {
      invoker.options().notices().accept("nothing is mounted at " + target);
    }
  }

  @Override
  public Node node() {
    return node;
  }

  @Override
  public ProvisionedVolumes provisioned() {
    return new DirectVolumes(invoker.host());
  }

  @Override
  public Snapshots snapshots() {
    return new RoutedSnapshots(this, invoker);
  }

  @Override
  public AsyncVolumes async() {
    return new BackgroundVolumes(invoker);
  }

  @Override
  public Volume readSource(
      String field, Map<String, ?> source, String volumeName, String namespace) {
    return invoker.call(
        invoker.plugins().reading(field).id(),
        Operation.VALIDATE,
        Subject.volume(volumeName),
        new SourceFields(field, source, volumeName, namespace)::readWith);
  }

  @Override
  public Volume adopt(Volume volume, Optional<VolumeSpec> origin, boolean dryRun) {
    return invoker.call(
        volume.driver(),
        Operation.INSPECT,
        Subject.volume(volume.name()),
        call -> BackEndOperations.adopt(call, volume, origin, dryRun));
  }

  @Override
  public List<ListedVolume> list(VolumeSpec spec) {
    return invoker.call(
        spec.provisioner(),
        Operation.LIST,
        Subject.other(spec.className().orElse(spec.provisioner())),
        call ->
            List.copyOf(
                call.plugin()
                    .require(Lister.class, "list")
                    .list(BackEndRequests.list(call, spec))));
  }

  @Override
  public List<Room> room(VolumeSpec spec) {
    return invoker.call(
        spec.provisioner(),
        Operation.INSPECT,
        Subject.other(spec.className().orElse(spec.provisioner())),
        call -> Pools.roomFor(call, spec));
  }

  @Override
  public OptionalLong usedBytes(Volume volume) {
    return new UsedSpace(invoker, volume).bytes();
  }

  @Override
  public boolean exists(Volume volume) {
    return invoker.call(
        Provisioners.provisionerOf(volume),
        Operation.INSPECT,
        Subject.volume(volume.name()),
        call -> BackEndOperations.exists(call, volume));
  }

  @Override
  public Volumes withSecret(SecretData secret) {
    CallOptions old = invoker.options();
    return with(new CallOptions(old.timeout(), Optional.of(secret), old.notices()));
  }

  @Override
  public Volumes withNotices(Consumer<String> notices) {
    CallOptions old = invoker.options();
    return with(new CallOptions(old.timeout(), old.secret(), notices));
  }

  @Override
  public Volumes withTimeout(Duration timeout) {
    return with(invoker.options().withTimeout(timeout));
  }

  protected Volumes with(CallOptions options) {
    return new RoutedVolumes(invoker.with(options));
  }

  private <T> T check(VolumeSpec spec, Function<PluginCall, T> work) {
    return invoker.call(spec.provisioner(), Operation.VALIDATE, Subject.volume(spec.name()), work);
  }

  private <T> T byName(VolumeSpec spec, Operation operation, Function<PluginCall, T> work) {
    String pluginId = invoker.plugins().get(spec.provisioner()).id();
    String nameLock = PluginCall.nameLock(pluginId, spec.name());
    // The source's lock comes first, as a volume's comes before its name's in a delete.
    Optional<String> sourceLock = sourceLock(pluginId, spec);
    return invoker.call(
        spec.provisioner(),
        operation,
        Subject.volume(spec.name()),
        Optional.of(sourceLock.orElse(nameLock)),
        sourceLock.isEmpty()
            ? work
            : call -> call.host().locks().call(nameLock, () -> work.apply(call)));
  }

  private Optional<String> sourceLock(String pluginId, VolumeSpec spec) {
    return spec.sourceSnapshot()
        .map(source -> PluginCall.snapshotLock(pluginId, source.handle()))
        .or(
            () ->
                spec.sourceVolume()
                    .map(
                        source ->
                            PluginCall.volumeLock(
                                invoker.plugins().get(source.driver()).id(), source.handle())));
  }

  private void shutOut(Volume volume, NodeId id, Consumer<PluginCall> onBackEnd) {
    invoker.runLocked(
        volume,
        Operation.DETACH,
        onBackEnd.andThen(call -> attachments(invoker, volume).remove(volume.handle(), id)));
  }

  static AttachmentRecords attachments(PluginInvoker invoker, Volume volume) {
    return new AttachmentRecords(
        invoker.host().home(), invoker.plugins().get(volume.driver()).id());
  }
}
