package io.davit.core;

import io.davit.api.PluginInfo;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/** A plugin that was found, whether it works or not. */
public interface PluginStatus {
  /** Where a plugin stands. */
  enum State {
    LOADED,
    FAILED,
    /** Told to listeners when its jar has gone. */
    UNLOADED,
    /** Left out by its folder's {@code enabled.txt} or {@code disabled.txt}. */
    DISABLED
  }

  /** Returns its id, or the file's name if the jar gives none. */
  String id();

  String version();

  State state();

  /** Returns its jar, zip or folder; empty for a plugin given as a class. */
  Optional<Path> jar();

  /** Returns why it failed to load, or why it is disabled. */
  Optional<String> failure();

  /** Returns what it declares; fails with the reason if it did not load. */
  PluginInfo info();

  Set<Capability> capabilities();
}
