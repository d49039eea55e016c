package io.davit.core.internal.overrides;

import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeAttribute;
import io.davit.core.Davit;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.calls.Provisioners;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A volume with what its plugins say of its attributes. */
record Overridable(Volume volume, List<PluginInfo> plugins, Map<String, VolumeAttribute> known) {
  static Overridable of(Volume volume, Davit runtime) {
    List<PluginInfo> plugins =
        Stream.of(Provisioners.provisionerOf(volume), volume.driver())
            .distinct()
            .map(name -> runtime.plugin(name).info())
            .toList();
    Map<String, VolumeAttribute> known = new LinkedHashMap<>();
    plugins.forEach(plugin -> Overrides.possible(plugin, volume).forEach(known::putIfAbsent));
    return new Overridable(volume, plugins, known);
  }

  Overridable with(Map<String, String> overrides) {
    return new Overridable(Overrides.with(volume, overrides), plugins, known);
  }

  List<String> addressKeys() {
    return known.values().stream()
        .filter(VolumeAttribute::holdsAddresses)
        .map(VolumeAttribute::name)
        .toList();
  }

  boolean identifiesData(String key) {
    return Optional.ofNullable(known.get(key)).filter(VolumeAttribute::identifiesData).isPresent();
  }

  /** Returns false only if both name their servers, and have none in common. */
  boolean mayShareServerWith(Volume other) {
    Set<String> own = hosts();
    Set<String> theirs = new Overridable(other, plugins, known).hosts();
    return own.isEmpty() || theirs.isEmpty() || !Collections.disjoint(own, theirs);
  }

  Set<String> hosts(String key) {
    return AddressList.hosts(volume.attribute(key).orElse(""));
  }

  Set<String> hosts() {
    return addressKeys().stream()
        .flatMap(key -> hosts(key).stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Returns a value of this attribute, or of its parameter, with some servers replaced. */
  String moved(String key, String list, Map<String, String> moves) {
    String plain = AddressList.replace(list, moves, false);
    try {
      parameterOf(key).ifPresent(parameter -> parsed(parameter, plain));
      return plain;
    } catch (StorageException refused) {
      // Some take an IPv6 address only in brackets, even with no port.
      return AddressList.replace(list, moves, true);
    }
  }

  static Optional<?> parsed(Parameter<?> parameter, String value) {
    return Parameters.parse(List.of(parameter), Map.of(parameter.name(), value)).find(parameter);
  }

  /** Returns the class's parameter that an attribute records. */
  Optional<Parameter<?>> parameterOf(String key) {
    return Optional.ofNullable(known.get(key))
        .flatMap(VolumeAttribute::parameter)
        .flatMap(name -> parameters().filter(one -> one.name().equals(name)).findFirst());
  }

  Stream<Parameter<?>> parameters() {
    return plugins.stream().flatMap(plugin -> plugin.parameters().stream());
  }

  /** Returns the value that a class would need to give its volumes these attributes. */
  String valueOf(Parameter<?> parameter) {
    return known.values().stream()
        .filter(attribute -> attribute.parameter().equals(Optional.of(parameter.name())))
        .flatMap(attribute -> volume.attribute(attribute.name()).stream())
        .filter(value -> !value.isEmpty())
        .collect(Collectors.joining(","));
  }

  /** Returns what it has recorded of its class, which all volumes of one place have in common. */
  Map<String, String> place() {
    Map<String, String> recorded = new TreeMap<>(volume.attributes());
    recorded.keySet().removeIf(key -> parameterOf(key).isEmpty());
    return recorded;
  }

  /** Returns the other half of a Secret's reference, as {@code SecretParameters} names the two. */
  static Optional<String> secretPartner(String key) {
    if (!key.matches(".*[sS]ecretName(space)?")) {
      return Optional.empty();
    }
    return Optional.of(key.endsWith("space") ? key.replaceFirst("space$", "") : key + "space");
  }
}
