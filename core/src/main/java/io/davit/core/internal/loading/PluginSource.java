package io.davit.core.internal.loading;

import io.davit.api.StoragePlugin;
import java.nio.file.Path;
import java.util.Optional;

/** Somewhere that a plugin can be loaded from. */
interface PluginSource {
  String id();

  String version();

  /** Returns its jar, zip or folder; empty for a plugin given as a class. */
  Optional<Path> path();

  /** Returns why the operator's lists leave it out, if they do. */
  Optional<String> whyDisabled();

  /** Returns whether it is gone, or another plugin has its path. One that is unreadable is not. */
  boolean isRemoved();

  /**
   * Makes the plugin's classes available, running none of them.
   *
   * @param live whether the runtime is already serving, so that the files may still be changing
   */
  Code open(boolean live, Injectors injectors);

  /** A plugin's classes, from their loading to their release. */
  interface Code {
    ClassLoader loader();

    /** Starts and constructs the plugin. */
    StoragePlugin start();

    /** Undoes {@link #start}, as far as it came, and lets go of the classes. */
    void release();
  }
}
