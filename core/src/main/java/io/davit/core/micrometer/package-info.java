/** Metrics for hosts that use Micrometer. */
@NullMarked
package io.davit.core.micrometer;

import org.jspecify.annotations.NullMarked;
