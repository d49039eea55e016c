/** The runtime's {@code Volumes}: it routes each operation to a plugin and picks its lock. */
@NullMarked
package io.davit.core.internal.volumes;

import org.jspecify.annotations.NullMarked;
