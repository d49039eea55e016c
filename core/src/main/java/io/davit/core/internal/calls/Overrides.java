package io.davit.core.internal.calls;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.CapacityReporter;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.Volume;
import io.davit.api.VolumeAttribute;
import io.davit.api.internal.Spelling;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.VolumeJson;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The annotations with which an administrator corrects what a volume has recorded. */
public final class Overrides {
  private Overrides() {}

  /** Returns those of the annotations that are overrides, under their whole names. */
  public static Map<String, String> in(Map<String, String> annotations) {
    Map<String, String> overrides = new TreeMap<>(annotations);
    overrides.keySet().removeIf(name -> !name.startsWith(Volume.OVERRIDE_PREFIX));
    return overrides;
  }

  /** Returns a volume's overrides by the names of their attributes. */
  public static Map<String, String> of(Volume volume) {
    Map<String, String> byAttribute = new TreeMap<>();
    in(volume.annotations())
        .forEach(
            (name, value) ->
                byAttribute.put(name.substring(Volume.OVERRIDE_PREFIX.length()), value));
    return byAttribute;
  }

  /** Returns a volume that has just these overrides, given as {@link #of} returns them. */
  public static Volume with(Volume volume, Map<String, String> overrides) {
    ObjectNode json = JsonFiles.create();
    VolumeJson.write(volume, json);
    replace(json.withObjectProperty("annotations"), overrides);
    return VolumeJson.read(json);
  }

  public static void replace(ObjectNode annotations, Map<String, String> overrides) {
    annotations.remove(in(JsonFiles.map(annotations)).keySet());
    overrides.forEach((name, value) -> annotations.put(Volume.OVERRIDE_PREFIX + name, value));
  }

  /** Returns what can be overridden on a volume: what its plugin declares, and what it records. */
  public static Map<String, VolumeAttribute> possible(PluginInfo plugin, Volume volume) {
    Map<String, VolumeAttribute> known = new LinkedHashMap<>();
    plugin.attributes().forEach(attribute -> known.put(attribute.name(), attribute));
    for (Parameter<?> parameter : plugin.parameters()) {
      if (parameter.equals(CapacityReporter.OVERCOMMIT)
          || (!parameter.isSecret() && volume.attributes().containsKey(parameter.name()))) {
        known.putIfAbsent(parameter.name(), VolumeAttribute.of(parameter));
      }
    }
    volume.attributes().keySet().stream()
        // An annotation's name has no room for a second slash.
        .filter(name -> !name.contains("/"))
        .forEach(name -> known.putIfAbsent(name, VolumeAttribute.named(name)));
    return known;
  }

  /** Returns the attribute that was probably meant, also by the name of its class parameter. */
  public static Optional<String> meant(String name, Map<String, VolumeAttribute> known) {
    return known.values().stream()
        .filter(attribute -> attribute.parameter().filter(name::equalsIgnoreCase).isPresent())
        .map(VolumeAttribute::name)
        .findFirst()
        .or(() -> Spelling.nearest(name, known.keySet()));
  }

  /** Returns a warning for each override that names no attribute, and so does nothing. */
  static List<String> strays(PluginInfo plugin, Volume volume) {
    Map<String, VolumeAttribute> known = possible(plugin, volume);
    // A plugin that declares none, or another one that made the volume, may read more than these.
    boolean complete = !plugin.attributes().isEmpty() && Provisioners.makerOf(volume).isEmpty();
    List<String> warnings = new ArrayList<>();
    for (String name : of(volume).keySet()) {
      Optional<String> meant = meant(name, known);
      if (!known.containsKey(name) && (complete || meant.isPresent())) {
        warnings.add(
            "volume %s has no attribute that %s%s could override%s"
                .formatted(
                    volume.name(),
                    Volume.OVERRIDE_PREFIX,
                    name,
                    meant
                        .map(near -> " (did you mean " + Volume.OVERRIDE_PREFIX + near + "?)")
                        .orElse("")));
      }
    }
    return warnings;
  }
}
