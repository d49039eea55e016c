package io.davit.core;

/**
 * Hears what a runtime does. It is called on callers' and the runtime's threads, so it must be
 * quick. Each call to a plugin gives one start, any number of progress events, and one end, in that
 * order and with one {@link OperationEvent#id}. Validation is not reported.
 */
public interface DavitListener {
  /** A call has been made. It may still have to wait for its turn. */
  default void operationStarted(OperationEvent event) {}

  /** A call has begun a step, or has come further in it. */
  default void operationProgressed(ProgressEvent event) {}

  /** A call has ended, or its caller has stopped waiting for it. */
  default void operationEnded(OperationEvent event) {}

  /** A plugin was loaded, replaced, refused or unloaded. */
  default void pluginChanged(PluginStatus plugin) {}
}
