package io.davit.standin.iscsi;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A program's options, where one that nothing asks for is an error. */
final class Options {
  private final List<String> words;

  Options(List<String> words) {
    this.words = new ArrayList<>(words);
  }

  Optional<String> find(String name) {
    int at = words.indexOf(name);
    if (at < 0) {
      return Optional.empty();
    }
    words.remove(at);
    return Optional.of(words.remove(at));
  }

  String get(String name) {
    return find(name).orElseThrow(() -> new AssertionError("no " + name + " in " + words));
  }

  boolean flag(String name) {
    return words.remove(name);
  }

  /** Returns iscsiadm's {@code -n NAME -v VALUE} pairs. */
  Map<String, String> settings() {
    Map<String, String> settings = new LinkedHashMap<>();
    while (words.contains("-n")) {
      settings.put(get("-n"), get("-v"));
    }
    return settings;
  }

  void end() {
    IscsiStandIn.require(words.isEmpty(), "unknown arguments", words);
  }
}
