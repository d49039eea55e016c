package io.davit.core.internal.overrides;

import io.davit.api.Parameter;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Overrides;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Finds the parameters with which a class would put new volumes where an overridden one is. */
public final class ClassNeeds {
  private ClassNeeds() {}

  /** Returns a request that was made before a volume's server moved, as it would be now. */
  public static VolumeSpec following(VolumeSpec request, Volume moved, Davit runtime) {
    Map<String, Optional<String>> keys = new TreeMap<>();
    Overrides.of(moved).forEach((key, value) -> keys.put(key, Optional.of(value)));
    if (keys.isEmpty()) {
      return request;
    }
    VolumeSpec.Builder now = request.toBuilder();
    of(
            request.provisioner(),
            request.parameters(),
            new Assignments(keys, Map.of()),
            Overridable.of(moved, runtime),
            runtime)
        .forEach(now::parameter);
    return now.build();
  }

  /** Returns the parameters to change, under the names that the class has for them. */
  static Map<String, String> of(
      String provisioner,
      Map<String, String> parameters,
      Assignments assignments,
      Overridable volume,
      Davit runtime) {
    TreeMap<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    given.putAll(parameters);
    Map<String, String> needs = new TreeMap<>();
    for (String key : volume.addressKeys()) {
      volume
          .parameterOf(key)
          .map(Parameter::name)
          .filter(given::containsKey)
          .map(given::ceilingEntry)
          .ifPresent(
              old ->
                  needs.put(old.getKey(), volume.moved(key, old.getValue(), assignments.moves())));
    }
    for (String key : assignments.attributes().keySet()) {
      Map<String, String> wanted = new TreeMap<>();
      Stream.concat(Stream.of(key), Overridable.secretPartner(key).stream())
          .flatMap(name -> volume.parameterOf(name).stream())
          .filter(parameter -> !isSame(parameter, given, volume.valueOf(parameter)))
          .forEach(
              parameter -> {
                String name = parameter.name();
                wanted.put(
                    given.containsKey(name) ? given.ceilingKey(name) : name,
                    volume.valueOf(parameter));
              });
      // Not each kind of class takes it: Heketi, for one, chooses a volume's servers itself.
      if (!wanted.isEmpty() && isValid(provisioner, parameters, wanted, runtime)) {
        needs.putAll(wanted);
      }
    }
    needs.entrySet().removeIf(need -> need.getValue().equals(given.get(need.getKey())));
    return needs;
  }

  /** Compares by meaning, since a volume may record a default that its class leaves out. */
  private static boolean isSame(Parameter<?> parameter, Map<String, String> given, String value) {
    try {
      return Overridable.parsed(parameter, given.getOrDefault(parameter.name(), ""))
          .equals(Overridable.parsed(parameter, value));
    } catch (StorageException malformed) {
      return false;
    }
  }

  private static boolean isValid(
      String provisioner, Map<String, String> parameters, Map<String, String> more, Davit runtime) {
    Map<String, String> all = new TreeMap<>(parameters);
    all.putAll(more);
    try {
      runtime.withNotices(notice -> {}).validate(provisioner, all);
      return true;
    } catch (StorageException refused) {
      return false;
    }
  }
}
