/**
 * The built-in {@code local} plugin: directories and sparse images in the home or on a path. It
 * uses only what any plugin can, so nothing else of the runtime.
 */
@NullMarked
package io.davit.core.internal.local;

import org.jspecify.annotations.NullMarked;
