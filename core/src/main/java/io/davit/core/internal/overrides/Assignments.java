package io.davit.core.internal.overrides;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeAttribute;
import io.davit.api.internal.Spelling;
import io.davit.core.internal.calls.Overrides;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a request's keys mean.
 *
 * @param attributes their new values; empty where an override is to go
 * @param moves the servers' new addresses, by their old ones
 */
record Assignments(Map<String, Optional<String>> attributes, Map<String, String> moves) {
  /** Tells attributes from addresses, and refuses a key that is neither for these volumes. */
  static Assignments read(Map<String, Optional<String>> words, List<Overridable> volumes) {
    Map<String, VolumeAttribute> known = new LinkedHashMap<>();
    Set<String> overridden = new HashSet<>();
    Set<String> hosts = new TreeSet<>();
    for (Overridable one : volumes) {
      known.putAll(one.known());
      overridden.addAll(Overrides.of(one.volume()).keySet());
      hosts.addAll(one.hosts());
    }
    Assignments read = new Assignments(new LinkedHashMap<>(), new LinkedHashMap<>());
    words.forEach(
        (key, value) -> {
          refuseInlineKey(key, volumes);
          if (known.containsKey(key) || (value.isEmpty() && overridden.contains(key))) {
            read.attributes.put(key, value);
          } else if (value.isPresent() && isAddress(key, value.get(), known, hosts)) {
            read.addMove(key, value.get());
          } else if (value.isPresent() || Overrides.meant(key, known).isPresent()) {
            throw unknown(key, known, hosts);
          }
        });
    read.moves.forEach(
        (from, to) -> {
          if (read.moves.containsKey(to)) {
            throw ErrorKind.INVALID.error(
                "%s is both an old and a new address, so a repeat would move it again", to);
          }
        });
    return read;
  }

  /** Returns the volume as it will be. A value that it has recorded needs no override. */
  Overridable applyTo(Overridable old) {
    Volume volume = old.volume();
    Map<String, Optional<String>> values = new LinkedHashMap<>(attributes);
    for (String key : old.addressKeys()) {
      if (!Collections.disjoint(old.hosts(key), moves.keySet())) {
        values.putIfAbsent(key, volume.attribute(key).map(list -> old.moved(key, list, moves)));
      }
    }
    Map<String, String> overrides = Overrides.of(volume);
    values.forEach(
        (key, value) -> {
          if (value.isPresent() && !old.known().containsKey(key)) {
            throw ErrorKind.INVALID.error("it has no attribute \"%s\"", key);
          }
          overrides.remove(key);
          value
              .filter(text -> !text.equals(volume.attributes().get(key)))
              .ifPresent(text -> overrides.put(key, text));
        });
    return old.with(overrides);
  }

  /** Returns a snapshot's source with its volume's values for whatever the keys are about. */
  Volume follow(Volume source, Overridable volume) {
    Set<String> keys = new HashSet<>(attributes.keySet());
    if (!moves.isEmpty()) {
      keys.addAll(volume.addressKeys());
    }
    Map<String, String> theirs = Overrides.of(volume.volume());
    theirs.keySet().retainAll(keys);
    Map<String, String> overrides = Overrides.of(source);
    overrides.keySet().removeAll(keys);
    overrides.putAll(theirs);
    return Overrides.with(source, overrides);
  }

  private void addMove(String from, String to) {
    if (!AddressList.isHost(to)) {
      throw ErrorKind.INVALID.error(
          "the new address of %s is not a host name or an IP address; to change a port or a URL, set its attribute",
          from);
    }
    moves.put(AddressList.bare(from), AddressList.bare(to));
  }

  /** In a repeat the old address has gone, and only the new one shows what the key is. */
  private static boolean isAddress(
      String key, String value, Map<String, VolumeAttribute> known, Set<String> hosts) {
    return hosts.contains(AddressList.bare(key))
        || (hosts.contains(AddressList.bare(value))
            && AddressList.isHost(key)
            && Overrides.meant(key, known).isEmpty());
  }

  private static void refuseInlineKey(String key, List<Overridable> volumes) {
    if (volumes.stream()
        .flatMap(Overridable::parameters)
        .anyMatch(parameter -> parameter.isSecret() && parameter.name().equalsIgnoreCase(key))) {
      throw ErrorKind.INVALID.error(
          "%s is secret, and whoever can list volumes could read it there: change it in its class or its Secret",
          key);
    }
  }

  private static StorageException unknown(
      String key, Map<String, VolumeAttribute> known, Set<String> hosts) {
    String addresses = hosts.isEmpty() ? "none" : String.join(", ", hosts);
    if (AddressList.isNumeric(key)) {
      return ErrorKind.INVALID.error(
          "none of these volumes has the address %s; they have %s", key, addresses);
    }
    return ErrorKind.INVALID.error(
        "unknown key \"%.80s\" (%s)",
        key,
        Overrides.meant(key, known)
            .or(() -> Spelling.nearest(key, hosts))
            .map(near -> "did you mean \"" + near + "\"?")
            .orElseGet(
                () ->
                    "attributes: %s; addresses: %s"
                        .formatted(
                            known.isEmpty() ? "none" : String.join(", ", known.keySet()),
                            addresses)));
  }
}
