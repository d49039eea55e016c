/** Lets plugins add meters to the host's Micrometer registry. */
@NullMarked
package io.davit.core.internal.micrometer;

import org.jspecify.annotations.NullMarked;
