/**
 * Measures a directory as {@code du} would; start at {@link
 * io.davit.core.internal.usage.DirectorySizes}. Programs do the walking, since Java cannot count a
 * file's blocks, and a thread that hangs on a dead mount cannot be killed.
 */
@NullMarked
package io.davit.core.internal.usage;

import org.jspecify.annotations.NullMarked;
