package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.Provisioner;
import io.davit.api.StorageException;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.PluginCall;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A class's parameters as one plugin sees them: without standard keys, and with no inline key. */
final class ClassParameters {
  private final PluginCall call;
  private final StandardKeys standard;
  private final InlineKeys keys;

  private ClassParameters(
      PluginCall call, Map<String, String> parameters, Optional<String> className, String volume) {
    this.call = call;
    standard = StandardKeys.of(parameters);
    keys = new InlineKeys(call, standard.others(), className, volume);
  }

  static ClassParameters of(PluginCall call, VolumeSpec spec) {
    return new ClassParameters(call, spec.parameters(), spec.className(), spec.name());
  }

  /**
   * Returns parameters for a request that the caller will store. Such a request may outlive its
   * volume or be reused, so even without a class its inline keys go in a Secret that is not deleted
   * with the volume.
   */
  static ClassParameters toStore(PluginCall call, VolumeSpec spec) {
    String owner = spec.className().orElse(call.plugin().id() + "-" + spec.name());
    return new ClassParameters(call, spec.parameters(), Optional.of(owner), spec.name());
  }

  /** Returns parameters that are only to be checked. */
  static ClassParameters of(PluginCall call, Map<String, String> parameters) {
    return new ClassParameters(call, parameters, Optional.empty(), "any");
  }

  InlineKeys keys() {
    return keys;
  }

  /** Checks everything, and reports all problems at once. */
  Parameters parse() {
    List<String> problems = standard.problems();
    try {
      Parameters parsed = Parameters.parse(call.plugin().info().parameters(), keys.forPlugin());
      call.plugin().find(Provisioner.class).ifPresent(provisioner -> provisioner.validate(parsed));
      if (problems.isEmpty()) {
        return parsed;
      }
    } catch (StorageException e) {
      if (problems.isEmpty()) {
        throw e;
      }
      problems.add(e.getMessage());
    }
    throw new StorageException(ErrorKind.INVALID, String.join("; ", problems));
  }
}
