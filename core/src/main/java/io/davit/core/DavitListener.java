package io.davit.core;

/** Hears what a runtime does. It is called on the runtime's threads, so it must be quick. */
public interface DavitListener {
  /** A call has ended. Validation is not reported. */
  default void operationEnded(OperationEvent event) {}

  /** A plugin was loaded, replaced, refused or unloaded. */
  default void pluginChanged(PluginStatus plugin) {}
}
