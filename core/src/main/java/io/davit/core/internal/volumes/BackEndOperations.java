package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.Parameters;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.SourceReader;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Checks;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.Provisioners;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** A volume's life on its back end. Each method runs within a call to the provisioning plugin. */
final class BackEndOperations {
  private BackEndOperations() {}

  /** Checks a request, and returns its parameters. */
  static Parameters check(PluginCall call, VolumeSpec spec) {
    call.plugin().require(Provisioner.class, "provision");
    Parameters parameters = ClassParameters.of(call, spec).parse();
    Checks.modes(call.plugin().info(), spec.accessModes(), spec.volumeMode());
    Checks.mountSettings(
        spec.mountOptions(),
        spec.fsType()
            .filter(type -> !type.isEmpty())
            .or(StandardKeys.of(spec.parameters())::fsType));
    for (SecretUse use : SecretUse.values()) {
      PluginProvisionRequest.secretRef(spec, use);
    }
    if (spec.sizeBytes() > spec.limitBytes().orElse(Long.MAX_VALUE)) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "the size %s is over its own limit", Sizes.format(spec.sizeBytes()));
    }
    return parameters;
  }

  static Volume provision(
      PluginCall call, VolumeSpec spec, Intent intent, UnaryOperator<String> driverNames) {
    Provisioner provisioner = call.plugin().require(Provisioner.class, "provision");
    Parameters parameters = check(call, spec);
    Optional<GroupIdRange> range = provisioner.groupIds(parameters);
    if (range.isPresent() && spec.groupId().isEmpty()) {
      throw ErrorKind.INVALID.error(
          "plugin %s needs a group id from %s: set the request's groupId",
          call.plugin().id(), range.get());
    }
    ClassParameters.of(call, spec).storeInlineKeys();
    PluginProvisionRequest request = new PluginProvisionRequest(call, spec, parameters, intent);
    ProvisionResult result = provisioner.provision(request);
    if (result.sizeBytes() < spec.sizeBytes()
        || result.sizeBytes() > spec.limitBytes().orElse(Long.MAX_VALUE)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s exists with the size %s, which does not fit a request for %s",
          spec.name(), Sizes.format(result.sizeBytes()), Sizes.format(spec.sizeBytes()));
    }
    Publications.record(result).forEach(request::remember);
    Publications.publish(call.host(), result);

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
                    .driver(driverNames.apply(other))
                    .attribute(Provisioners.ATTRIBUTE, ownDriver));
    spec.groupId()
        .ifPresent(id -> volume.annotation(Volume.GROUP_ID_ANNOTATION, Integer.toString(id)));
    for (SecretUse use : SecretUse.values()) {
      request.secretRef(use).ifPresent(ref -> volume.secretRef(use, ref));
    }
    return complete(volume, result);
  }

  static void abandon(PluginCall call, VolumeSpec spec, Intent intent) {
    ClassParameters parameters = ClassParameters.of(call, spec);
    call.plugin()
        .require(Provisioner.class, "provision")
        .abandon(new PluginProvisionRequest(call, spec, parameters.parse(), intent));
    Publications.removeAddresses(call.host(), intent.choices());
    Publications.removeSecrets(call.host(), intent.choices());
  }

  static Expansion expand(PluginCall call, Volume volume, long sizeBytes) {
    Expander expander = call.plugin().require(Expander.class, "expand");
    if (sizeBytes < volume.sizeBytes() || sizeBytes <= 0) {
      throw ErrorKind.INVALID.error(
          "volume %s has %s and cannot shrink to %s",
          volume.name(), Sizes.format(volume.sizeBytes()), Sizes.format(sizeBytes));
    }
    Expansion grown = expander.expand(BackEndRequests.expand(call, volume, sizeBytes));
    if (grown.sizeBytes() < sizeBytes) {
      throw ErrorKind.FAILED.error(
          "volume %s grew to %s, not %s",
          volume.name(), Sizes.format(grown.sizeBytes()), Sizes.format(sizeBytes));
    }
    return grown;
  }

  static void delete(PluginCall call, Volume volume) {
    call.plugin()
        .require(Provisioner.class, "delete")
        .delete(call.request(volume, SecretUse.PROVISION));
    FileIntent.of(call, volume.name()).forget();
    try {
      Publications.removeAddresses(call.host(), volume.attributes());
    } catch (StorageException e) {
      // The data is gone, so a refusal that will last must not keep the volume's record alive.
      if (e.kind() != ErrorKind.DENIED && e.kind() != ErrorKind.INVALID) {
        throw e;
      }
      call.scope()
          .notice(
              "volume "
                  + volume.name()
                  + " is deleted, but its Endpoints are left: "
                  + e.getMessage());
    }
    Publications.removeSecrets(call.host(), volume.attributes());
  }

  static Volume adopt(PluginCall call, Volume volume, Optional<VolumeSpec> origin, boolean dryRun) {
    SourceReader reader = call.plugin().require(SourceReader.class, "migrate");
    Optional<ClassParameters> settings = origin.map(spec -> ClassParameters.of(call, spec));
    ProvisionResult result =
        reader.adopt(BackEndRequests.adopt(call, volume, settings.map(ClassParameters::parse)));
    if (!dryRun) {
      settings.ifPresent(ClassParameters::storeInlineKeys);
    }
    Volume.Builder adopted =
        Volume.builder(call.plugin().info().driverName())
            .name(volume.name())
            .annotations(volume.annotations())
            .accessModes(volume.accessModes())
            .volumeMode(volume.volumeMode())
            .readOnly(volume.readOnly())
            .mountOptions(volume.mountOptions());
    volume.fsType().ifPresent(adopted::fsType);
    volume.node().ifPresent(adopted::node);
    return complete(adopted, result);
  }

  private static Volume complete(Volume.Builder volume, ProvisionResult result) {
    result.secretRefs().forEach(volume::secretRef);
    result.fsType().ifPresent(volume::fsType);
    result.node().ifPresent(volume::node);
    return volume
        .handle(result.handle())
        .sizeBytes(result.sizeBytes())
        .attributes(result.attributes())
        .attributes(Publications.record(result))
        .annotations(result.annotations())
        .build();
  }
}
