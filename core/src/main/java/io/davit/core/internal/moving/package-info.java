/** The rules and words of a move that a catalog and a cluster share. */
@NullMarked
package io.davit.core.internal.moving;

import org.jspecify.annotations.NullMarked;
