/** Checks each call, and runs it in the right plugin under a lock and a deadline. */
@NullMarked
package io.davit.core.internal.routing;

import org.jspecify.annotations.NullMarked;
