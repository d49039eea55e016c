/** The built-in {@code local} plugin: directories and sparse images in the home. */
@NullMarked
package io.davit.core.internal.local;

import org.jspecify.annotations.NullMarked;
