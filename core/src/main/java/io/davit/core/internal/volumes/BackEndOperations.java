package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.Lister;
import io.davit.api.Parameters;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.SourceReader;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Checks;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.lifecycle.HandedOutNames;
import java.util.Map;
import java.util.Optional;

/**
 * Checks a request, and grows, deletes or adopts a volume. Each method runs within a call to the
 * provisioning plugin.
 */
final class BackEndOperations {
  private BackEndOperations() {}

  /** Checks a request, and returns its parameters. */
  static Parameters check(PluginCall call, VolumeSpec spec) {
    call.plugin().require(Provisioner.class, "provision");
    Parameters parameters = ClassParameters.of(call, spec).parse();
    checkBeyondParameters(call, spec);
    return parameters;
  }

  /** Checks a request's modes, mount settings, Secrets and size. */
  static void checkBeyondParameters(PluginCall call, VolumeSpec spec) {
    Checks.modes(call.plugin().info(), spec.accessModes(), spec.volumeMode());
    Checks.mountSettings(spec.mountOptions(), PluginProvisionRequest.askedFsType(spec));
    for (SecretUse use : SecretUse.values()) {
      PluginProvisionRequest.secretRef(spec, use);
    }
    if (spec.sizeBytes() > spec.limitBytes().orElse(Long.MAX_VALUE)) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "the size %s is over its own limit", Sizes.format(spec.sizeBytes()));
    }
  }

  static HandedOutNames handedOutNames(PluginCall call) {
    return new HandedOutNames(call.host().home(), call.plugin().info().driverName());
  }

  static Expansion expand(PluginCall call, Volume volume, long sizeBytes) {
    Expander expander = call.plugin().require(Expander.class, "expand");
    if (sizeBytes < volume.sizeBytes() || sizeBytes <= 0) {
      throw ErrorKind.INVALID.error(
          "volume %s has %s and cannot shrink to %s",
          volume.name(), Sizes.format(volume.sizeBytes()), Sizes.format(sizeBytes));
    }
    call.scope().progress("growing on the back end");
    Expansion grown = expander.expand(BackEndRequests.expand(call, volume, sizeBytes));
    if (grown.sizeBytes() < sizeBytes) {
      throw ErrorKind.FAILED.error(
          "volume %s grew to %s, not %s",
          volume.name(), Sizes.format(grown.sizeBytes()), Sizes.format(sizeBytes));
    }
    return grown;
  }

  static boolean exists(PluginCall call, Volume volume) {
    Lister lister = call.plugin().require(Lister.class, "list");
    return !InlineKeys.hasGoneWith(call, volume)
        && lister.exists(call.request(volume, SecretUse.PROVISION));
  }

  static void delete(PluginCall call, Volume volume) {
    Optional<FileIntent> record = FileIntent.recording(call.host(), call.plugin().id(), volume);
    if (InlineKeys.hasGoneWith(call, volume)) {
      record.ifPresent(FileIntent::remove);
      return;
    }
    deleteData(call, volume, record);
    record.ifPresent(FileIntent::remove);
    FileIntent byName = new FileIntent(call.host(), call.plugin().id(), volume.name());
    // A repeated delete must leave alone a newer volume that has taken the name since.
    if (byName.recorded().isEmpty()) {
      byName.remove();
      handedOutNames(call).remove(volume.name());
    }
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

  private static void deleteData(PluginCall call, Volume volume, Optional<FileIntent> record) {
    Provisioner provisioner = call.plugin().require(Provisioner.class, "delete");
    boolean wasWhole = record.filter(intent -> !intent.isDeleting()).isPresent();
    record.ifPresent(intent -> intent.noteDeleting(true));
    call.scope().progress("deleting");
    try {
      provisioner.delete(call.request(volume, SecretUse.PROVISION));
    } catch (StorageException e) {
      if (wasWhole && FailureRules.leavesDataWhole(e.kind())) {
        record.ifPresent(intent -> intent.noteDeleting(false));
      }
      throw e;
    }
  }

  static Volume adopt(PluginCall call, Volume volume, Optional<VolumeSpec> origin, boolean dryRun) {
    SourceReader reader = call.plugin().require(SourceReader.class, "migrate");
    Optional<ClassParameters> settings = origin.map(spec -> ClassParameters.of(call, spec));
    ProvisionResult result =
        reader.adopt(BackEndRequests.adopt(call, volume, settings.map(ClassParameters::parse)));
    if (!dryRun) {
      settings.ifPresent(parameters -> parameters.keys().store());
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
    adopted.accessibleFrom(volume.accessibleFrom());
    return complete(
        adopted,
        result,
        Publications.record(result, settings.flatMap(parameters -> parameters.keys().ownSecret())));
  }

  static Volume complete(
      Volume.Builder volume, ProvisionResult result, Map<String, String> published) {
    result.secretRefs().forEach(volume::secretRef);
    result.fsType().ifPresent(volume::fsType);
    result.node().ifPresent(volume::node);
    return volume
        .handle(result.handle())
        .sizeBytes(result.sizeBytes())
        .attributes(result.attributes())
        .attributes(published)
        .annotations(result.annotations())
        .build();
  }
}
