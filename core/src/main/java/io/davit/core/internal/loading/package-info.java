/**
 * Finds plugins, gives each a class loader, an injector and threads, and replaces them live.
 *
 * <p>{@code PluginRegistry} looks at the {@code PluginFolders} and keeps a {@code PluginSlot} for
 * each id. On first use a slot has {@code PluginStarter} load its newest source. A jar, zip or
 * folder is then copied into the home, and a PF4J manager of its own, {@code SinglePluginManager},
 * loads and starts it, and later stops and unloads it. The result is a {@code LoadedPlugin}, which
 * runs the calls.
 */
@NullMarked
package io.davit.core.internal.loading;

import org.jspecify.annotations.NullMarked;
