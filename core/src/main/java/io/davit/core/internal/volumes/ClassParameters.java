package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.StorageException;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.PluginCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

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
    PluginInfo plugin = call.plugin().info();
    Map<String, String> values = new TreeMap<>(keys.forPlugin());
    takeUnsupported(plugin, values).ifPresent(problems::add);
    try {
      Parameters parsed = Parameters.parse(plugin.parameters(), values);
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

  /** Removes the parameters that the plugin is known to lack, and names those that have a value. */
  private static Optional<String> takeUnsupported(PluginInfo plugin, Map<String, String> values) {
    List<String> set = new ArrayList<>();
    for (String name : List.copyOf(values.keySet())) {
      if (plugin.unsupportedParameters().stream().anyMatch(name::equalsIgnoreCase)
          && !"".equals(values.remove(name))) {
        set.add(name);
      }
    }
    return set.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "Davit's %s plugin lacks the parameter%s %s"
                .formatted(plugin.id(), set.size() == 1 ? "" : "s", String.join(", ", set)));
  }
}
