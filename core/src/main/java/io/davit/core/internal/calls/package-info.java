/** Runs each call in the right plugin, under a lock and a deadline, and types its errors. */
@NullMarked
package io.davit.core.internal.calls;

import org.jspecify.annotations.NullMarked;
