package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.Names;
import io.davit.api.Pool;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Intent;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.lifecycle.NameGuard;
import io.davit.core.internal.lifecycle.OpenIntent;
import io.davit.core.internal.loading.PluginRegistry;
import io.davit.core.internal.node.MountOperations;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Makes and abandons one volume on its back end, within a call to the provisioning plugin. */
final class BackEndCreation {
  private final PluginCall call;
  private final VolumeSpec spec;
  private final Intent intent;
  private final Provisioner provisioner;
  private final ClassParameters parameters;
  private final ProvisionRequest request;
  private final NameLookup lookup;

  /** Empty for a name that cannot have been used before. */
  private final Optional<NameGuard> guard;

  private final PluginRegistry plugins;
  private final MountOperations mounts;
  private final Map<String, String> poolNames;

  /** Empty for a volume that starts empty. */
  private final Optional<VolumeCopy> copy;

  private final boolean nameMayBeOld;
  private boolean reachedBackEnd;

  private record Made(ProvisionResult result, List<Topology> places) {}

  BackEndCreation(PluginCall call, PluginInvoker invoker, VolumeSpec spec, Intent intent) {
    this.call = call;
    plugins = invoker.plugins();
    mounts = new MountOperations(invoker);
    poolNames = invoker.promises(call.plugin().id()).poolNames();
    this.spec = spec;
    this.intent = intent;
    provisioner = call.plugin().require(Provisioner.class, "provision");
    parameters = ClassParameters.of(call, spec);
    request = new PluginProvisionRequest(call, spec, parameters.parse(), intent);
    copy =
        VolumeCopy.originOf(spec)
            .map(origin -> new VolumeCopy(call, plugins, spec, request.parameters(), intent));
    lookup = new NameLookup(call, spec, request);
    // A name made from a claim's UID is checked only against HandedOutNames, not the back end.
    boolean asks = NameGuard.isNeeded(spec, intent);
    Supplier<NameGuard.Before> backEnd = asks ? lookup::ask : () -> NameGuard.Before.UNKNOWN;
    guard =
        intent instanceof OpenIntent open && open.hasNewName()
            ? Optional.empty()
            : Optional.of(
                new NameGuard(
                    intent, spec.name(), place(), BackEndOperations.handedOutNames(call), backEnd));
    nameMayBeOld = asks && guard.isPresent();
  }

  Volume provision() {
    BackEndOperations.checkBeyondParameters(call, spec);
    VolumeCopy.check(call, plugins, spec);
    Optional<GroupIdRange> range = provisioner.groupIds(request.parameters());
    if (range.isPresent() && spec.groupId().isEmpty()) {
      throw ErrorKind.INVALID.error(
          "plugin %s needs a group id from %s: set the request's groupId",
          call.plugin().id(), range.get());
    }
    parameters.keys().storeIfAbsent();
    // Checked under the name's lock, so that a delete which is under way has ended.
    if (intent instanceof OpenIntent open && open.isDeleting()) {
      // The look fails if the back end cannot be seen, which the caller must mend first.
      throw FileIntent.unfinishedDelete(spec.name(), lookup.ask() == NameGuard.Before.FREE);
    }
    Made made = guard.isPresent() ? guard.get().create(this::create) : create();
    ProvisionResult result = made.result();
    parameters.keys().store();
    Map<String, String> published = Publications.record(result, parameters.keys().ownSecret());
    published.forEach(request::remember);
    Publications.publish(call.host(), result);
    Volume volume =
        BackEndOperations.complete(
            describe(result).accessibleFrom(made.places()), result, published);
    if (guard.filter(NameGuard::foundFree).isPresent()) {
      mounts.noteNew(volume);
    }
    return volume;
  }

  void abandon() {
    // A copy that is being abandoned is never finished, so its source is free at once.
    UnfinishedCopy.ofVolume(call, spec).release();
    guard.ifPresentOrElse(names -> names.abandon(this::clear), this::clear);
    if (NameGuard.reasonToKeep(intent).isEmpty()) {
      Publications.removeAddresses(call.host(), intent.choices());
      Publications.removeSecrets(call.host(), intent.choices());
      parameters.keys().ownSecret().ifPresent(ref -> call.host().secrets().remove(ref));
    }
  }

  private void clear() {
    copy.ifPresent(VolumeCopy::abandon);
    provisioner.abandon(request);
    Overcommit.release(request);
  }

  /** Returns a word that differs if the request points elsewhere. */
  private String place() {
    return Names.digest(parameters.keys().forPlugin().toString(), 12);
  }

  private ProvisionResult createEmpty() {
    call.scope().progress("creating");
    return provisioner.provision(request);
  }

  private ProvisionResult make() {
    reachedBackEnd = true;
    ProvisionResult result = copy.map(VolumeCopy::make).orElseGet(this::createEmpty);
    guard.ifPresent(names -> names.learn(lookup.judgeBy(result.handle())));
    return result;
  }

  /** A refusal has the request abandoned, which must not remove a volume that it only found. */
  private ProvisionResult makeWithin(Overcommit limit) {
    try {
      return limit.create(
          new Overcommit.Creation(request, place(), this::make, this::isOwn, this::hasRoomIn),
          poolNames);
    } catch (StorageException e) {
      if (nameMayBeOld && !reachedBackEnd) {
        guard.ifPresent(NameGuard::withdrawTry);
      }
      throw e;
    }
  }

  /** Returns whether it is known that this request made the volume, and did not find it. */
  private boolean isOwn() {
    return !nameWas(NameGuard.Before.TAKEN) && (!nameMayBeOld || nameWas(NameGuard.Before.FREE));
  }

  /**
   * Returns whether an older volume of this name has its room already. A name may also be taken by
   * what a delete has left, and then the pool's figure is the same with it as without.
   */
  private boolean hasRoomIn(Pool without) {
    return nameWas(NameGuard.Before.TAKEN)
        && Pools.roomFor(call, spec).stream()
            .map(Room::pool)
            .filter(pool -> pool.name().equals(without.name()))
            .flatMapToLong(pool -> pool.promisedBytes().stream())
            .allMatch(all -> all > without.promisedBytes().orElse(0));
  }

  private boolean nameWas(NameGuard.Before answer) {
    return NameGuard.answerIn(intent).equals(Optional.of(answer));
  }

  /** Its refusals come before the name counts as handed out. */
  private Made create() {
    ProvisionResult result =
        Overcommit.ofClass(call, request.parameters()).map(this::makeWithin).orElseGet(this::make);
    requireFit(spec, result.sizeBytes());
    try {
      return new Made(result, VolumePlaces.of(spec, result));
    } catch (StorageException e) {
      if (!isOwn()) {
        guard.ifPresent(names -> names.learn(NameGuard.Before.TAKEN));
      }
      throw e;
    }
  }

  static void requireFit(VolumeSpec spec, long sizeBytes) {
    if (sizeBytes < spec.sizeBytes() || sizeBytes > spec.limitBytes().orElse(Long.MAX_VALUE)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s exists with the size %s, which does not fit a request for %s",
          spec.name(), Sizes.format(sizeBytes), Sizes.format(spec.sizeBytes()));
    }
  }

  private Volume.Builder describe(ProvisionResult result) {
    String ownDriver = call.plugin().info().driverName();
    Volume.Builder volume =
        Volume.builder(ownDriver)
            .name(spec.name())
            .accessModes(request.accessModes())
            .volumeMode(spec.volumeMode())
            .mountOptions(spec.mountOptions());
    if (spec.volumeMode() == VolumeMode.FILESYSTEM) {
      request.fsType().ifPresent(volume::fsType);
    }
    result
        .mountedBy()
        .ifPresent(
            other ->
                volume
                    .driver(plugins.get(other).info().driverName())
                    .attribute(Provisioners.ATTRIBUTE, ownDriver));
    copy.ifPresent(made -> made.describe(volume, result));
    Pools.overcommit(call, request.parameters())
        .ifPresent(multiple -> volume.attribute(Overcommit.ATTRIBUTE, multiple.toPlainString()));
    spec.groupId()
        .ifPresent(id -> volume.annotation(Volume.GROUP_ID_ANNOTATION, Integer.toString(id)));
    for (SecretUse use : SecretUse.values()) {
      request.secretRef(use).ifPresent(ref -> volume.secretRef(use, ref));
    }
    return volume;
  }
}
